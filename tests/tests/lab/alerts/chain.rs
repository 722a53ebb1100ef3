//! Every link is real: ZooKeeper, the exporter, Prometheus, Alertmanager and the autopilot.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use zk_lab::{Alerting, Ensemble, Program, StandIn, Writer};

use super::{FIRING, POSTS, token_file};
use crate::autopilot::{await_applied, await_looks, await_waiting, run, steps};

#[tokio::test]
async fn a_fault_raises_an_alert_that_has_it_repaired_and_then_resolves() {
    let (ensemble, (token, flag)) = (Ensemble::divergent().await, token_file());
    let writer = Writer::start(&ensemble);
    // The lab's servers have risks, whose alerts would never resolve.
    let members = ensemble.addresses(&[1, 2, 3]);
    let args = ["--members", &members, "--ensemble", "orders", "--metrics.exclude", "zookeeper_ensemble_risk"];
    let exporter = Program::serve("zk-exporter", args, &[]).await;
    // With the default TTL of five minutes, only a resolution can end the permission within this test.
    let autopilot = run(&ensemble, &[1, 2, 3], &format!("--ensemble orders --mode on-alert {flag}")).await;
    await_waiting(&autopilot, "no_alert").await;
    await_looks(&autopilot, 5).await;
    assert_eq!(steps(&autopilot, &[]).await, 0);

    // Two exporters must not double the alerts. The autopilot is held still until they have been counted.
    let second = Program::serve("zk-exporter", args, &[]).await;
    autopilot.freeze();
    let alerting = Alerting::start(&[&exporter, &second], &autopilot, token.path());
    let not_voting = "ZookeeperMemberNotVoting";
    alerting.await_alerts(&[not_voting, not_voting, "ZookeeperNoFailureTolerance"]).await;
    autopilot.thaw();

    autopilot.await_metric(FIRING, &[], 1).await;
    ensemble.await_config(&[1, 2, 3], &[]).await;
    await_applied(&autopilot, "add", 2).await;
    alerting.await_alerts(&[]).await;
    autopilot.await_metric(FIRING, &[], 0).await;
    assert_eq!(autopilot.metric(POSTS, &[]).await, autopilot.metric(POSTS, &[("outcome", "accepted")]).await);
    writer.finish(&ensemble, &[1, 2, 3]).await;
}

#[tokio::test]
async fn an_alert_that_only_one_prometheus_replica_has_resolved_permits_steps_again() {
    let (member, (token, flag)) = (StandIn::start().await, token_file());
    let args = format!("run --members {} --ensemble orders --mode on-alert {flag}", member.address());
    let autopilot = Program::serve("zk-autopilot", args.split_whitespace(), &[]).await;
    let alerting = Alerting::start(&[], &autopilot, token.path());
    let now = Timestamp::now();
    let alert = |start, end| {
        let [start, end] = [start, end].map(|seconds| (now + SignedDuration::from_secs(seconds)).to_string());
        json!({"labels": {"alertname": "ZookeeperMemberDown", "ensemble": "orders"}, "startsAt": start, "endsAt": end})
    };
    let (older, younger, younger_resolved) = (alert(-60, 600), alert(-50, 600), alert(-50, -1));

    alerting.send(&older).await;
    alerting.send(&younger).await;
    autopilot.await_metric(FIRING, &[], 1).await;
    alerting.send(&younger_resolved).await;
    autopilot.await_metric(FIRING, &[], 0).await;
    alerting.send(&older).await;
    autopilot.await_metric(FIRING, &[], 1).await;
}
