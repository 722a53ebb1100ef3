//! Every query of the dashboards, and every rule, on a real Prometheus that scrapes a fault, its repair and an outage.

use serde_json::json;
use zk_lab::install::Install;
use zk_lab::{Ensemble, Program, Prometheus, Writer, eventually_ok};

use super::viewer::Viewer;
use super::{list, names};
use crate::autopilot::await_applied;

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/prometheus/rules.yaml");
const NO_NAMESPACE: &str = "(no namespace)?";

fn spec(ensemble: &Ensemble, mode: &str) -> String {
    let members = ensemble.addresses(&[1, 2, 3]);
    format!("members: ['{members}'], mode: {mode}, canary: true, policy: {{stableFor: 500ms, cooldown: 200ms}}")
}

/// Two replicas of the controller export prod/orders. An exporter has another ensemble of the same name.
#[tokio::test]
async fn the_dashboards_tell_the_truth_through_a_fault_a_repair_and_an_outage() {
    let divergent = Ensemble::builder().divergent().property("zookeeper.forceSync", "yes").start();
    let (install, ensemble, namesake) = tokio::join!(Install::new(), divergent, Ensemble::start(1));
    install.apply("orders", &spec(&ensemble, "Observe"));
    let flags = "--allow-members 127.* --interval 500ms --lease-duration 15s";
    let holder = install.controller("a", flags).await;
    holder.await_metric("zookeeper_autopilot_lease_held", &[], 1).await;
    let standby = install.controller("b", flags).await;
    let exporter =
        Program::serve("zk-exporter", ["--members", &namesake.address(1), "--ensemble", "orders"], &[]).await;
    let targets = [&holder, &standby, &exporter].map(|program| program.address().to_string());
    let prometheus =
        Prometheus::with_rules(&[json!({"job_name": "zk", "static_configs": [{"targets": targets}]})], &[RULES]);
    let writer = Writer::start(&ensemble);

    let fleet = Viewer::open(&prometheus, "fleet", ".*", ".*");
    let view = Viewer::open(&prometheus, "ensemble", "orders", "prod");
    let other = Viewer::open(&prometheus, "ensemble", "orders", NO_NAMESPACE);
    let pilot = Viewer::open(&prometheus, "autopilot", "orders", "prod");
    assert_eq!(names().len(), 3, "open the new dashboard here");
    let member = |id, state: &str| format!("{} {state}", ensemble.address(id));

    for (viewer, namespaces) in [(&fleet, &["prod"][..]), (&view, &[NO_NAMESPACE, "prod"]), (&pilot, &["prod"])] {
        viewer.await_options("ensemble", &["orders"]).await;
        viewer.await_options("namespace", namespaces).await;
    }

    // Three members serve, and one votes.
    pilot.await_panel("Lease", &[format!("{} Holder", targets[0]), format!("{} Standby", targets[1])]).await;
    pilot.await_panel("Holder", &targets[..1]).await;
    pilot.await_panel("Waiting for", &["observe_mode"]).await;
    pilot.await_panel("Paused", &["No"]).await;
    pilot.await_panel("Missing voters", &["2"]).await;
    view.await_panel("Quorum", &["Held"]).await;
    view.await_panel("Failure tolerance", &["0"]).await;
    view.await_panel("Voters", &["1"]).await;
    view.await_panel("Roles", &[member(1, "Leader"), member(2, "Follower, no vote"), member(3, "Follower, no vote")])
        .await;
    view.await_panel("Findings", &["member_not_voting", "no_failure_tolerance"]).await;
    view.await_panel("Leader", &[ensemble.address(1)]).await;
    other.await_panel("Leader", &[namesake.address(1)]).await;
    fleet.await_panel("Ensembles", &["2"]).await;
    fleet.await_panel("One failure from an outage", &["2"]).await;
    fleet.await_panel("Members without their vote", &["2"]).await;
    fleet.await_panel("What the autopilot waits for", &["orders prod observe_mode"]).await;
    fleet.await_lines("Alerts", "TooFewVoters", &["ZookeeperTooFewVoters pending orders prod"]).await;
    // A link takes the text of a cell, which must be an option of the dashboard that it opens.
    let findings = [NO_NAMESPACE, "prod"].map(|namespace| format!("orders {namespace} no_failure_tolerance"));
    fleet.await_lines("Findings", "no_failure_tolerance", &findings).await;
    let alerts = [NO_NAMESPACE, "prod"].map(|it| format!("ZookeeperNoFailureTolerance pending orders {it}"));
    fleet.await_lines("Alerts", "NoFailureTolerance", &alerts).await;
    view.await_lines("Findings by member", "not_voting", &[2, 3].map(|id| member(id, "member_not_voting"))).await;

    install.apply("orders", &spec(&ensemble, "Repair"));
    await_applied(&holder, "add", 2).await;
    pilot.await_panel("Waiting for", &["nothing_to_do"]).await;
    pilot.await_panel("Voters", &["Wanted 3", "In the config 3", "Healthy 3"]).await;
    view.await_panel("Failure tolerance", &["1"]).await;
    let (leader, version) = (ensemble.leader().await, ensemble.committed().await.version);
    view.await_panel("Config version", &[1, 2, 3].map(|id| member(id, &version.to_string()))).await;
    view.await_panel("Roles", &[1, 2, 3].map(|id| member(id, if id == leader { "Leader" } else { "Follower" }))).await;
    fleet.await_panel("Health", &["orders No tolerance", "prod/orders Tolerant"]).await;
    fleet.await_panel("Members without their vote", &["0"]).await;
    fleet.await_lines("Every ensemble", "Voters", &["orders (no namespace)? Voters=1", "orders prod Voters=3"]).await;
    eventually_ok("both steps to be marked", async || {
        let marks = [view.marks("Steps").await, pilot.marks("Steps").await];
        if marks == [["add applied"; 2]; 2] { Ok(()) } else { Err(format!("{marks:?}")) }
    })
    .await;
    writer.finish(&ensemble, &[1, 2, 3]).await;

    ensemble.kill(3);
    view.await_panel("Votes", &["Voters 3", "Healthy 2", "Tolerance 0"]).await;
    ensemble.kill(2);
    view.await_panel("Quorum", &["Lost"]).await;
    view.await_panel("Roles", &[member(1, "Not serving"), member(2, "Down"), member(3, "Down")]).await;
    other.await_panel("Quorum", &["Held"]).await;
    fleet.await_panel("Without a quorum", &["1"]).await;
    fleet.await_panel("Members down", &["2"]).await;
    for title in ["Split", "Writes stalled", "Data in doubt", "Not probed"] {
        fleet.await_panel(title, &["0"]).await;
    }
    prometheus.await_value(r#"ALERTS{severity="critical"}"#, 1).await;
    prometheus.await_value(r#"ALERTS{alertname="ZookeeperQuorumLost", namespace="prod"}"#, 1).await;

    ensemble.restart(2);
    ensemble.restart(3);
    fleet.await_panel("Health", &["orders No tolerance", "prod/orders Tolerant"]).await;
    prometheus.await_value(r#"absent(ALERTS{ensemble_namespace="prod", alertname!="ZookeeperRisk"})"#, 1).await;

    let elected = format!("{} elected", ensemble.address(ensemble.leader().await));
    eventually_ok("the election to be marked", async || {
        let marks = [view.marks("Elections").await, pilot.marks("Elections").await, fleet.marks("Elections").await];
        let is_marked = |marks: &Vec<String>| marks.iter().any(|mark| mark.ends_with(&elected));
        if marks.iter().all(is_marked) { Ok(()) } else { Err(format!("{marks:?}")) }
    })
    .await;
    assert_eq!((other.marks("Elections").await.len(), fleet.marks("Steps").await.len()), (0, 2));

    for viewer in [&fleet, &view, &pilot] {
        assert_eq!(viewer.queries_without_data().await, [""; 0]);
    }
    let groups = prometheus.api("rules", &[]).await.unwrap();
    let rules: Vec<_> = list(&groups["groups"]).iter().flat_map(|group| list(&group["rules"])).collect();
    assert!(!rules.is_empty() && rules.iter().all(|rule| rule["health"] == "ok"), "{groups:#}");
}
