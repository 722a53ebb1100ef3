//! The output of `cargo package` installs by itself, and its programs do their main job.
//!
//! It is a binary of its own, so that the compiler does not starve the scenarios.

use std::path::Path;
use std::process::Command;

use zk_lab::Ensemble;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROGRAMS: [&str; 2] = ["zk-exporter", "zk-autopilot"];

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn cargo(subcommand: &str, dir: &Path, target: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(dir).args([subcommand, "--offline", "--target-dir"]).arg(target).env("CARGO_INCREMENTAL", "0");
    command
}

/// The dependencies stay compiled for the next run.
fn install_from_packages(root: &Path) {
    let (target, sources) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("packaged"), tempfile::tempdir().unwrap());
    let mut package = cargo("package", Path::new(env!("CARGO_MANIFEST_DIR")), &target);
    run(package.args(["--locked", "--allow-dirty", "--no-verify"]).args(PROGRAMS.map(|name| format!("-p{name}"))));
    for name in PROGRAMS {
        let archive = target.join(format!("package/{name}-{VERSION}.crate"));
        run(Command::new("tar").current_dir(&sources).arg("-xzf").arg(archive));
        let source = sources.path().join(format!("{name}-{VERSION}"));
        assert!(std::fs::read_to_string(source.join("LICENSE")).unwrap().contains("Apache License"));
        let mut config = vec!["--config=profile.dev.debug=false".to_owned()];
        if name != "zk-exporter" {
            // No registry has it.
            config.push(format!("--config=patch.crates-io.zk-exporter.path='../zk-exporter-{VERSION}'"));
        }
        // Only a build brings that patch into the lock file.
        run(cargo("build", &source, &target).args(&config));
        run(cargo("install", &source, &target)
            .args(&config)
            .args(["--locked", "--debug", "--path=.", "--root"])
            .arg(root));
    }
}

#[tokio::test]
async fn the_packaged_programs_find_a_member_without_a_vote_and_plan_its_repair() {
    let root = tempfile::tempdir().unwrap();
    install_from_packages(root.path());
    let programs = root.path().join("bin");
    let ensemble = Ensemble::divergent().await;
    let members = ensemble.addresses(&[1, 2, 3]);
    let ask = |name, command| {
        let output = Command::new(programs.join(name)).env_clear().args([command, "--members", &members]).output();
        let output = output.unwrap();
        (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    };

    let (code, text) = ask("zk-exporter", "check");
    assert!(code == Some(1) && text.contains("member_not_voting"), "{text}");
    let (code, text) = ask("zk-autopilot", "plan");
    assert!(code == Some(0) && text.contains("+ server.2="), "{text}");
}
