//! `zk-exporter` on real ensembles.

use serde_json::Value;
use zk_lab::{Ensemble, Program, eventually_ok, promtool_check_metrics};

/// Waits for `check` to exit with `code`, and gives what it printed.
async fn await_check(members: &str, code: i32) -> String {
    eventually_ok(&format!("check to exit with {code}"), async || {
        let output = Program::run("zk-exporter", ["check", "--members", members]);
        if output.code == code { Ok(output.stdout) } else { Err(format!("{output:?}")) }
    })
    .await
}

#[tokio::test]
async fn the_verdict_follows_an_ensemble_from_healthy_to_gone() {
    let ensemble = Ensemble::start(3).await;
    let members = ensemble.addresses(&[1, 2, 3]);
    let exporter = Program::serve("zk-exporter", ["--members", &members, "--metrics.set", "all"], &[]).await;
    let quorum = async |state| exporter.await_metric("zookeeper_ensemble_quorum", &[("state", state)], 1).await;

    assert!(await_check(&members, 0).await.starts_with("HEALTHY: quorum held, healthy voters 3 of 3"));
    quorum("held").await;
    assert_eq!(exporter.metric("zookeeper_znodes", &[("member", &ensemble.address(1))]).await, Some(5.0));
    promtool_check_metrics(&exporter.get("/metrics").await.1).unwrap();
    let json = Program::run("zk-exporter", ["check", "--json", "--members", &members]).stdout;
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (&json["health"], &json["leader"]),
        (&"healthy".into(), &ensemble.address(ensemble.leader().await).into())
    );

    ensemble.kill(1);
    assert!(await_check(&members, 1).await.contains("does not answer: connection refused"));
    exporter.await_metric("zookeeper_ensemble_healthy_voters", &[], 2).await;

    ensemble.kill(2);
    assert!(await_check(&members, 2).await.contains("What to do: Start the stopped voters"));
    quorum("lost").await;
    exporter.await_metric("zookeeper_ensemble_leaders", &[], 0).await;
    exporter.await_metric("zookeeper_member_ruok", &[], 1).await;

    ensemble.freeze(3);
    await_check(&members, 3).await;
    quorum("unknown").await;
    exporter.await_metric("zookeeper_member_probe_error", &[("command", "mntr"), ("reason", "timeout")], 1).await;
    assert_eq!(exporter.metric("zookeeper_ensemble_voters", &[]).await, Some(3.0));
    assert!(exporter.terminate().success());
}

#[tokio::test]
async fn one_process_serves_several_ensembles_and_one_seed_finds_the_rest() {
    let (orders, stock) = tokio::join!(Ensemble::start(3), Ensemble::start(1));
    let file = tempfile::NamedTempFile::new().unwrap();
    let (seed, single) = (orders.address(2), stock.address(1));
    let config =
        format!("ensembles:\n- {{name: orders, members: ['{seed}']}}\n- {{name: stock, members: '{single}/app'}}\n");
    std::fs::write(&file, config).unwrap();
    let exporter = Program::serve("zk-exporter", ["--config", file.path().to_str().unwrap()], &[]).await;
    exporter.await_metric("zookeeper_member_up", &[("ensemble", "orders")], 3).await;
    exporter.await_metric("zookeeper_member_up", &[("ensemble", "stock")], 1).await;

    orders.kill(2);
    exporter.await_metric("zookeeper_ensemble_healthy_voters", &[("ensemble", "orders")], 2).await;
    assert!(exporter.get("/").await.1.contains("?ensemble=stock"));
}
