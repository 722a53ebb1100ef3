//! The disruption guard and `roll`, with real pods behind the real Service.

use serde_json::json;
use zk_cluster::{Ensemble, Install, Load, Resource, Until, Workload, eventually, eventually_ok};

pub fn guard(ensemble: &Ensemble) -> Resource {
    let resource = ensemble.declare(json!({"disruptionGuard": "Deny"}));
    resource.until("the guard to be up", |status| {
        status.condition("Guarded")["status"] == "True" && status["healthyVoters"] == 3
    });
    resource
}

fn await_calm(resource: &Resource, voters: u32) {
    resource.until("every voter trusted, and no stop", |it| it["healthyVoters"] == voters && it["stops"].is_null());
}

#[test]
fn a_rollout_waits_for_a_stranded_member_and_a_roll_cures_it_first() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("guard-rollout", Workload::plain(3));
    let (resource, load, pods) = (guard(&ensemble), Load::start(&ensemble), ensemble.uids());
    let sick = ensemble.member(0);
    sick.strand(Until::NewPod);
    sick.await_stranded();

    ensemble.namespace.kubectl(&["rollout", "restart", "statefulset/zk"]).ok();
    resource
        .until("the rollout to be held", |status| status.text("/heldRollout/message").contains("zk-0 is not serving"));
    load.await_writes();
    assert_eq!(ensemble.uids(), pods);

    let output = ensemble.namespace.autopilot(&["roll", "orders", "--only", "zk-0"]).ok();
    assert!(output.contains("zk-0, of no use now"), "{output}");
    eventually("the rollout to end", || ensemble.uids().iter().all(|uid| !uid.is_null() && !pods.contains(uid)));
    await_calm(&resource, 3);
    load.assert_nothing_lost();
}

#[test]
fn a_static_ensemble_without_conf_is_refused_two_more_pods_and_grows_by_one() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("guard-static", Workload::bitnami());
    let (resource, load) = (guard(&ensemble), Load::start(&ensemble));
    let upgrade = |replicas: u32| {
        let server =
            |n| format!("zk-{n}.zk-headless.{}.svc.cluster.local:2888:3888::{}", ensemble.namespace.name, n + 1);
        let servers = json!({"name": "ZOO_SERVERS", "value": Vec::from_iter((0..replicas).map(server)).join(" ")});
        let template = json!({"spec": {"containers": [{"name": "zookeeper", "env": [servers]}]}});
        let patch = json!({"spec": {"replicas": replicas, "template": template}}).to_string();
        ensemble.namespace.kubectl(&["patch", "statefulset/zk", "--patch", &patch])
    };
    assert!(upgrade(5).refused().contains("Add one replica at a time"));

    upgrade(4).ok();
    ensemble.namespace.autopilot(&["roll", "orders", "--wait=4m"]).ok();
    eventually_ok("every member to list four", || {
        let lists_four = |mntr: String| if mntr.contains("zk_quorum_size\t4") { Ok(()) } else { Err(mntr) };
        ensemble.members().iter().try_for_each(|member| member.ask("word", &["mntr"]).and_then(lists_four))
    });
    await_calm(&resource, 4);
    load.assert_nothing_lost();
}
