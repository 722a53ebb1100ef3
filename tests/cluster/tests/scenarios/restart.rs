//! A member that runs but does not serve.

use serde_json::{Value, json};
use zk_cluster::{Ensemble, Grant, Install, Load, Until, Workload, eventually};

fn restarting() -> Value {
    json!({"mode": "Repair", "repairs": {"restart": true}, "policy": {"deadAfter": "10s"}})
}

#[test]
fn one_eviction_cures_a_member_once_nothing_stands_in_its_way() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("restart", Workload::plain(3));
    let namespace = &ensemble.namespace;
    let resource = ensemble.entrust(json!({"mode": "Repair", "policy": {"deadAfter": "10s"}}));
    let load = Load::start(&ensemble);
    let (member, pods, volumes) = (ensemble.follower(), ensemble.uids(), ensemble.volumes());
    let uid = member.uid();
    let is_held_back_by = |reason| {
        assert!(resource.await_reason(reason).steps().is_empty(), "a step was taken despite {reason}");
        assert_eq!(ensemble.uids(), pods, "a pod was replaced despite {reason}");
    };
    let set_budget = |pods: u32| {
        namespace.patch("poddisruptionbudget/zk", &json!({"spec": {"maxUnavailable": pods}})).ok();
    };
    // With the partition above every pod, the rollout has begun and cannot go on. It counts as under way only for as
    // long as it could be waiting for the newest pod.
    let roll_out = |min_ready_seconds: u32| {
        let template = json!({"metadata": {"annotations": {"rollout": "begun"}}});
        let strategy = json!({"rollingUpdate": {"partition": 3}});
        let spec = json!({"template": template, "updateStrategy": strategy, "minReadySeconds": min_ready_seconds});
        namespace.patch("statefulset/zk", &json!({"spec": spec})).ok();
    };

    member.strand(Until::NewPod);
    is_held_back_by("restart_off");

    resource.change(json!({"repairs": {"restart": true}}));
    is_held_back_by("forbidden");

    set_budget(0);
    Grant::Evictions.give(namespace);
    is_held_back_by("disruption_budget");

    roll_out(3600);
    is_held_back_by("rolling_out");
    set_budget(1);
    eventually("the budget to allow an eviction", || {
        namespace.get("policy/v1", "poddisruptionbudgets/zk")["status"]["disruptionsAllowed"] == 1
    });
    // The next status is from a plan that was made with the budget free.
    resource.change(json!({"policy": {"deadAfter": "11s"}}));
    is_held_back_by("rolling_out");

    // From here on, a slow start of the new pod must not earn it a second restart.
    roll_out(0);
    eventually("the eviction", || member.uid() != uid);
    resource.change(json!({"policy": {"deadAfter": "2m"}}));
    assert_eq!(resource.await_healthy(3).steps(), [format!("restart {}", member.pod)]);
    assert_eq!(ensemble.uids().iter().filter(|uid| !pods.contains(uid)).count(), 1);
    assert_eq!(ensemble.volumes(), volumes);
    load.assert_nothing_lost();
}

#[test]
fn a_member_on_an_empty_dir_is_not_evicted() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("restart-ephemeral", Workload::plain(3).ephemeral());
    Grant::Evictions.give(&ensemble.namespace);
    let resource = ensemble.entrust(restarting());
    let pods = ensemble.uids();

    ensemble.follower().strand(Until::NewPod);

    resource.await_reason("ephemeral_volume").assert_no_step();
    assert_eq!(ensemble.uids(), pods);
}

#[test]
fn nothing_is_restarted_while_all_are_ready_and_none_serves() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("restart-none", Workload::plain(3));
    Grant::Evictions.give(&ensemble.namespace);
    let resource = ensemble.entrust(json!({"mode": "Repair", "repairs": {"restart": true}}));
    let (members, pods) = (ensemble.members(), ensemble.uids());

    members.iter().for_each(|member| member.strand(Until::NewPod));
    members.iter().for_each(|member| member.await_stranded());
    resource.await_reason("quorum_lost");
    // Each has run for longer than this already, so no timer is what holds a restart back.
    resource.change(json!({"policy": {"deadAfter": "1s", "stableFor": "1s"}}));

    let status = resource.await_reason("quorum_lost");
    status.assert_no_step();
    assert!(status["nextStep"].is_null() && status["proposal"].is_null(), "{status:?}");
    assert_eq!(ensemble.uids(), pods);
    assert!(ensemble.try_resize(2).refused().contains("Restore it first"));
}

#[test]
fn pods_of_an_older_revision_under_on_delete_hold_no_restart_back() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("restart-on-delete", Workload::plain(3));
    Grant::Evictions.give(&ensemble.namespace);
    let template = json!({"metadata": {"annotations": {"rollout": "begun"}}});
    let strategy = json!({"type": "OnDelete", "rollingUpdate": null});
    let spec = json!({"template": template, "updateStrategy": strategy, "minReadySeconds": 3600});
    ensemble.namespace.patch("statefulset/zk", &json!({"spec": spec})).ok();
    let (resource, member) = (ensemble.entrust(restarting()), ensemble.follower());
    let uid = member.uid();

    member.strand(Until::NewPod);

    eventually("the eviction", || member.uid() != uid);
    resource.change(json!({"policy": {"deadAfter": "2m"}}));
    assert_eq!(resource.await_healthy(3).steps(), [format!("restart {}", member.pod)]);
}
