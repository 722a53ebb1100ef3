//! StatefulSets that are laid out otherwise, or belong to a deployer that does not reconfigure.

use serde_json::json;
use zk_cluster::{Ensemble, Install, Workload, eventually};

#[test]
fn ordinals_ids_a_named_port_and_observers_are_followed() {
    let _install = Install::shared();
    let workload = Workload::plain(3).first_ordinal(4).env("ID_OFFSET", "100").other_port("plaintext");
    let ensemble = Ensemble::start("sources", workload);
    let source = json!({"clientPort": "plaintext", "idOffset": 100, "observersFrom": 7});
    let resource = ensemble.entrust(json!({"mode": "Repair", "statefulSet": source}));
    let status = resource.await_healthy(3);
    assert_eq!((&status.member("zk-4")["id"], &status["minQuorumReplicas"]), (&json!(104), &json!(2)));

    ensemble.resize(4).ok();
    let pods = |ordinals: &[u32]| ordinals.iter().map(|ordinal| format!("zk-{ordinal}")).collect();
    eventually("zk-7 to join as an observer", || ensemble.member(7).config() == Ok((pods(&[4, 5, 6]), pods(&[7]))));
    assert_eq!(resource.await_healthy(3).steps(), ["add zk-7"]);

    ensemble.namespace.autopilot(&["scale", "orders", "--to", "3"]).ok();
    ensemble.await_size(3);
    assert_eq!(resource.await_healthy(3).steps(), ["add zk-7", "remove zk-7"]);
}

#[test]
fn members_are_probed_by_name_if_the_resource_asks() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("by-name", Workload::plain(3).ephemeral());
    let resource = ensemble.entrust(json!({"probeBy": "DNS"}));

    ensemble.namespace.kubectl(&["delete", "service/zk-headless"]).ok();
    resource.until("the quorum to be unknown without names", |status| status["quorum"] == "unknown");
    resource.change(json!({"probeBy": null}));
    resource.await_healthy(3);
}

#[test]
fn a_stackable_ensemble_is_observed_with_the_reason_why_it_is_not_repaired() {
    let _install = Install::shared();
    let workload = Workload::plain(3)
        .label("stackable.tech/vendor", "Stackable")
        .label("app.kubernetes.io/managed-by", "zookeeper.stackable.tech_zookeepercluster");
    let ensemble = Ensemble::start("stackable", workload.env("RECONFIG", "false").env("WHITELIST", "srvr"));
    let resource = ensemble.declare(json!({"mode": "Repair"}));

    let status = resource.until("three healthy voters", |status| status["healthyVoters"] == 3);
    let repairable = status.condition("Repairable");
    assert_eq!((&status["quorum"], &repairable["status"]), (&json!("held"), &json!("False")));
    assert!(repairable["message"].to_string().contains("Stackable"), "{repairable:#}");
    status.assert_no_step();
    eventually("the guard to be in force", || ensemble.try_resize(1).stderr.contains("cannot reconfigure"));
}
