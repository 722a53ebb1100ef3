//! What each program does with more than it should get: its peak memory, and what its clients are told.
//!
//! The members replay what real ones said. A time is that until the status line, or for a single request until its end.

mod cap;
mod client;
mod crowds;
mod fleets;

use tempfile::NamedTempFile;
use zk_lab::{Ensemble, Program};

use crate::replay::{Recording, Replay};
use cap::{Capped, Cgroup, limit_mib};
use client::{ask, get};

const MNTR_LIMIT: usize = 16 << 20;

pub async fn run() {
    let three = Recording::of(&Ensemble::start(3).await, 3).await;
    let five = Recording::of(&Ensemble::start(5).await, 5).await;
    let way = if Cgroup::new().is_some() { "in a memory cgroup of" } else { "with no cgroup to be had, compared with" };
    println!("Peak resident memory, {way} {} MiB", limit_mib());
    crowds::scrapes(&three, &five).await;
    crowds::posts(&three).await;
    crowds::reviews().await;
    huge_replies(&three).await;
    fleets::one_page(&five).await;
    fleets::few_files(&five).await;
    fleets::shared_ca().await;
    long_errors();
}

async fn huge_replies(three: &Recording) {
    // The recorded reply comes before these.
    let room = MNTR_LIMIT - (32 << 10);
    let kinds = [
        ("that are not UTF-8", vec![0xff; room]),
        ("with a stray byte", [&znode_lines(room / 100, 100)[..room - 100], b"\xff"].concat()),
        ("of very short lines", b"zk_a\t1\n".repeat(room / 7)),
    ];
    for (kind, figures) in kinds {
        let recording = three.with_figures(&figures);
        let replay = recording.replay(None, |conf| conf).await;
        for program in ["zk-exporter", "zk-autopilot run --interval 1s"] {
            let flags = "--timeout 10s --metrics.set all --metrics.names both";
            let capped = Capped::start(&format!("{program} --members {} {flags}", members(&replay, 3)), None).await;
            let mut last = None;
            for _ in 0..5 {
                tokio::time::sleep(std::time::Duration::from_secs(1)).await;
                last = Some(ask(capped.program.address(), &get("/metrics")).await);
            }
            let last = last.expect("it was scraped");
            let (up, refused) = (last.count("zookeeper_member_up", 1), last.body.matches("\"too_large\"").count());
            let outcome = format!("the fifth scrape {}, {up} members up, {refused} too_large", last.summary());
            capped.report(&format!("{}, three mntr replies of 16 MiB {kind}", name(program)), &outcome);
        }
    }
}

fn long_errors() {
    let long = "a".repeat(3 << 20);
    let configs = [format!("? {long}\n: 1"), format!("ensembles: [{{name: a, members: '{long}'}}]")];
    let longest = configs.map(|text| {
        let (config, listen) = (file(text), "--web.listen-address=127.0.0.1:0");
        Program::run("zk-exporter", ["--config", &path(&config), listen]).stderr.len()
    });
    println!("  the errors for a config file with a key and with a member of 3 MiB: {longest:?} bytes");
}

/// Lines of `mntr` for top-level znodes, each `length` bytes long.
fn znode_lines(count: usize, length: usize) -> Vec<u8> {
    let width = length - "zk_cnt__write_per_namespace\t1\n".len();
    let line = |n: usize| {
        let (part, access) = (["cnt", "sum", "min", "max", "avg"][n % 5], ["write", "_read"][n / 5 % 2]);
        format!("zk_{part}_{:0width$}_{access}_per_namespace\t1\n", n / 10)
    };
    (0..count).map(line).collect::<String>().into_bytes()
}

fn members(replay: &Replay, size: u32) -> String {
    (1..=size).map(|id| replay.subnet.ip(id).to_string()).collect::<Vec<_>>().join(",")
}

/// The ensembles `e0`, `e1` and so on, and their config file.
async fn fleet<'a>(recordings: impl Iterator<Item = &'a Recording>) -> (Vec<Replay>, NamedTempFile) {
    let (mut replays, mut config) = (Vec::new(), "ensembles:\n".to_owned());
    for (index, recording) in recordings.enumerate() {
        let replay = recording.replay(None, |conf| conf).await;
        config += &format!("- {{name: e{index}, members: '{}'}}\n", members(&replay, recording.size()));
        replays.push(replay);
    }
    (replays, file(config))
}

fn name(command: &str) -> &str {
    command.split(' ').next().unwrap_or_default()
}

fn file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().expect("cannot make a temporary file");
    std::fs::write(&file, contents).expect("cannot write a temporary file");
    file
}

fn path(file: &NamedTempFile) -> String {
    file.path().display().to_string()
}
