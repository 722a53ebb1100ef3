//! Handling a member's files, for the scenarios of `inspect`, `mend` and setting data aside.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use zk_lab::{Ensemble, Program, eventually};
use zookeeper_client::{Acls, CreateMode};

pub type Tree = BTreeMap<PathBuf, Vec<u8>>;

pub fn zoo_cfg(ensemble: &Ensemble, id: u32) -> PathBuf {
    ensemble.conf_dir(id).join("zoo.cfg")
}

/// Holds the member's config and its data.
pub fn home(ensemble: &Ensemble, id: u32) -> PathBuf {
    ensemble.conf_dir(id).parent().unwrap().to_owned()
}

pub fn dynamic_file(ensemble: &Ensemble, id: u32) -> PathBuf {
    let settings = fs::read_to_string(zoo_cfg(ensemble, id)).unwrap();
    settings.lines().find_map(|line| line.strip_prefix("dynamicConfigFile=")).unwrap().into()
}

pub fn edit(path: &Path, change: impl FnOnce(String) -> String) {
    fs::write(path, change(fs::read_to_string(path).unwrap())).unwrap();
}

/// Every file below `directory`.
pub fn tree(directory: &Path) -> Tree {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { tree(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() })
        .collect()
}

pub fn restore(directory: &Path, files: &Tree) {
    fs::remove_dir_all(directory).unwrap();
    for (path, bytes) in files {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

/// The exit code and the JSON.
pub fn inspect(config: &Path) -> (i32, Value) {
    let output = Program::run("zk-autopilot", ["inspect", "--json", "--local.config", config.to_str().unwrap()]);
    (output.code, serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")))
}

/// Of the `obstacles` or the `risks`.
pub fn kinds(remarks: &Value) -> Vec<&str> {
    remarks.as_array().unwrap().iter().map(|remark| remark["kind"].as_str().unwrap()).collect()
}

/// Starts the member, and says whether it gets as far as answering, or exits.
pub async fn starts(ensemble: &Ensemble, id: u32) -> bool {
    ensemble.restart(id);
    let outcome = async || match ensemble.is_running(id) {
        true => ensemble.word(id, "ruok").await.map(|_| true),
        false => Some(false),
    };
    eventually(&format!("member {id} to answer or to exit"), outcome).await
}

/// Creates `/NAME-0` and so on, through that member, and waits until the session is closed. Closing is a transaction,
/// which would otherwise fall anywhere among the next ones.
pub async fn create(ensemble: &Ensemble, id: u32, name: &str, count: usize) {
    let (client, options) = (ensemble.client(id).await, CreateMode::Persistent.with_acls(Acls::anyone_all()));
    for index in 0..count {
        client.create(&format!("/{name}-{index}"), &[b'x'; 200], &options).await.unwrap();
    }
    let mut state = client.state_watcher();
    drop(client);
    eventually("the session to close", async || state.state().is_terminated().then_some(())).await;
}

/// Runs `command` under strace, which kills it as it enters its nth rename. Returns whether there was one.
pub fn is_killed_at_rename(nth: usize, command: &Command) -> bool {
    let mut strace = Command::new(zk_lab::locate("strace", "STRACE"));
    strace.args(["-f", "-qq", "-o", "/dev/null", "-e", "trace=/^rename"]);
    strace.arg(format!("--inject=/^rename:signal=KILL:when={nth}")).arg(command.get_program()).args(command.get_args());
    let output = strace.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?)))).output().unwrap();
    assert!(output.status.success() || output.status.signal() == Some(9), "{output:?}");
    !output.status.success()
}
