//! The failure to end: three pods, two are deleted, and replicas is set to 1 at once.

use serde_json::json;
use zk_cluster::{Ensemble, Grant, Install, Load, Workload, eventually};

fn is_refused_and_scale_does_it_safely(ensemble: &Ensemble) {
    let resource = ensemble.entrust(json!({"mode": "Repair"}));
    let load = Load::start(ensemble);
    resource.until("two replicas to be the least", |status| status["minQuorumReplicas"] == 2);
    eventually("the guard to be in force", || !ensemble.try_resize(1).success);
    ensemble.try_resize(2).ok();

    let before = ensemble.uids();
    ensemble.namespace.kubectl(&["delete", "pod", "zk-1", "zk-2", "--wait=false"]).ok();
    let refusal = ensemble.resize(1).refused();
    let advice = ["zk-autopilot scale orders", "Restore it first"];
    assert!(refusal.contains("for a quorum, not 1") && advice.iter().any(|it| refusal.contains(it)), "{refusal}");

    ensemble.await_size(3);
    assert!(ensemble.uids().iter().zip(&before).skip(1).all(|(now, before)| now != before));
    resource.await_healthy(3).assert_no_step();

    let progress = ensemble.namespace.autopilot(&["scale", "orders", "--to", "1"]).ok();
    assert!(progress.contains("zk-1") && progress.contains("zk-2"), "{progress}");
    assert_eq!(ensemble.member(0).config(), Ok((vec!["zk-0".to_owned()], vec![])), "{progress}");
    ensemble.await_size(1);
    load.assert_nothing_lost();
    assert_eq!(resource.await_healthy(1)["minQuorumReplicas"], 1);
}

#[test]
fn a_plain_stateful_set_cannot_be_scaled_out_of_its_quorum() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("guard-plain", Workload::plain(3));
    is_refused_and_scale_does_it_safely(&ensemble);

    ensemble.resize(0).ok();
}

#[test]
fn a_zookeeper_cluster_cannot_be_scaled_out_of_its_quorum() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("guard-pravega", Workload::pravega(3, "Delete"));
    Grant::Evictions.give(&ensemble.namespace);
    is_refused_and_scale_does_it_safely(&ensemble);
}
