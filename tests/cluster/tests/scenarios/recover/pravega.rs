//! The dead ends under pravega's operator.

use serde_json::json;
use zk_cluster::{Ensemble, Install, Load, Resource, Until, Workload, eventually};

use super::{arguments, recover, written};
use crate::pravega::set_dynamic_file;

fn await_advice(resource: &Resource) {
    resource.until("the advice to recover", |status| {
        status["recovery"].to_string().contains("zk-autopilot recover orders")
    });
}

fn scale_down_past_the_quorum(ensemble: &Ensemble) -> Load<'_> {
    let load = Load::through(ensemble, &["zk-0.zk-headless", "zk-1.zk-headless", "zk-2.zk-headless"]);
    ensemble.scale_down_past_the_quorum();
    ensemble.member(0).await_stranded();
    load
}

#[test]
fn after_a_scale_down_that_deleted_the_volumes_a_quorum_is_forced_and_the_operator_resizes_again() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recover-deleted", Workload::pravega(3, "Delete"));
    let resource = ensemble.entrust(json!({"mode": "Observe"}));
    let load = scale_down_past_the_quorum(&ensemble);
    eventually("the claims to go", || ensemble.member(1).claim().is_null() && ensemble.member(2).claim().is_null());
    ensemble.resize(3).ok();
    await_advice(&resource);

    recover(&ensemble, &[], "force");
    ensemble.await_size(3);
    load.assert_nothing_lost();
}

#[test]
fn after_a_scale_down_that_retained_the_volumes_their_voters_are_started() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recover-retained", Workload::pravega(3, "Retain"));
    let resource = ensemble.entrust(json!({"mode": "Observe"}));
    let load = scale_down_past_the_quorum(&ensemble);

    recover(&ensemble, &[], "start");
    ensemble.await_size(3);
    load.assert_nothing_lost();
    assert_eq!(ensemble.member(0).ask("get", &["/zookeeper-operator/zk"]).as_deref(), Ok("CLUSTER_SIZE=3\n"));
    resource.await_healthy(3);
}

#[test]
fn three_one_three_on_old_volumes_ends_with_three_voters_and_the_first_pod_untouched() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recover-313", Workload::pravega(3, "Retain"));
    let resource = ensemble.entrust(json!({"mode": "Repair"}));
    let load = Load::start(&ensemble);
    ensemble.namespace.autopilot(&["scale", "orders", "--to", "1"]).ok();
    ensemble.await_size(1);
    let first = ensemble.member(0).uid();
    ensemble.resize(3).ok();
    eventually("the second pod to exit", || {
        ensemble.member(1).object()["status"]["containerStatuses"][0]["restartCount"].as_u64() > Some(0)
    });
    resource.change(json!({"policy": {"deadAfter": "10s"}}));
    await_advice(&resource);

    recover(&ensemble, &[], "join");
    ensemble.await_size(3);
    load.assert_nothing_lost();
    assert_eq!(ensemble.member(0).uid(), first);
}

/// The start script of an empty member waits for a quorum.
#[test]
fn two_emptied_volumes_are_refilled_from_the_last_pod() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recover-emptied", Workload::pravega(3, "Retain"));
    let resource = ensemble.entrust(json!({"mode": "Observe"}));
    let written = written(&ensemble);
    ensemble.member(2).strand(Until::NewPod);
    ensemble.member(2).await_stranded();
    for member in [0, 1].map(|ordinal| ensemble.member(ordinal)) {
        member.exec(&["sh", "-c", "rm -rf /data/*"]).ok();
        member.crash();
    }

    recover(&ensemble, &[], "refill");
    ensemble.await_size(3);
    Load::assert_held(&ensemble.members(), &written);
    resource.await_healthy(3);
}

#[test]
fn a_person_chooses_the_side_when_the_first_pod_has_founded_an_ensemble_of_its_own() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recover-split", Workload::pravega(3, "Retain"));
    let resource = ensemble.entrust(json!({"mode": "Observe"}));
    let written = written(&ensemble);
    set_dynamic_file(&ensemble, 0, &["participant"]);
    ensemble.member(0).exec(&["rm", "-r", "/data/version-2"]).ok();
    ensemble.member(0).crash();
    resource.await_finding("split_brain");
    await_advice(&resource);
    assert!(ensemble.namespace.autopilot(&arguments(&[], &[])).refused().contains("--keep zk-0"));

    recover(&ensemble, &["--keep", "zk-1"], "join");
    ensemble.await_size(3);
    Load::assert_held(&ensemble.members(), &written);
}
