//! An exporter with as many ensembles as it takes.

use futures::future::join_all;
use tokio::net::TcpStream;
use tokio::time::sleep;
use zk_lab::Authority;

use super::cap::Capped;
use super::client::{Answer, STALL, ask, ask_on, get, tally};
use super::{file, fleet, path};
use crate::replay::Recording;

const ENSEMBLES: usize = 1000;
/// Every tenth ensemble is frozen as a whole.
const FROZEN: usize = ENSEMBLES / 10;

pub async fn one_page(five: &Recording) {
    let frozen = five.all_frozen();
    let (_replays, config) = fleet((0..ENSEMBLES).map(|index| if index % 10 == 0 { &frozen } else { five })).await;
    for set in ["core", "all"] {
        let capped = Capped::start(&format!("zk-exporter --config {} --metrics.set {set}", path(&config)), None).await;
        let mut outcomes = Vec::new();
        for _ in 0..2 {
            outcomes.push(outcome(&ask(capped.program.address(), &get("/metrics")).await));
        }
        let what = format!("zk-exporter, {ENSEMBLES} ensembles of five on one /metrics, {FROZEN} frozen, set {set}");
        capped.report(&what, &outcomes.join("; then "));
    }
}

pub async fn few_files(five: &Recording) {
    let frozen = five.all_frozen();
    let (_replays, config) = fleet((0..ENSEMBLES).map(|index| if index % 10 == 0 { &frozen } else { five })).await;
    let capped = Capped::start(&format!("zk-exporter --config {}", path(&config)), Some(1024)).await;
    let (address, mut outcomes) = (capped.program.address(), Vec::new());
    // Each scrape finds out about some more of the frozen ones.
    for _ in 0..4 {
        let Ok(scraper) = TcpStream::connect(address).await else { break };
        let idle = join_all((0..1500).map(|_| TcpStream::connect(address))).await;
        outcomes.push(outcome(&ask_on(scraper, &get("/metrics")).await));
        drop(idle);
        sleep(STALL).await;
    }
    capped.report("the same fleet, with 1,024 open files and 1,500 idle clients", &outcomes.join("; then "));

    let scrape = async |index: usize| ask(address, &get(&format!("/metrics?ensemble=e{index}"))).await;
    let healthy = async {
        sleep(STALL / 6).await;
        scrape(1).await
    };
    let (crowd, one) = tokio::join!(tally((0..FROZEN).map(|index| scrape(10 * index))), healthy);
    let up = one.count("zookeeper_member_up", 1);
    let outcome = format!("{crowd}; meanwhile a healthy one has {up} members up in {:.1?}", one.took);
    capped.report("then a scrape of each frozen ensemble at once", &outcome);
}

fn outcome(scrape: &Answer) -> String {
    // The name of a frozen ensemble ends in 0.
    let is_healthy = |line: &&str| !line.contains("0\",member=");
    let down = scrape.body.lines().filter(|line| line.starts_with("zookeeper_member_up{") && line.ends_with(" 0"));
    format!(
        "{}, {} members up, {} wrongly down, {} ensembles not probed",
        scrape.summary(),
        scrape.count("zookeeper_member_up", 1),
        down.filter(is_healthy).count(),
        scrape.count("zookeeper_exporter_probe_failed", 1),
    )
}

pub async fn shared_ca() {
    // As large as a bundle of every public authority.
    let ca = file((0..400).map(|_| Authority::default().certificate().to_owned()).collect::<String>());
    let entry = |n| format!("- {{name: e{n}, members: 127.0.0.1, tls: {{caFile: {}, serverName: e{n}}}}}\n", path(&ca));
    let config = file(format!("ensembles:\n{}", (0..ENSEMBLES).map(entry).collect::<String>()));
    // A program that is killed as it starts would end the benchmark, so this one is capped only later.
    let capped = Capped::adopt(zk_lab::Program::serve("zk-exporter", ["--config", &path(&config)], &[]).await);
    capped.program.hang_up();
    let is_over = async || (!capped.program.is_running() || capped.program.log().contains("reloaded")).then_some(());
    zk_lab::eventually("the reload", is_over).await;
    let size = ca.as_file().metadata().map_or(0, |file| file.len() >> 10);
    capped.report(
        &format!("zk-exporter, {ENSEMBLES} ensembles that share a CA file of {size} KiB"),
        "over its start and one reload",
    );
}
