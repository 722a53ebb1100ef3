//! kubectl, Helm and the autopilot's own commands, each confined to the named cluster and to a deadline.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::api::kubeconfig;

/// What a finished command printed, and how it ended.
#[derive(Clone, Debug)]
#[must_use = "the command may have failed"]
pub struct Output {
    pub command: String,
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn result(self) -> Result<String, String> {
        if self.success { Ok(self.stdout) } else { Err(format!("`{}`:\n{}{}", self.command, self.stdout, self.stderr)) }
    }

    /// Asserts success, and gives the standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        match self.result() {
            Ok(stdout) => stdout,
            Err(error) => panic!("failed: {error}"),
        }
    }

    /// Asserts failure, and gives the standard error.
    #[track_caller]
    pub fn refused(self) -> String {
        assert!(!self.success, "`{}` should have failed:\n{}{}", self.command, self.stdout, self.stderr);
        self.stderr
    }
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Relative paths start from the root of the repository.
pub fn kubectl(arguments: &[&str]) -> Output {
    run("kubectl", arguments, "")
}

pub fn helm(arguments: &[&str]) -> Output {
    run("helm", arguments, "")
}

pub(crate) fn run(program: impl AsRef<OsStr>, arguments: &[&str], input: &str) -> Output {
    let mut child = spawn(&program, arguments);
    // A program that ends without reading its input says why in its own output.
    let _ = child.stdin.take().expect("it was piped").write_all(input.as_bytes());
    finish(program, arguments, child)
}

pub(crate) fn run_until(
    program: impl AsRef<OsStr>,
    arguments: &[&str],
    mut is_last: impl FnMut(&str) -> bool,
) -> Output {
    let (mut child, mut stdout) = (spawn(&program, arguments), String::new());
    for line in BufReader::new(child.stdout.take().expect("it was piped")).lines().map_while(Result::ok) {
        stdout += &format!("{line}\n");
        if is_last(&line) {
            // `timeout` passes it on, and the program has no handler for it.
            run("sh", &["-c", "kill -TERM $0", &child.id().to_string()], "").ok();
        }
    }
    Output { stdout, ..finish(program, arguments, child) }
}

fn spawn(program: impl AsRef<OsStr>, arguments: &[&str]) -> Child {
    let mut command = Command::new("timeout");
    command.args(["--foreground", "--verbose", "600"]).arg(program).args(arguments).current_dir(repository(""));
    // Helm has variables that would name another server or context than the kubeconfig's.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HELM_KUBE")) {
        command.env_remove(name);
    }
    command.env("KUBECONFIG", kubeconfig()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().expect("cannot run `timeout`, which is part of coreutils")
}

fn finish(program: impl AsRef<OsStr>, arguments: &[&str], child: Child) -> Output {
    let described = format!("{} {}", program.as_ref().display(), arguments.join(" "));
    let output = child.wait_with_output().expect("cannot wait for a child");
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Output { command: described, success: output.status.success(), stdout, stderr }
}
