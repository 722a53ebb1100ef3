//! `zk-autopilot controller` on real ensembles and a real API server.

use serde_json::Value;
use zk_lab::install::{Install, NAMESPACE, condition, text};
use zk_lab::{Builder, Ensemble, Writer, eventually};

use crate::autopilot::{await_looks, await_waiting, steps};

const LOOPBACK: &str = "--allow-members 127.*";
const QUICK: &str = "stableFor: 500ms, cooldown: 200ms";

pub fn pods() -> Builder {
    Ensemble::builder().pods_of("zk")
}

pub async fn deploy(install: &Install, ensemble: &Ensemble, replicas: u32) {
    install.cluster.create_stateful_set(NAMESPACE, "zk", replicas).await;
    for id in 1..=replicas {
        install.cluster.create_pod(NAMESPACE, "zk", id - 1, ensemble.ip(id)).await;
    }
}

/// Each as `step outcome by`.
fn recent_steps(status: &Value) -> Vec<String> {
    let line = |step: &Value| ["step", "outcome", "by"].map(|key| text(&step[key])).join(" ");
    status["recentSteps"].as_array().into_iter().flatten().map(line).collect()
}

#[tokio::test]
async fn a_stateful_set_is_observed_then_repaired_and_a_quiet_one_causes_no_status_writes() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().divergent().start());
    deploy(&install, &ensemble, 3).await;
    install.apply("orders", &format!("statefulSet: {{name: zk}}, policy: {{{QUICK}}}"));
    let controller = install.controller("a", "").await;

    let status = install.await_waiting("orders", "observe_mode").await;
    assert_eq!((&status["voters"], text(&status["nextStep"]["step"])), (&1.into(), "add"));
    assert_eq!(condition(&status, "ConfigConsistent"), "False MemberNotVoting");
    let table = install.kubectl("get zke");
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().take(8).collect()).collect();
    assert_eq!(rows[0], ["NAME", "MODE", "QUORUM", "VOTERS", "HEALTHY", "TOLERANCE", "LEADER", "WAITING"]);
    assert_eq!(rows[1], ["orders", "Observe", "held", "1", "1", "0", "zk-0", "observe_mode"]);
    assert_eq!(ensemble.committed().await.voters, [1]);
    install.await_status("orders", "what it would do", |status| recent_steps(status).len() == 2).await;

    let writer = Writer::start(&ensemble);
    install.apply("orders", &format!("statefulSet: {{name: zk}}, mode: Repair, policy: {{{QUICK}}}"));
    let status = install.await_waiting("orders", "nothing_to_do").await;
    assert_eq!(recent_steps(&status), ["add would a", "add would a", "add applied a", "add applied a"]);
    assert_eq!((&status["failureTolerance"], &status["minQuorumReplicas"]), (&1.into(), &2.into()));
    assert_eq!(condition(&status, "Healthy"), "True Healthy");
    install.await_events(&["StepWould Add a", "StepWould Add a", "StepApplied Add a", "StepApplied Add a"]).await;
    let line = &ensemble.committed().await.lines[2];
    assert!(line.starts_with("server.3=zk-2.zk-headless.prod.svc.cluster.local:2888:3888:participant"), "{line}");
    let labels = [("ensemble", "orders"), ("ensemble_namespace", NAMESPACE)];
    controller.await_metric("zookeeper_ensemble_voters", &labels, 3).await;
    zk_lab::promtool_check_metrics(&controller.get("/metrics").await.1).unwrap();

    // The client is still writing, and the Lease is still being renewed.
    let writes = async || install.cluster.requests("zookeeperensembles", "status", &["PUT", "PATCH", "APPLY"]).await;
    let before = writes().await;
    assert!(before > 0);
    await_looks(&controller, 25).await;
    assert_eq!(writes().await, before);

    install.kubectl(r#"patch zke orders --subresource status --type merge -p {"status":{"voters":7}}"#);
    install.await_status("orders", "the truth again", |status| status["voters"] == 3).await;
    writer.finish(&ensemble, &[1, 2, 3]).await;
}

#[tokio::test]
async fn voters_that_a_scale_down_leaves_behind_are_removed_and_one_that_returns_is_added_again() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().voters(5).start());
    let writer = Writer::start(&ensemble);
    deploy(&install, &ensemble, 5).await;
    install.apply("orders", &format!("statefulSet: {{name: zk}}, mode: Repair, policy: {{{QUICK}}}"));
    let _controller = install.controller("a", "").await;
    assert_eq!(install.await_waiting("orders", "nothing_to_do").await["minQuorumReplicas"], 3);

    install.cluster.scale(NAMESPACE, "zk", 3).await;
    install.await_waiting("orders", "unwanted_member").await;
    for id in [5, 4] {
        ensemble.kill(id);
        install.cluster.delete_pod(NAMESPACE, "zk", id - 1).await;
    }
    ensemble.await_config(&[1, 2, 3], &[]).await;
    let status = install.await_waiting("orders", "nothing_to_do").await;
    assert_eq!((status["members"].as_array().unwrap().len(), &status["failureTolerance"]), (3, &1.into()));

    install.cluster.scale(NAMESPACE, "zk", 4).await;
    install.cluster.create_pod(NAMESPACE, "zk", 3, ensemble.ip(4)).await;
    // It has its place before it starts, so no restart finds it absent from its own config.
    ensemble.await_config(&[1, 2, 3], &[4]).await;
    ensemble.restart(4);
    ensemble.await_config(&[1, 2, 3, 4], &[]).await;
    assert!(
        ensemble.stored_configs(4).iter().all(|it| it.config.lines.iter().any(|line| line.starts_with("server.4=")))
    );
    install
        .await_events(&["StepApplied Remove a", "StepApplied Remove a", "StepApplied Add a", "StepApplied Promote a"])
        .await;
    writer.await_progress().await;
    writer.finish(&ensemble, &[1, 2, 3, 4]).await;
}

#[tokio::test]
async fn with_a_second_ensemble_or_no_quorum_nothing_changes_and_the_status_says_why() {
    // Member 1 of four being dead would otherwise cost it its vote.
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(4));
    let writer = Writer::start_on(&ensemble, &[2, 3, 4]);
    let before = ensemble.committed().await;
    ensemble.kill(1);
    ensemble.wipe(1);
    ensemble.start_with(1, &[1], &[]);
    ensemble.await_serving(&[1, 2, 3, 4]).await;
    let members = ensemble.addresses(&[1, 2, 3, 4]);
    install.apply("orders", &format!("members: ['{members}'], mode: Repair, policy: {{{QUICK}, deadAfter: 2s}}"));
    let controller = install.controller("a", LOOPBACK).await;

    let status = install.await_waiting("orders", "second_ensemble").await;
    assert!(text(&status["waiting"]["message"]).contains(&ensemble.address(1)), "{status:#}");
    assert_eq!(condition(&status, "Blocked"), "True SecondEnsemble");
    await_looks(&controller, 30).await;
    writer.finish(&ensemble, &[2, 3, 4]).await;
    assert_eq!(ensemble.config(2).await.as_ref(), Some(&before));

    ensemble.kill(2);
    ensemble.kill(1);
    let status = install.await_waiting("orders", "quorum_lost").await;
    assert_eq!((text(&status["quorum"]), condition(&status, "Quorum").as_str()), ("lost", "False QuorumLost"));
    await_looks(&controller, 15).await;
    assert_eq!(steps(&controller, &[]).await, 0);
    install.await_events(&[]).await;

    assert!(controller.terminate().success());
    ensemble.restart(2);
    assert_eq!(ensemble.committed().await, before);
}

#[tokio::test]
async fn of_two_controllers_one_acts_and_the_other_finishes_when_it_is_killed_between_two_steps() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::divergent());
    let writer = Writer::start(&ensemble);
    let (a, b) = tokio::join!(install.controller("a", LOOPBACK), install.controller("b", LOOPBACK));
    let members = ensemble.addresses(&[1, 2, 3]);
    let spec =
        |cooldown| format!("members: ['{members}'], mode: Repair, policy: {{stableFor: 500ms, cooldown: {cooldown}}}");
    install.apply("orders", &spec("1h"));

    let status = install.await_status("orders", "one step", |status| recent_steps(status).len() == 1).await;
    let (first, second, holder, standby) = if status["holder"] == "a" { ("a", "b", a, b) } else { ("b", "a", b, a) };
    install.await_events(&[&format!("StepApplied Add {first}")]).await;
    await_waiting(&standby, "cooldown").await;
    assert_eq!(standby.metric("zookeeper_autopilot_lease_held", &[]).await, Some(0.0));
    assert!(holder.get("/?ensemble=prod/orders").await.1.contains("Held by this replica"));
    let until = async || {
        let status: Value = serde_json::from_str(&standby.get("/status.json").await.1).ok()?;
        text(&status["ensembles"][0]["autopilot"]["waiting"]["until"]).parse::<jiff::Timestamp>().ok()
    };
    eventually("the end of the cooldown to show", async || {
        until().await.filter(|until| until.duration_since(jiff::Timestamp::now()).as_mins() > 50)
    })
    .await;
    assert!(standby.get("/?ensemble=orders").await.1.contains("Not held by this replica"));
    assert_eq!((steps(&holder, &[]).await, steps(&standby, &[]).await), (1, 0));
    assert_eq!(ensemble.committed().await.voters.len(), 2);

    holder.kill();
    install.apply("orders", &spec("200ms"));
    let status = install.await_waiting("orders", "nothing_to_do").await;
    assert_eq!(text(&status["holder"]), second);
    assert_eq!(recent_steps(&status), [format!("add applied {first}"), format!("add applied {second}")]);
    assert_eq!(ensemble.committed().await.voters, [1, 2, 3]);
    writer.finish(&ensemble, &[1, 2, 3]).await;

    assert!(standby.terminate().success());
    assert_eq!(install.kubectl("get lease zk-autopilot-orders -o jsonpath={.spec.holderIdentity}"), "");
}

#[tokio::test]
async fn it_wakes_on_changes_to_the_resource_the_stateful_set_and_its_pods() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().start());
    let _controller = install.controller("a", "--interval 1h").await;
    install.apply("orders", "statefulSet: {name: zk}");
    install.await_waiting("orders", "stopped").await;

    deploy(&install, &ensemble, 3).await;
    install.await_waiting("orders", "nothing_to_do").await;
    install.apply("orders", "statefulSet: {name: zk}, observers: [zk-2]");
    install.await_waiting("orders", "voter_floor").await;
    install.cluster.delete_pod(NAMESPACE, "zk", 2).await;
    install.await_status("orders", "the missing pod", |status| status["members"][2]["state"] == "down").await;
    install.cluster.scale(NAMESPACE, "zk", 0).await;
    assert_eq!(condition(&install.await_waiting("orders", "stopped").await, "Quorum"), "Unknown Stopped");
}

#[tokio::test]
async fn without_the_api_server_it_keeps_probing_takes_no_step_and_carries_on_afterwards() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().voters(4).start());
    deploy(&install, &ensemble, 4).await;
    install.apply("orders", &format!("statefulSet: {{name: zk}}, mode: Repair, policy: {{{QUICK}, deadAfter: 1s}}"));
    let controller = install.controller("a", "").await;
    install.await_waiting("orders", "nothing_to_do").await;

    install.cluster.freeze_apiserver();
    controller.await_metric("zookeeper_autopilot_lease_held", &[], 0).await;
    ensemble.kill(1);
    await_waiting(&controller, "standby").await;
    install.cluster.thaw_apiserver();
    ensemble.await_config(&[2, 3, 4], &[1]).await;

    install.cluster.stop_apiserver();
    controller.await_metric("zookeeper_autopilot_lease_held", &[], 0).await;
    ensemble.restart(1);
    await_waiting(&controller, "standby").await;
    await_looks(&controller, 5).await;
    assert_eq!(ensemble.committed().await.observers, [1]);
    install.cluster.start_apiserver().await;
    assert_eq!(install.await_status("orders", "four voters", |status| status["voters"] == 4).await["holder"], "a");
}

#[tokio::test]
async fn broken_ensembles_stall_no_other_and_a_deleted_resource_leaves_the_metrics() {
    let (install, ensemble, frozen) = tokio::join!(Install::new(), Ensemble::divergent(), Ensemble::start(1));
    frozen.freeze(1);
    install.apply("frozen", &format!("members: ['{}'], mode: Repair", frozen.address(1)));
    install.apply("invalid", "members: ['127.0.0.1:http']");
    let members = ensemble.addresses(&[1, 2, 3]);
    install.apply("orders", &format!("members: ['{members}'], mode: Repair, policy: {{{QUICK}}}"));
    let controller = install.controller("a", &format!("{LOOPBACK} --interval 200ms --timeout 1h")).await;

    install.await_waiting("orders", "nothing_to_do").await;
    install.await_waiting("invalid", "invalid_resource").await;
    let frozen_looks = controller.metric("zookeeper_autopilot_assessments_total", &[("ensemble", "frozen")]).await;
    assert_eq!(frozen_looks, Some(0.0), "its first probe should still be waiting");

    install.kubectl("delete zke orders");
    let voters = async || controller.metric("zookeeper_ensemble_voters", &[("ensemble", "orders")]).await;
    eventually("its series to go", async || voters().await.is_none().then_some(())).await;
    assert!(controller.terminate().success());
}

#[tokio::test]
async fn short_pod_names_are_followed_and_neither_broken_watches_nor_refused_events_make_the_status_untrue() {
    let short = Ensemble::builder().named(|id| format!("zk-{}.zk-headless", id - 1)).divergent();
    let (install, ensemble) = tokio::join!(Install::new(), short.start());
    let rbac = include_str!("../../../deploy/kubernetes/rbac.yaml");
    install
        .cluster
        .apply(&rbac.replace("[pods], verbs: [list, watch]", "[pods], verbs: [list]").replace("[create]", "[get]"));
    deploy(&install, &ensemble, 2).await;
    install.cluster.scale(NAMESPACE, "zk", 3).await;
    install.apply("orders", &format!("statefulSet: {{name: zk}}, mode: Repair, policy: {{{QUICK}}}"));
    let controller = install.controller("a", "").await;
    install.await_status("orders", "the third pod missing", |status| status["members"][2]["state"] == "down").await;

    install.cluster.create_pod(NAMESPACE, "zk", 2, ensemble.ip(3)).await;
    assert_eq!(install.await_waiting("orders", "nothing_to_do").await["healthyVoters"], 3);
    assert!(ensemble.committed().await.lines[2].starts_with("server.3=zk-2.zk-headless:2888"));
    assert!(["cannot watch pods", "cannot record an Event"].iter().all(|part| controller.log().contains(part)));
}

#[tokio::test]
async fn the_status_shows_the_price_of_demotions_through_the_outage_and_a_failover() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(5));
    let members = ensemble.addresses(&[1, 2, 3, 4, 5]);
    install.apply("orders", &format!("members: ['{members}'], mode: Repair, policy: {{{QUICK}, deadAfter: 1s}}"));
    let first = install.controller("a", LOOPBACK).await;
    let price = |status: &Value| {
        let mut findings = status["findings"].as_array().into_iter().flatten();
        findings.find(|it| it["kind"] == "voters_demoted").map(|it| text(&it["message"]).to_owned()).unwrap_or_default()
    };
    [4, 5].into_iter().for_each(|id| ensemble.kill(id));
    ensemble.await_config(&[1, 2, 3], &[4, 5]).await;
    install
        .await_status("orders", "the risk", |status| price(status).contains("That takes 2 of the voters 1, 2, 3"))
        .await;

    [2, 3].into_iter().for_each(|id| ensemble.kill(id));
    [4, 5].into_iter().for_each(|id| ensemble.restart(id));
    let status = install.await_waiting("orders", "quorum_lost").await;
    assert!(text(&status["waiting"]["message"]).contains("brings no quorum back"), "{status:#}");
    assert!(first.terminate().success());
    let _second = install.controller("b", LOOPBACK).await;
    let status = install.await_status("orders", "the successor", |status| status["holder"] == "b").await;
    assert!(price(&status).contains("brings no quorum back"), "{status:#}");

    ensemble.restart(2);
    install.await_status("orders", "no price", |status| status["quorum"] == "held" && price(status).is_empty()).await;
}

#[tokio::test]
async fn the_status_says_whether_a_scale_to_zero_would_lose_the_data() {
    let install = Install::new().await;
    let _controller = install.controller("a", "").await;
    let claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}]";
    for (name, volume, storage, loses) in [
        ("retained", "", claims.to_owned(), false),
        ("deleted", "", format!("{claims}, persistentVolumeClaimRetentionPolicy: {{whenScaled: Delete}}"), true),
        ("ephemeral", "{name: data, emptyDir: {}}", String::new(), true),
        ("claimed", "{name: data, persistentVolumeClaim: {claimName: data}}", String::new(), false),
    ] {
        install.cluster.apply(&format!(
            "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: {name}, namespace: {NAMESPACE}}}, spec: {{serviceName: zk, \
             selector: {{matchLabels: {{app: zk}}}}, template: {{metadata: {{labels: {{app: zk}}}}, \
             spec: {{containers: [{{name: zk, image: zk}}], volumes: [{volume}]}}}}, {storage}}}}}"
        ));
        install.apply(name, &format!("statefulSet: {{name: {name}}}"));
        let status = install.await_status(name, "its target", |status| status["scaleTarget"]["name"] == name).await;
        assert_eq!(status["scaleToZeroLosesData"] == true, loses, "{name}");
    }

    // Its claim is for something else, which only the member's own dataDir shows.
    let ensemble = Ensemble::builder().voters(1).start().await;
    install.cluster.create_pod(NAMESPACE, "claimed", 0, ensemble.ip(1)).await;
    install.await_status("claimed", "where the data is", |status| status["scaleToZeroLosesData"] == true).await;
    let refused = install.command("scale deleted --to 0");
    assert!(!refused.success && refused.stderr.contains("can delete all the data"), "{refused:?}");
}
