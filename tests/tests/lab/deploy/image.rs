//! deploy/image/pack, on small programs: a release build of the real ones takes minutes.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{read, run, shipped};

/// Builds a program that prints `hello` under both names.
fn compile(dir: &Path, linking: &str) {
    std::fs::write(dir.join("main.rs"), r#"fn main() { print!("hello") }"#).unwrap();
    run(Command::new("rustc").current_dir(dir).args(["main.rs", "-o", "zk-autopilot", "-C", linking]));
    std::fs::copy(dir.join("zk-autopilot"), dir.join("zk-exporter")).unwrap();
}

fn pack(dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(shipped("image/pack"));
    command.current_dir(dir).arg(".").args(args);
    command
}

fn parse(path: impl AsRef<Path>) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

/// The blob's path, once its size and digest have been checked.
fn blob(dir: &Path, descriptor: &Value) -> String {
    let (_, digest) = descriptor["digest"].as_str().unwrap().split_once(':').unwrap();
    let path = format!("blobs/sha256/{digest}");
    assert_eq!(descriptor["size"], dir.join(&path).metadata().unwrap().len());
    assert!(run(Command::new("sha256sum").arg(dir.join(&path))).starts_with(digest));
    path
}

#[test]
fn the_image_is_whole_repeatable_named_as_the_manifests_expect_and_set_up_as_the_containerfile_is() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    compile(dir, "target-feature=+crt-static");
    run(&mut pack(dir, &["image.tar"]));
    run(Command::new("tar").current_dir(dir).args(["-xf", "image.tar"]));
    let manifest = parse(dir.join(blob(dir, &parse(dir.join("index.json"))["manifests"][0])));
    let (config, layer) = (blob(dir, &manifest["config"]), blob(dir, &manifest["layers"][0]));
    let name = concat!("localhost/zk-autopilot:", env!("CARGO_PKG_VERSION"));
    assert_eq!(parse(dir.join("manifest.json")), json!([{"Config": config, "RepoTags": [name], "Layers": [layer]}]));
    assert!(read(shipped("kubernetes/controller.yaml")).contains(&format!("image: {name}\n")));

    let config = parse(dir.join(config));
    assert_eq!(config["rootfs"]["diff_ids"], json!([manifest["layers"][0]["digest"]]));
    let (config, containerfile) = (&config["config"], read(shipped("image/Containerfile")));
    assert_eq!(config["User"], "65532:65532");
    let (user, env) = (config["User"].as_str().unwrap(), config["Env"][0].as_str().unwrap());
    let (entry, command) = (&config["Entrypoint"], &config["Cmd"]);
    for line in [format!("USER {user}"), format!("ENV {env}"), format!("ENTRYPOINT {entry}"), format!("CMD {command}")]
    {
        assert!(containerfile.lines().any(|it| it == line), "the Containerfile lacks {line}");
    }
    run(Command::new("tar").current_dir(dir).args(["-xf", &layer]));
    for program in ["zk-autopilot", "zk-exporter"] {
        assert_eq!(run(&mut Command::new(dir.join("usr/local/bin").join(program))), "hello");
    }

    std::fs::File::open(dir.join("zk-exporter")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    run(&mut pack(dir, &["again.tar", name]));
    run(Command::new("cmp").current_dir(dir).args(["image.tar", "again.tar"]));
}

#[test]
fn what_could_not_run_or_be_found_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    let refused = |args: &[&str], cause: &str| {
        let output = pack(dir, args).output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
        assert!(!dir.join("image.tar").exists());
    };
    refused(&["image.tar"], "there is no ./zk-autopilot");
    std::fs::write(dir.join("zk-autopilot"), "#!/bin/sh\n").unwrap();
    refused(&["image.tar"], "not a Linux program");
    compile(dir, "target-feature=-crt-static");
    refused(&["image.tar"], "not static");
    refused(&["image.tar", "zk-autopilot:1"], "REGISTRY/NAME:TAG");
    refused(&["image.tar", "localhost/zk-autopilot"], "REGISTRY/NAME:TAG");
}
