//! The manual: its links lead somewhere, and its commands work.

mod hosts;
mod kubernetes;
mod links;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use tempfile::TempDir;
use zk_lab::{Job, Program};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// In an order in which a reader could follow them on one ensemble.
const PAGES: [&str; 13] = [
    "README.md",
    "docs/start.md",
    "docs/install.md",
    "docs/repair.md",
    "docs/monitor.md",
    "docs/runbooks.md",
    "docs/recover.md",
    "docs/maintain.md",
    "docs/safety.md",
    "docs/reference.md",
    "docs/metrics.md",
    "docs/measurements.md",
    "docs/contributing.md",
];

/// The commands that are not run here, by how they begin.
const NOT_RUN: &[&str] = &[
    // They build, or are the tests. `links` checks their targets and files.
    "make ",
    "ZK_LAB_PROGRAMS=",
    "cargo ",
    // They change this machine, or need a registry or a container runtime.
    "sudo install ",
    "sudo systemctl ",
    "sudoedit ",
    "kind ",
    "skopeo ",
    // They are the other way to install, which `deploy::helm` takes.
    "helm ",
    // They need a kubelet, as the scenarios of `make test-cluster` have.
    "kubectl rollout status ",
    "kubectl port-forward ",
    "zk-autopilot recover zk ",
];

fn read(page: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

fn blocks(language: &str) -> Vec<String> {
    let of_page = |page| {
        let text = read(page);
        Vec::from_iter(
            text.split("```").skip(1).step_by(2).filter_map(|it| Some(it.strip_prefix(language)?.to_owned())),
        )
    };
    PAGES.into_iter().flat_map(of_page).collect()
}

/// Each once, on one line and without its comment.
fn commands() -> Vec<String> {
    let (text, mut seen) = (blocks("sh\n").concat().replace("\\\n", ""), BTreeSet::new());
    let commands = text.lines().map(|line| line.split('#').next().unwrap().trim().to_owned());
    commands.filter(|command| !command.is_empty() && seen.insert(command.clone())).collect()
}

/// Those for Kubernetes, and those for hosts.
fn runnable() -> (Vec<String>, Vec<String>) {
    let runnable = commands().into_iter().filter(|command| !NOT_RUN.iter().any(|start| command.starts_with(start)));
    runnable.partition(|command| ["kubectl ", " -n prod", " -A"].iter().any(|sign| command.contains(sign)))
}

/// A reader's terminal, with both programs on its `PATH`.
struct Shell {
    bin: TempDir,
    setup: String,
}

impl Shell {
    /// `setup` runs before each command.
    fn new(setup: String) -> Self {
        let bin = TempDir::new().unwrap();
        for program in ["zk-exporter", "zk-autopilot"] {
            symlink(Program::path(program), bin.path().join(program)).unwrap();
        }
        Self { bin, setup }
    }

    fn add_program(&self, name: &str, script: &str) {
        let path = self.bin.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn start(&self, command: &str) -> Job {
        let script = format!("set -e; PATH='{}':$PATH; {}\n{command}", self.bin.path().display(), self.setup);
        Job::start("/bin/sh", ["-c", &script], &[])
    }

    /// It must succeed, unless `answers` has a part of it, with its exit code and a part of its output.
    async fn expect(&self, command: &str, answers: &[(&str, i32, &str)]) {
        let (_, code, words) = answers.iter().find(|(part, ..)| command.contains(part)).unwrap_or(&("", 0, ""));
        let (exit, output) = self.start(command).finish().await;
        assert!(exit == *code && output.contains(words), "{command}\nexited with {exit}:\n{output}");
    }
}
