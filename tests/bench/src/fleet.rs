//! One exporter with many ensembles, some of whose members are frozen.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::time::{Instant, sleep_until};
use zk_lab::{Ensemble, Program};

use crate::figures::{Samples, target};
use crate::replay::Recording;

const INTERVAL: Duration = Duration::from_secs(15);
const ROUNDS: u32 = 3;

struct Cost {
    cores: f64,
    peak_mib: f64,
    /// Of the scrapes of healthy ensembles.
    latency: Samples,
}

pub async fn run() {
    let recording = Recording::of(&Ensemble::start(5).await, 5).await;
    println!("One exporter, with ensembles of five replaying members that are each scraped every {INTERVAL:?}");
    let (small, large) = (measure(&recording, 100, true).await, measure(&recording, 1000, true).await);
    let unfrozen = measure(&recording, 1000, false).await;
    target("cores", large.cores, 0.5);
    target("MiB", large.peak_mib, 150.0);
    target("a healthy scrape, over one with none frozen", large.latency.median() / unfrozen.latency.median(), 1.1);
    target("CPU for each of 1,000 ensembles, over that for each of 100", large.cores / small.cores / 10.0, 1.1);
}

async fn measure(recording: &Recording, count: u32, freezes: bool) -> Cost {
    // One member of every other ensemble is one in ten.
    let is_healthy = |index: u32| !freezes || index.is_multiple_of(2);
    let (mut replays, mut config) = (Vec::new(), "ensembles:\n".to_owned());
    for index in 0..count {
        let replay = recording.replay((!is_healthy(index)).then_some(recording.follower), |conf| conf).await;
        let members: Vec<_> = (1..=5).map(|id| replay.subnet.ip(id)).collect();
        config += &format!("  - {{name: e{index}, members: {members:?}}}\n");
        replays.push(replay);
    }
    let file = tempfile::NamedTempFile::new().expect("cannot make a temporary file");
    std::fs::write(&file, config).expect("cannot write the config");
    let exporter = Program::serve("zk-exporter", ["--config", &file.path().display().to_string()], &[]).await;

    let (start, exporter) = (Instant::now(), &exporter);
    let scrape = async |turn: u32| {
        sleep_until(start + INTERVAL * turn / count).await;
        let (index, asked) = (turn % count, Instant::now());
        let (_, text) = exporter.get(&format!("/metrics?ensemble=e{index}")).await;
        let latency = asked.elapsed();
        let up = text.lines().filter(|line| line.starts_with("zookeeper_member_up{") && line.ends_with(" 1")).count();
        assert_eq!(up, if is_healthy(index) { 5 } else { 4 }, "the members of e{index} that are up");
        is_healthy(index).then_some(latency)
    };
    let before = exporter.usage();
    let latencies: Vec<_> = (0..count * ROUNDS).map(scrape).collect::<FuturesUnordered<_>>().collect().await;
    let usage = exporter.usage();
    let cores = (usage.cpu - before.cpu).div_duration_f64(INTERVAL * ROUNDS);
    let cost = Cost { cores, peak_mib: usage.peak_mib, latency: latencies.into_iter().flatten().collect() };
    println!(
        "  {count} ensembles, {} frozen: {cores:.3} cores, {:.1} MiB; a healthy scrape {:.2} ms, and {:.2} ms at the 99th percentile",
        if freezes { "one member in ten" } else { "none" },
        cost.peak_mib,
        cost.latency.median(),
        cost.latency.percentile(99),
    );
    cost
}
