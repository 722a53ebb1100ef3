//! `zk-autopilot recover` on hosts.

mod interrupted;
mod refusals;
mod security;
mod sides;
mod ways;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use zk_lab::{Builder, Ensemble, Outage, eventually};
use zookeeper_client::{Acls, CreateMode};

const THREE: [u32; 3] = [1, 2, 3];

fn dynamic() -> Builder {
    Ensemble::builder()
}

/// As most deployers leave it.
fn fixed() -> Builder {
    let builder = Ensemble::builder().static_list().setting("standaloneEnabled", "true");
    builder.property("zookeeper.4lw.commands.whitelist", "srvr")
}

/// Every file of a member, with its contents.
fn files(outage: &Outage, id: u32) -> BTreeMap<PathBuf, Vec<u8>> {
    fn below(path: &Path) -> Vec<(PathBuf, Vec<u8>)> {
        match fs::read_dir(path) {
            Ok(entries) => entries.flat_map(|entry| below(&entry.unwrap().path())).collect(),
            Err(_) => vec![(path.to_owned(), fs::read(path).unwrap())],
        }
    }
    below(outage.ensemble.data_dir(id).parent().unwrap()).into_iter().collect()
}

/// The names in the member's copy or set-aside data, which `output` must list.
fn set_aside(outage: &Outage, id: u32, output: &str) -> BTreeMap<String, Vec<u8>> {
    let is_aside = |path: &Path| path.parent().unwrap().to_str().unwrap().contains("version-2.aside-");
    let kept = files(outage, id).into_iter().filter(|(path, _)| is_aside(path));
    let name = |(path, bytes): (PathBuf, _)| {
        assert!(output.contains(path.parent().unwrap().to_str().unwrap()), "{path:?} is not listed:\n{output}");
        (path.file_name().unwrap().to_str().unwrap().to_owned(), bytes)
    };
    kept.map(name).collect()
}

fn data(outage: &Outage, id: u32) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(outage.ensemble.data_dir(id).join("version-2")).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

async fn create(outage: &Outage, id: u32, path: &str) {
    let options = CreateMode::Persistent.with_acls(Acls::anyone_all());
    outage.ensemble.client(id).await.create(path, b"", &options).await.unwrap();
}

async fn await_write(outage: &Outage, id: u32) {
    eventually("a write", async || outage.ensemble.client(id).await.set_data("/", b"", None).await.ok()).await;
}

async fn has(outage: &Outage, id: u32, path: &str) -> bool {
    outage.ensemble.client(id).await.check_stat(path).await.unwrap().is_some()
}

async fn ledger(outage: &Outage, id: u32) -> Value {
    let client = outage.ensemble.client(id).await;
    client.sync("/").await.unwrap();
    serde_json::from_slice(&client.get_data("/zk-autopilot").await.unwrap().0).unwrap()
}

#[track_caller]
fn assert_says(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no {phrase:?} in:\n{text}"));
}
