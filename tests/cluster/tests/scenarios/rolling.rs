//! Everyday changes, in which the autopilot has little or nothing to do.

use serde_json::json;
use zk_cluster::{Ensemble, Grant, Install, Load, Resource, Workload, eventually, items};

fn entrust_with_every_right(ensemble: &Ensemble) -> Resource {
    Grant::Evictions.give(&ensemble.namespace);
    Grant::Volumes.give(&ensemble.namespace);
    ensemble.entrust(json!({"mode": "Repair", "repairs": {"restart": true}}))
}

fn roll(ensemble: &Ensemble, command: &[&str]) {
    let before = ensemble.uids();
    ensemble.namespace.kubectl(command).ok();
    eventually("every pod to be replaced", || {
        ensemble.uids().iter().all(|uid| !uid.is_null() && !before.contains(uid))
    });
    ensemble.await_size(3);
}

#[test]
fn a_plain_ensemble_is_upgraded_restarted_and_scaled_up_with_only_the_new_members_added() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("rolling-plain", Workload::plain(3).env("ZOOKEEPER_VERSION", "3.8.0"));
    // Its pods are Ready before they serve, so without this a rollout would stop two at once.
    ensemble.namespace.patch("statefulset/zk", &json!({"spec": {"minReadySeconds": 4}})).ok();
    let resource = entrust_with_every_right(&ensemble);
    let load = Load::start(&ensemble);
    let await_version = |version: &str| {
        resource.until(&format!("every member to run {version}"), |status| {
            items(&status["members"]).iter().all(|it| it["version"].as_str().is_some_and(|it| it.starts_with(version)))
        })
    };
    await_version("3.8.0");

    roll(&ensemble, &["set", "env", "statefulset/zk", "ZOOKEEPER_VERSION=3.9.3"]);
    await_version("3.9.3");
    roll(&ensemble, &["rollout", "restart", "statefulset/zk"]);
    resource.await_healthy(3).assert_no_step();

    ensemble.resize(5).ok();
    ensemble.await_size(5);
    let mut steps = resource.await_healthy(5).steps();
    steps.sort();
    assert_eq!(steps, ["add zk-3", "add zk-4"]);
    load.assert_nothing_lost();
}

#[test]
fn a_pravega_ensemble_is_restarted_and_scaled_up_by_its_own_scripts_alone() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("rolling-pravega", Workload::pravega(3, "Delete"));
    let resource = entrust_with_every_right(&ensemble);
    // The default, which leaves the readiness probe its turn to promote a new member.
    resource.change(json!({"policy": {"stableFor": "10s"}}));
    let load = Load::start(&ensemble);

    roll(&ensemble, &["rollout", "restart", "statefulset/zk"]);
    ensemble.resize(4).ok();
    ensemble.await_size(4);

    resource.await_healthy(4).assert_no_step();
    load.assert_nothing_lost();
}
