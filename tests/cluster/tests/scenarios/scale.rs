//! From five members to three and back, under load.

use serde_json::json;
use zk_cluster::{Ensemble, Grant, Install, Load, Workload, eventually, items};

#[test]
fn a_plain_ensemble_shrinks_by_a_retirement_and_grows_again_on_its_retained_volumes() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("scale-plain", Workload::plain(5));
    let resource = ensemble.entrust(json!({"mode": "Repair"}));
    let load = Load::start(&ensemble);
    let volumes = ensemble.volumes();

    resource.change(json!({"retire": ["zk-3", "4"]}));
    resource.until("both to be drained", |status| status["voters"] == 3 && status["minQuorumReplicas"] == 2);
    resource.until("both to have synced again", |status| {
        ["zk-3", "zk-4"].iter().all(|pod| status.member(pod)["role"] == "observer")
    });
    ensemble.resize(3).ok();
    ensemble.await_size(3);
    load.assert_nothing_lost();
    resource.until("both retirements to be spent", |status| items(&status["spentRetirements"]).len() == 2);

    // The retirements are forgotten in the spec.
    ensemble.resize(5).ok();
    ensemble.await_size(5);
    let mut steps = resource.await_healthy(5).steps();
    load.assert_nothing_lost();
    assert_eq!(ensemble.volumes(), volumes);
    assert_eq!(resource.object()["spec"]["retire"], json!(["zk-3", "4"]));
    steps.sort();
    assert_eq!(
        steps,
        [
            "add zk-3",
            "add zk-4",
            "drain zk-3",
            "drain zk-4",
            "promote zk-3",
            "promote zk-4",
            "remove zk-3",
            "remove zk-4"
        ]
    );
}

#[test]
fn a_pravega_ensemble_shrinks_without_stalling_and_grows_again_on_new_volumes() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("scale-pravega", Workload::pravega(5, "Retain"));
    let resource = ensemble.entrust(json!({"mode": "Repair"}));
    let load = Load::start(&ensemble);
    let volumes = ensemble.volumes();

    // A drained member fails its readiness probe, and OrderedReady deletes no pod while a lower one is unready.
    resource.change(json!({"retire": ["zk-3", "zk-4"]}));
    resource.until("both to be drained", |status| status["voters"] == 3);
    eventually("both to be unready", || !ensemble.member(3).is_ready() && !ensemble.member(4).is_ready());
    let resized = ensemble.resize(3);
    assert!(resized.success && resized.stderr.contains("cannot start again on its volume"), "{resized:?}");
    resource.await_reason("forbidden");
    assert!(!ensemble.member(4).uid().is_null(), "the scale-down should have stalled");
    Grant::Evictions.give(&ensemble.namespace);
    ensemble.await_size(3);
    load.assert_nothing_lost();

    let status = resource.until("two unfit volumes", |status| items(&status["unfitVolumes"]).len() == 2);
    assert!(status.steps().iter().any(|step| step.starts_with("dismiss")), "{:?}", status.steps());
    assert!(status.finding("unfit_volume").is_some(), "{:#}", status["findings"]);
    eventually("a scale-up to be warned of them", || ensemble.try_resize(5).stderr.contains("data-zk-3 data-zk-4"));

    ensemble.namespace.kubectl(&["delete", "persistentvolumeclaims", "data-zk-3", "data-zk-4"]).ok();
    resource.until("the warning to end", |status| status["unfitVolumes"].is_null());
    ensemble.namespace.autopilot(&["scale", "orders", "--to", "5"]).ok();
    ensemble.await_size(5);
    resource.await_healthy(5);
    load.assert_nothing_lost();
    assert!(items(&resource.object()["spec"]["retire"]).is_empty());
    assert!(ensemble.volumes()[3..].iter().all(|volume| !volumes.contains(volume)));
}
