//! The disruption guard and `roll`, with real pods behind the real Service.

use serde_json::{Value, json};
use zk_cluster::{Ensemble, Install, Load, Resource, Until, Workload, eventually_ok};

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

fn an_upgrade_waits_for_a_stranded_member_and_a_roll_cures_it_first(ensemble: &Ensemble) -> Resource {
    let (resource, load, pods) = (guard(ensemble), Load::start(ensemble), ensemble.uids());
    let old = await_version(&resource, &Value::Null);
    let sick = ensemble.member(0);
    sick.strand(Until::NewPod);
    sick.await_stranded();

    ensemble.upgrade();
    resource
        .until("the rollout to be held", |status| status.text("/heldRollout/message").contains("zk-0 is not serving"));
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
    an_upgrade_waits_for_a_stranded_member_and_a_roll_cures_it_first(&ensemble);
}

#[test]
fn the_guard_holds_an_upgrade_by_pravegas_operator() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("upgrade-pravega", Workload::pravega(3, "Delete").old());
    an_upgrade_waits_for_a_stranded_member_and_a_roll_cures_it_first(&ensemble);
}

#[test]
fn the_guard_holds_an_upgrade_of_bitnamis_chart_and_a_wiped_pod_comes_back() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("upgrade-bitnami", Workload::bitnami().old());
    let resource = an_upgrade_waits_for_a_stranded_member_and_a_roll_cures_it_first(&ensemble);

    let load = Load::start(&ensemble);
    ensemble.follower().wipe();
    await_calm(&resource, 3);
    load.assert_nothing_lost();
}

#[test]
fn a_static_ensemble_without_conf_is_refused_two_more_pods_and_grows_by_one() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("guard-static", Workload::bitnami());
    let (resource, load) = (guard(&ensemble), Load::start(&ensemble));
    assert!(ensemble.upgrade_release(5).refused().contains("Add one replica at a time"));

    ensemble.upgrade_release(4).ok();
    ensemble.namespace.autopilot(&["roll", "orders", "--wait=4m"]).ok();
    eventually_ok("every member to list four", || {
        let lists_four = |mntr: String| if mntr.contains("zk_quorum_size\t4") { Ok(()) } else { Err(mntr) };
        ensemble.members().iter().try_for_each(|member| member.ask("word", &["mntr"]).and_then(lists_four))
    });
    await_calm(&resource, 4);
    load.assert_nothing_lost();
}
