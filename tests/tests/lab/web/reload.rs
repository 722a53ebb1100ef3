//! `--config` and SIGHUP.

use zk_lab::{Ensemble, StandIn};

use super::{File, get, start};

const SUCCESSFUL: &str = "zookeeper_exporter_config_last_reload_successful";
const TIME: &str = "zookeeper_exporter_config_last_reload_success_timestamp_seconds";

#[tokio::test]
async fn a_valid_file_replaces_the_config_and_an_invalid_one_does_not() {
    let member = StandIn::start().await;
    let config = |name| format!("ensembles:\n- name: {name}\n  members: {}\n", member.address());
    let file = File::new(config("first"));
    let exporter = start(&format!("zk-exporter --config {}", file.path)).await;
    let loaded = exporter.metric(TIME, &[]).await.unwrap();

    file.replace(config("second") + "  timeot: 1s\n");
    exporter.hang_up();
    exporter.await_metric(SUCCESSFUL, &[], 0).await;
    let log = exporter.log();
    assert!(["keeping the old config", "`timeot`", "line 4"].iter().all(|words| log.contains(words)), "{log}");
    assert_eq!(exporter.metric("zookeeper_member_up", &[("ensemble", "first")]).await, Some(1.0));
    assert_eq!(exporter.metric(TIME, &[]).await, Some(loaded));

    file.replace(config("second"));
    exporter.hang_up();
    exporter.await_metric(SUCCESSFUL, &[], 1).await;
    assert_eq!(exporter.metric("zookeeper_member_up", &[("ensemble", "second")]).await, Some(1.0));
    assert_eq!(get(&exporter, "/metrics?ensemble=first", &[]).await.status, 404);
    assert_ne!(exporter.metric(TIME, &[]).await, Some(loaded));
}

#[tokio::test]
async fn a_reload_during_an_outage_forgets_only_the_ensembles_whose_members_changed() {
    let (ensemble, other) = (Ensemble::start(3).await, StandIn::start().await);
    let seed = ensemble.address(1);
    let file = File::new(format!("ensembles: [{{name: kept, members: '{seed}'}}, {{name: moved, members: '{seed}'}}]"));
    let exporter = start(&format!("zk-exporter --config {}", file.path)).await;
    exporter.await_metric("zookeeper_member_up", &[], 6).await;

    ensemble.kill(1);
    other.freeze();
    let other = other.address();
    file.replace(format!(
        "ensembles: [{{name: moved, members: '{other}', timeout: 100ms}}, {{name: kept, members: '{seed}', timeout: 3s}}]"
    ));
    exporter.hang_up();
    exporter.await_log("reloaded the config").await;
    exporter.await_metric("zookeeper_member_up", &[("ensemble", "kept")], 2).await;
    assert_eq!(exporter.metric("zookeeper_member_up", &[("ensemble", "moved")]).await, Some(0.0));
}

#[tokio::test]
async fn sighup_without_a_config_file_does_not_end_the_exporter() {
    let member = StandIn::start().await;
    let exporter = start(&format!("zk-exporter --members {}", member.address())).await;
    exporter.hang_up();
    exporter.await_log("nothing to reload").await;
    assert_eq!(exporter.metric(SUCCESSFUL, &[]).await, None);
}
