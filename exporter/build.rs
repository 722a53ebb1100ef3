//! Puts the commit into `--version`.

use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let commit = from_package().or_else(from_git).unwrap_or_else(|| "unknown commit".to_owned());
    println!("cargo::rustc-env=ZK_AUTOPILOT_COMMIT={commit}");
}

/// `cargo package` records the commit in this file. It comes first because a package may be unpacked inside some
/// other repository.
fn from_package() -> Option<String> {
    let info = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(info.split_once("\"sha1\"")?.1.split('"').nth(1)?.get(..12)?.to_owned())
}

fn from_git() -> Option<String> {
    // HEAD itself changes only with the branch; its log changes with every commit.
    let log = git(&["rev-parse", "--git-path", "logs/HEAD"])?;
    if Path::new(&log).exists() {
        println!("cargo::rerun-if-changed={log}");
    }
    git(&["rev-parse", "--short=12", "HEAD"])
}

fn git(args: &[&str]) -> Option<String> {
    let output = Command::new("git").args(args).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
