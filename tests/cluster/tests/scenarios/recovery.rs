//! Quorum has already been lost to a scale-down.

use serde_json::json;
use zk_cluster::{Ensemble, Install, Load, Workload, eventually, items};

fn is_restored_by_the_commands_in_the_status(ensemble: &Ensemble, has_settled: impl Fn() -> bool) {
    let resource = ensemble.entrust(json!({"mode": "Observe"}));
    let load = Load::through(ensemble, &["zk-0.zk-headless", "zk-1.zk-headless", "zk-2.zk-headless"]);
    eventually("the guard to warn", || ensemble.try_resize(1).stderr.contains("for a quorum, not 1"));
    ensemble.scale_down_past_the_quorum();

    eventually("the survivor to notice", has_settled);
    // The status follows the pods, but only a change of the spec shows when it has.
    resource.change(json!({"policy": {"cooldown": "2s"}}));
    let status = resource.until("commands", |status| status["quorum"] == "lost" && !status["recovery"].is_null());
    assert_eq!(status["waiting"]["reason"], "quorum_lost");
    println!("{:#}", status["recovery"]);
    for command in items(&status["recovery"]["commands"]) {
        ensemble.namespace.shell(command.as_str().expect("a command is a string")).ok();
    }

    ensemble.await_size(3);
    load.assert_nothing_lost();
    let status = resource.await_healthy(3);
    assert!(status["recovery"].is_null(), "{:#}", status["recovery"]);
    status.assert_no_step();
}

#[test]
fn the_commands_restore_a_plain_stateful_set() {
    let _install = Install::shared();
    is_restored_by_the_commands_in_the_status(&Ensemble::start("recovery-plain", Workload::plain(3)), || true);
}

#[test]
fn the_commands_restore_an_ordered_stateful_set_whose_survivor_is_unready() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recovery-ordered", Workload::plain(3).ordered());
    ensemble.member(0).exec(&["touch", "/data/strict"]).ok();
    is_restored_by_the_commands_in_the_status(&ensemble, || !ensemble.member(0).is_ready());

    assert_eq!(ensemble.stateful_set()["spec"]["podManagementPolicy"], "Parallel");
}

#[test]
fn the_commands_restore_a_zookeeper_cluster() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recovery-pravega", Workload::pravega(3, "Retain"));
    is_restored_by_the_commands_in_the_status(&ensemble, || true);

    assert_eq!(ensemble.zookeeper_cluster()["spec"]["replicas"], 3);
    assert_eq!(ensemble.member(0).ask("get", &["/zookeeper-operator/zk"]).as_deref(), Ok("CLUSTER_SIZE=3\n"));
}
