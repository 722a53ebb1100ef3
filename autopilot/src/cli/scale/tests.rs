//! The moves that a healthy scale-down and scale-up do not come to.

use serde_json::{Value, from_value, json};

use super::next_move::{ClusterState, Goal, Move, next_move};
use crate::layers::crd::EnsembleStatus;
use crate::layers::k8s::workload::{ClusterFacts, PodFacts, SetFacts, Workload};
use crate::layers::model::Pod;

/// Three replicas of `zk`, with these fields of the status.
fn cluster_state(retire: &[&str], fields: Value) -> ClusterState {
    let set = json!({"metadata": {"name": "zk"}, "spec": {"replicas": 3, "selector": {}, "template": {}}});
    let mut status = json!(EnsembleStatus::default());
    status.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let resource = json!({
        "apiVersion": "zk-autopilot.dev/v1alpha1", "kind": "ZookeeperEnsemble", "metadata": {"name": "orders"},
        "spec": {"statefulSet": {"name": "zk"}, "mode": "Repair", "retire": retire}, "status": status,
    });
    let workload =
        Workload { set: SetFacts::of(&from_value(set).unwrap()), pods: Default::default(), claims: Default::default() };
    ClusterState { resource: from_value(resource).unwrap(), workload, cluster: None }
}

/// A ZookeeperCluster on the operator's defaults.
fn pravega(conditions: Value) -> Option<ClusterFacts> {
    Some(ClusterFacts::of(&from_value(json!({"metadata": {}, "status": {"conditions": conditions}})).unwrap()))
}

fn waiting(reason: &str, message: &str) -> Value {
    json!({"waiting": {"reason": reason, "message": message}})
}

fn to(to: u32) -> Goal {
    Goal { from: 3, to, keeps_volumes: false }
}

#[track_caller]
fn assert_refused(next: Move, cause: &str) {
    assert!(matches!(&next, Move::Refuse(why) if why.contains(cause)), "{next:?}");
}

#[test]
fn no_pod_is_retired_while_the_quorum_may_be_an_impostors() {
    assert_eq!(next_move(&cluster_state(&[], json!({})), to(1)), Move::Retire(vec!["zk-1".into(), "zk-2".into()]));
    for reason in ["no_majority", "history_changed", "second_ensemble"] {
        assert_refused(next_move(&cluster_state(&[], waiting(reason, "Why.")), to(1)), "may hold the real data. Why.");
    }
}

#[test]
fn a_drained_member_is_not_stopped_while_it_syncs_again() {
    for (state, role, expected) in [
        ("deposed", Some("leader"), Move::AwaitSync(vec!["zk-2".into()])),
        ("not serving", None, Move::AwaitSync(vec!["zk-2".into()])),
        ("serving", Some("observer"), Move::Resize),
        ("down", None, Move::Resize),
    ] {
        let member = json!({"address": "zk-2.zk:2181", "state": state, "role": role, "voting": false, "wanted": false});
        let drained = cluster_state(&["zk-2"], json!({"members": [member], "minQuorumReplicas": 2}));
        assert_eq!(next_move(&drained, to(2)), expected);
    }
}

#[test]
fn it_goes_back_on_its_own_retirements_and_on_no_others() {
    let interrupted = cluster_state(&["zk-1", "zk-2"], json!({}));
    assert_eq!(next_move(&interrupted, to(3)), Move::Retire(Vec::new()));
    assert_eq!(next_move(&interrupted, to(2)), Move::Retire(vec!["zk-2".into()]));
    for (retired, size) in [("zk-1", 2), ("zk-1", 3), ("zk-2", 4)] {
        assert_refused(next_move(&cluster_state(&[retired], json!({})), to(size)), retired);
    }
    assert_eq!(
        next_move(&cluster_state(&["zk-1"], json!({"spentRetirements": ["zk-1"]})), to(4)),
        Move::Retire(Vec::new())
    );
}

#[test]
fn a_leader_that_is_unreadable_is_waited_for_and_disabled_reconfig_is_not() {
    let unrepairable = |reason| {
        let time = "2025-01-01T00:00:00Z";
        let condition = json!({"type": "Repairable", "status": "False", "reason": reason, "message": "", "lastTransitionTime": time});
        next_move(&cluster_state(&["zk-2"], json!({"conditions": [condition]})), to(2))
    };
    assert!(matches!(unrepairable("LeaderUnreadable"), Move::Wait(_)));
    assert_refused(unrepairable("ReconfigDisabled"), "cannot change this ensemble");
}

#[test]
fn a_scale_needs_reconfigs_and_no_other_repair() {
    let next = |repairable, reconfigurable| {
        let condition = |(type_, status)| {
            let time = "2025-01-01T00:00:00Z";
            json!({"type": type_, "status": status, "reason": "Why", "message": "", "lastTransitionTime": time})
        };
        let conditions = [("Repairable", repairable), ("Reconfigurable", reconfigurable)].map(condition);
        next_move(&cluster_state(&[], json!({"conditions": conditions})), to(2))
    };
    assert_eq!(next("False", "True"), Move::Retire(vec!["zk-2".into()]));
    assert_refused(next("True", "False"), "cannot change this ensemble");
}

#[test]
fn a_scale_up_onto_an_unfit_volume_needs_the_flag() {
    let mut state =
        cluster_state(&[], json!({"unfitVolumes": [{"ordinal": 3, "claim": "data-zk-3", "message": "Delete it."}]}));
    state.cluster = pravega(json!([]));
    assert_refused(next_move(&state, to(4)), "Delete it.");
    assert_eq!(next_move(&state, Goal { keeps_volumes: true, ..to(4) }), Move::Resize);
}

#[test]
fn no_pod_is_retired_while_pravegas_operator_would_not_resize() {
    let next = |retire: &[&str], error: &str, size| {
        let cluster = pravega(json!([{"type": "Error", "status": error, "reason": "UpgradeFailed"}]));
        next_move(&ClusterState { cluster, ..cluster_state(retire, json!({})) }, to(size))
    };
    assert_eq!(next(&[], "False", 2), Move::Retire(vec!["zk-2".into()]));
    assert_refused(next(&[], "True", 2), "UpgradeFailed");
    assert_refused(next(&[], "True", 4), "UpgradeFailed");
    assert_eq!(next(&["zk-2"], "True", 3), Move::Retire(Vec::new()), "the way back stays open");
}

#[test]
fn it_deletes_only_a_drained_pod_that_the_controller_may_not_evict() {
    let lingering = |mut status: Value, voters: &[&str], ready| {
        status["voterPods"] = json!(voters);
        let mut state = cluster_state(&[], status);
        let pod = Pod { name: "zk-4".into(), ordinal: 4, uid: "uid".into(), ready, ..Pod::default() };
        state.workload.pods.insert(4, PodFacts { pod, ..PodFacts::default() });
        next_move(&state, to(3)) == Move::Dismiss("zk-4".into(), "uid".into())
    };
    let refused_for = |step: &str, pod: &str| {
        let mut status = waiting("forbidden", "");
        status["nextStep"] = json!({"step": step, "member": format!("{pod}.zk:2181"), "message": ""});
        status
    };
    let refused = || refused_for("dismiss", "zk-4");
    assert!(
        !lingering(refused_for("restart", "zk-4"), &[], false)
            && !lingering(refused_for("dismiss", "zk-1"), &[], false)
    );
    assert!(lingering(refused(), &[], false));
    assert!(!lingering(refused(), &["zk-4"], false));
    assert!(!lingering(refused(), &[], true));
    assert!(!lingering(waiting("cooldown", ""), &[], false));
}
