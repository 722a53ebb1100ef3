//! The disruption guard and `roll`, with real pods behind the real Service.

use serde_json::{Value, json};
use zk_cluster::{Ensemble, Install, Load, Resource, Until, Workload, eventually, eventually_ok};

use crate::pravega::condition;
use crate::rolling::{await_replacements, await_version};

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

/// An upgrade waits for a stranded member, and after `meanwhile` a roll cures that member first.
fn hold_an_upgrade(ensemble: &Ensemble, meanwhile: impl FnOnce(&Resource)) -> Resource {
    let (resource, load, pods) = (guard(ensemble), Load::start(ensemble), ensemble.uids());
    let old = await_version(&resource, &Value::Null);
    let sick = ensemble.member(0);
    sick.strand(Until::NewPod);
    sick.await_stranded();

    ensemble.upgrade();
    resource
        .until("the rollout to be held", |status| status.text("/heldRollout/message").contains("zk-0 is not serving"));
    meanwhile(&resource);
    load.await_writes();
    assert_eq!(ensemble.uids(), pods);

    let output = ensemble.namespace.autopilot(&["roll", "orders", "--only", "zk-0"]).ok();
    assert!(output.contains("zk-0, of no use now"), "{output}");
    await_replacements(ensemble, &pods);
    await_version(&resource, &old);
    await_calm(&resource, 3);
    load.assert_nothing_lost();
    resource
}

#[test]
fn the_guard_holds_the_upgrade_of_a_plain_stateful_set() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("guard-rollout", Workload::plain(3).old());
    hold_an_upgrade(&ensemble, |_| {});
}

#[test]
fn the_guard_holds_an_upgrade_by_pravegas_operator() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("upgrade-pravega", Workload::pravega(3, "Delete").old());
    hold_an_upgrade(&ensemble, |resource| {
        resource.until("the deadline to be named", |it| it.text("/heldRollout/message").contains("UpgradeFailed"));
    });
}

#[test]
#[ignore = "needs pravega's own operator, since the imitation never gives an upgrade up"]
fn an_upgrade_that_pravegas_operator_has_given_up_refuses_a_scale_and_can_still_be_finished() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("upgrade-failed", Workload::pravega(3, "Delete").old());
    hold_an_upgrade(&ensemble, |resource| {
        eventually("the operator to time the upgrade", || condition(&ensemble, "Upgrading")["message"] == "0");
        // In place of waiting for ten minutes.
        let backdate = json!([
            {"op": "test", "path": "/status/conditions/1/type", "value": "Upgrading"},
            {"op": "replace", "path": "/status/conditions/1/lastUpdateTime", "value": "2020-01-01T00:00:00Z"},
        ]);
        let patch = ["patch", "zookeepercluster/zk", "--subresource=status", "--type=json", "--patch"];
        ensemble.namespace.kubectl(&[&patch[..], &[&backdate.to_string()]].concat()).ok();
        eventually("the operator to give up", || condition(&ensemble, "Error")["reason"] == "UpgradeFailed");

        resource.change(json!({"mode": "Repair"}));
        assert!(ensemble.namespace.autopilot(&["scale", "orders", "--to", "2"]).refused().contains("UpgradeFailed"));
        assert!(resource.object()["spec"]["retire"].is_null());
    });
    eventually("the operator to carry on", || condition(&ensemble, "Error")["status"] == "False");
}

#[test]
fn the_guard_holds_an_upgrade_of_bitnamis_chart_and_a_wiped_pod_comes_back() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("upgrade-bitnami", Workload::bitnami().old());
    let resource = hold_an_upgrade(&ensemble, |_| {});

    let load = Load::start(&ensemble);
    ensemble.follower().wipe();
    await_calm(&resource, 3);
    load.assert_nothing_lost();
}

fn await_list(ensemble: &Ensemble, resource: &Resource, voters: u32) {
    eventually_ok(&format!("every member to list {voters}"), || {
        let lists = |mntr: String| if mntr.contains(&format!("zk_quorum_size\t{voters}")) { Ok(()) } else { Err(mntr) };
        ensemble.members().iter().try_for_each(|member| member.ask("word", &["mntr"]).and_then(lists))
    });
    await_calm(resource, voters);
}

#[test]
fn a_static_ensemble_grows_by_one_without_conf_and_shrinks_as_the_refusal_says() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("guard-static", Workload::bitnami());
    let (resource, load) = (guard(&ensemble), Load::start(&ensemble));
    let roll = |flags: &[&str]| ensemble.namespace.autopilot(&[&["roll", "orders", "--wait=4m"], flags].concat()).ok();
    assert!(ensemble.upgrade_release(5, &Value::Null).refused().contains("Add one replica at a time"));

    ensemble.upgrade_release(4, &Value::Null).ok();
    roll(&[]);
    await_list(&ensemble, &resource, 4);
    load.assert_nothing_lost();

    assert!(ensemble.upgrade_release(3, &Value::Null).refused().contains("--only zk-0,zk-1,zk-2"));
    let values = json!({
        "fourlwCommandsWhitelist": "srvr, mntr, ruok, conf",
        "updateStrategy": {"type": "OnDelete", "rollingUpdate": null},
    });
    ensemble.upgrade_release(4, &values).ok();
    roll(&[]);
    if ensemble.leader().pod == "zk-3" {
        roll(&["--only", "zk-3"]);
    }
    let servers = format!("ZOO_SERVERS={}", ensemble.zoo_servers(3));
    ensemble.namespace.kubectl(&["set", "env", "statefulset/zk", &servers]).ok();
    roll(&["--only", "zk-0,zk-1,zk-2"]);
    ensemble.upgrade_release(3, &values).ok();
    await_list(&ensemble, &resource, 3);
    load.assert_nothing_lost();
}
