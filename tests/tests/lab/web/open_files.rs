//! An exporter whose limit on open files is low for its fleet.

use futures::future::join_all;
use zk_lab::{Program, StandIn, Visitor, eventually};

use super::{File, start};

/// With 32 sockets for probes, and 16 for the listener.
async fn start_with_64_files(ensembles: impl Iterator<Item = (String, &StandIn)>) -> (Program, File) {
    let entry = |(name, member): (String, &StandIn)| format!("- {{name: {name}, members: '{}'}}\n", member.address());
    let file = File::new(format!("ensembles:\n{}", ensembles.map(entry).collect::<String>()));
    let program = Program::path("zk-exporter").display().to_string();
    (start(&format!("/usr/bin/prlimit --nofile=64 {program} --timeout 1h --config {}", file.path)).await, file)
}

#[tokio::test]
async fn a_fleet_is_probed_in_turn_however_many_clients_connect() {
    let member = StandIn::start().await;
    let (exporter, _file) = start_with_64_files((0..30).map(|n| (format!("e{n}"), &member))).await;
    let mut scraper = Visitor::plain(&exporter).await;
    scraper.get("/healthz", &[]).await.unwrap();
    let _idle = join_all((0..100).map(|_| Visitor::plain(&exporter))).await;
    exporter.await_log("all that the limit on open files allows").await;
    assert_eq!(scraper.get("/metrics", &[]).await.unwrap().metric("zookeeper_member_up", &[]), Some(30.0));
}

#[tokio::test]
async fn no_member_is_blamed_when_the_files_run_out_all_the_same() {
    let member = StandIn::start().await;
    let (exporter, _file) = start_with_64_files([("e".to_owned(), &member)].into_iter()).await;
    let mut scraper = Visitor::plain(&exporter).await;
    assert_eq!(scraper.get("/metrics", &[]).await.unwrap().metric("zookeeper_member_up", &[]), Some(1.0));
    let open = std::fs::read_dir(format!("/proc/{}/fd", exporter.id())).unwrap().count();
    // With two to spare some words are answered, and with none the first connection fails.
    for limit in [open + 2, 3] {
        let args = [format!("--nofile={limit}"), format!("--pid={}", exporter.id())];
        assert!(std::process::Command::new("prlimit").args(args).status().unwrap().success());
        let reply = scraper.get("/metrics", &[]).await.unwrap();
        let failed = reply.metric("zookeeper_exporter_probe_failed", &[]) == Some(1.0);
        assert!(failed || limit > 3, "{}", reply.text());
        assert_eq!(reply.metric("zookeeper_member_probe_error", &[]), None);
        assert_eq!(reply.metric("zookeeper_ensemble_finding", &[("kind", "member_down")]), Some(0.0));
    }
    exporter.await_log("Too many open files").await;
}

#[tokio::test]
async fn frozen_ensembles_that_could_hold_all_sockets_delay_no_other() {
    let (frozen, well) = (StandIn::start().await, StandIn::start().await);
    let fleet = (0..8).map(|n| (format!("e{n}"), &frozen)).chain([("well".to_owned(), &well)]);
    let (exporter, _file) = start_with_64_files(fleet).await;
    frozen.freeze();
    let mut waiting = Vec::new();
    for n in 0..8 {
        let (mut scraper, path) = (Visitor::plain(&exporter).await, format!("/metrics?ensemble=e{n}"));
        scraper.get(&path, &[("X-Prometheus-Scrape-Timeout-Seconds", "0.2")]).await.unwrap();
        scraper.ask(&path, &[]).await.unwrap();
        waiting.push(scraper);
    }
    eventually("their sockets to be held", async || (frozen.waiting() >= 24).then_some(())).await;
    let reply = Visitor::plain(&exporter).await.get("/metrics?ensemble=well", &[]).await.unwrap();
    assert_eq!(reply.metric("zookeeper_member_up", &[]), Some(1.0), "{}", reply.text());
}
