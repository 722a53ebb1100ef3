//! Scrapes that overlap. A timeout of an hour stands for one that the test would not outlive.

use zk_lab::{Program, StandIn, Visitor};

use super::{File, get, start};

const SCRAPE_TIMEOUT: &str = "X-Prometheus-Scrape-Timeout-Seconds";

async fn ask(exporter: &Program, path: &str) -> Visitor {
    let mut visitor = Visitor::plain(exporter).await;
    visitor.ask(path, &[]).await.unwrap();
    visitor
}

#[tokio::test]
async fn each_scrape_probes_afresh_and_nothing_else_does() {
    let member = StandIn::start().await;
    let exporter = start(&format!("zk-exporter --members {} --timeout 1h", member.address())).await;
    for count in 1..=20 {
        get(&exporter, "/healthz", &[]).await;
        get(&exporter, "/metrics", &[]).await;
        assert_eq!(member.probes(), count);
    }
}

#[tokio::test]
async fn concurrent_scrapes_share_one_probe_even_if_the_first_hangs_up() {
    let (slow, witness) = (StandIn::start().await, StandIn::start().await);
    let (a, b) = (slow.address(), witness.address());
    let file = File::new(format!("ensembles: [{{name: slow, members: '{a}'}}, {{name: witness, members: '{b}'}}]"));
    let exporter = start(&format!("zk-exporter --config {} --timeout 1h", file.path)).await;
    slow.freeze();
    let first = ask(&exporter, "/metrics?ensemble=slow").await;
    slow.await_probes(1).await;

    let mut others = Vec::new();
    for _ in 0..5 {
        // A scrape takes the ensembles in order, so once the witness is probed, this one is waiting for the slow one.
        let before = witness.probes();
        others.push(ask(&exporter, "/metrics").await);
        witness.await_probes(before + 1).await;
        // This ends no earlier than the witness's probe, which the next scrape therefore cannot join.
        get(&exporter, "/metrics?ensemble=witness", &[]).await;
    }
    drop(first);
    get(&exporter, "/healthz", &[]).await;
    slow.thaw();
    for mut other in others {
        assert_eq!(other.reply().await.unwrap().metric("zookeeper_member_up", &[]), Some(2.0));
    }
    assert_eq!(slow.probes(), 1);
}

#[tokio::test]
async fn a_scraper_that_hangs_up_leaves_neither_its_connection_nor_its_probe() {
    let member = StandIn::start().await;
    let flags = "--timeout 1h --web.max-connections 1";
    let exporter = start(&format!("zk-exporter --members {} {flags}", member.address())).await;
    member.freeze();
    let served = async || {
        let mut visitor = Visitor::plain(&exporter).await;
        (visitor.get("/nothing", &[]).await.ok()?.status == 404).then_some(visitor)
    };
    let mut visitor = zk_lab::eventually("the one place to be free", served).await;
    visitor.ask("/metrics", &[(SCRAPE_TIMEOUT, "2")]).await.unwrap();
    member.await_probes(1).await;
    drop(visitor);
    zk_lab::eventually("the one place to be free again", served).await;
    member.await_idle().await;
}

#[tokio::test]
async fn a_frozen_member_holds_up_no_other_ensemble_and_no_longer_than_its_own_timeout() {
    let (frozen, well) = (StandIn::start().await, StandIn::start().await);
    let (a, b) = (frozen.address(), well.address());
    let file = File::new(format!(
        "ensembles:\n- {{name: stuck, members: '{a}'}}\n- {{name: brief, members: '{a}', timeout: 200ms}}\n- {{name: well, members: '{b}'}}"
    ));
    let exporter = start(&format!("zk-exporter --config {} --timeout 1h", file.path)).await;
    frozen.freeze();
    let _waiting = ask(&exporter, "/metrics?ensemble=stuck").await;
    frozen.await_probes(1).await;

    assert_eq!(get(&exporter, "/metrics?ensemble=well", &[]).await.metric("zookeeper_member_up", &[]), Some(1.0));
    let brief = get(&exporter, "/metrics?ensemble=brief", &[]).await;
    assert_eq!(brief.metric("zookeeper_member_up", &[]), Some(0.0));
    assert!(brief.metric("zookeeper_exporter_probe_duration_seconds", &[("ensemble", "brief")]) >= Some(0.2));
}

#[tokio::test]
async fn a_scrapers_timeout_shortens_its_own_probe_and_nobody_elses() {
    let member = StandIn::start().await;
    let exporter = start(&format!("zk-exporter --members {} --timeout 1h", member.address())).await;
    member.freeze();
    let mut patient = ask(&exporter, "/metrics").await;
    member.await_probes(1).await;

    let hasty = get(&exporter, "/metrics", &[(SCRAPE_TIMEOUT, "0.400000")]).await;
    assert_eq!(hasty.metric("zookeeper_member_probe_error", &[("command", "mntr"), ("reason", "timeout")]), Some(1.0));
    member.thaw();
    assert_eq!(patient.reply().await.unwrap().metric("zookeeper_member_up", &[]), Some(1.0));
}
