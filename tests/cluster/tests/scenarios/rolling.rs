//! Everyday changes, in which the autopilot has little or nothing to do.

use serde_json::{Value, json};
use zk_cluster::{Ensemble, Grant, Install, Load, Resource, Workload, eventually, items};

fn entrust_with_every_right(ensemble: &Ensemble) -> Resource {
    Grant::Evictions.give(&ensemble.namespace);
    Grant::Volumes.give(&ensemble.namespace);
    ensemble.entrust(json!({"mode": "Repair", "repairs": {"restart": true}}))
}

/// A rollout begins with the last pod.
pub fn await_replacements(ensemble: &Ensemble, before: &[Value]) {
    for member in ensemble.members().iter().rev() {
        eventually(&format!("{} to be replaced", member.pod), || !before.contains(&member.uid()) && member.is_ready());
    }
}

/// The version that every member runs, once that is another than `former`.
pub fn await_version(resource: &Resource, former: &Value) -> Value {
    let status = resource.until("every member to run one version", |status| {
        let version = &status["members"][0]["version"];
        version.is_string() && version != former && items(&status["members"]).iter().all(|it| it["version"] == *version)
    });
    status["members"][0]["version"].clone()
}

fn roll(ensemble: &Ensemble, begin: fn(&Ensemble)) {
    let before = ensemble.uids();
    begin(ensemble);
    await_replacements(ensemble, &before);
    ensemble.await_size(3);
}

#[test]
fn a_plain_ensemble_is_upgraded_restarted_and_scaled_up_with_only_the_new_members_added() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("rolling-plain", Workload::plain(3).old());
    // Its pods are Ready before they serve, so without this a rollout would stop two at once.
    ensemble.namespace.patch("statefulset/zk", &json!({"spec": {"minReadySeconds": 4}})).ok();
    let resource = entrust_with_every_right(&ensemble);
    let load = Load::start(&ensemble);
    let old = await_version(&resource, &Value::Null);

    roll(&ensemble, Ensemble::upgrade);
    await_version(&resource, &old);
    roll(&ensemble, Ensemble::restart);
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

    roll(&ensemble, Ensemble::restart);
    ensemble.resize(4).ok();
    ensemble.await_size(4);

    resource.await_healthy(4).assert_no_step();
    load.assert_nothing_lost();
}
