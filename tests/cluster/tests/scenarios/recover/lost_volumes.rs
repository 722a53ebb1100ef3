//! A majority of the volumes, or of the pods, is gone.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zk_cluster::{Ensemble, Install, Load, Workload, eventually, items, kubectl};

use super::{arguments, assert_nothing_is_left, propose, recover, written};
use crate::bitnami::await_healthy;

fn lose_volumes(ensemble: &Ensemble, lost: [u32; 2], replicas: u32) {
    ensemble.resize(0).ok();
    eventually("the pods to go", || (0..3).all(|ordinal| ensemble.member(ordinal).uid().is_null()));
    let [a, b] = lost.map(|ordinal| ensemble.member(ordinal).claim_name());
    ensemble.namespace.kubectl(&["delete", "persistentvolumeclaim", &a, &b]).ok();
    ensemble.resize(replicas).ok();
}

#[test]
fn bitnamis_empty_majority_gives_way_to_a_retained_volume_for_a_person_with_only_the_role() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recover-bitnami", Workload::bitnami());
    let resource = ensemble.declare(json!({"mode": "Observe"}));
    await_healthy(&resource);
    let written = written(&ensemble);
    lose_volumes(&ensemble, [0, 1], 2);
    eventually("the empty members to serve", || ensemble.member(0).ask("put", &["/since", "x"]).is_ok());

    let mut config: Value =
        serde_json::from_str(&kubectl(&["config", "view", "--flatten", "--minify", "-o=json"]).ok()).unwrap();
    config["users"][0]["user"]["as"] = json!("on-call");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, config.to_string()).unwrap();
    let flags = ["--kubeconfig", file.path().to_str().unwrap(), "--image", "localhost/zk-autopilot:test"];
    let bind = |role| ["create", "rolebinding", role, "--clusterrole", role, "--user", "on-call"];
    ensemble.namespace.kubectl(&bind("zk-autopilot-read")).ok();
    let refusal = ensemble.namespace.autopilot(&arguments(&flags, &[])).refused();
    assert!(refusal.contains("create pods/exec") && refusal.contains("zk-autopilot-recover"), "{refusal}");
    ensemble.namespace.kubectl(&["delete", "rolebinding", "zk-autopilot-read"]).ok();
    ensemble.namespace.kubectl(&bind("zk-autopilot-recover")).ok();

    recover(&ensemble, &flags, "refill");
    Load::assert_held(&ensemble.members(), &written);
    assert!(ensemble.member(0).ask("get", &["/since"]).is_err());
    await_healthy(&resource);
}

/// The survivor is not Ready without a quorum, so the StatefulSet makes no other pod.
#[test]
fn an_ordered_set_is_refilled_although_the_command_is_killed_and_pods_are_deleted_at_each_step() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recover-ordered", Workload::plain(3).ordered());
    let resource = ensemble.entrust(json!({"mode": "Repair"}));
    let written = written(&ensemble);
    ensemble.member(0).exec(&["touch", "/data/strict"]).ok();
    lose_volumes(&ensemble, [1, 2], 3);
    ensemble.member(0).await_answer();

    let (id, mut seen) = (propose(&ensemble, &[], "refill"), BTreeSet::new());
    let is_new_step = |seen: &mut BTreeSet<String>, line: &str| line.starts_with('[') && seen.insert(line.to_owned());
    loop {
        let before = seen.len();
        let output =
            ensemble.namespace.autopilot_until(&arguments(&[], &["--approve", &id]), |it| is_new_step(&mut seen, it));
        if seen.len() == before {
            println!("{}", output.ok());
            break;
        }
        ensemble.namespace.kubectl(&["delete", "pod", &format!("zk-{}", seen.len() % 3), "--ignore-not-found"]).ok();
    }
    assert!(seen.len() >= 10, "{seen:?}");
    assert_nothing_is_left(&ensemble);
    ensemble.await_size(3);
    Load::assert_held(&ensemble.members(), &written);
    assert!(resource.await_healthy(3).steps().contains(&"recover zk-0".to_owned()));
    assert!((0..3).all(|ordinal| items(&ensemble.member(ordinal).object()["metadata"]["ownerReferences"]).len() == 1));
}

#[test]
fn a_quorum_is_forced_without_pods_that_are_gone() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("recover-gone", Workload::plain(3));
    let _resource = ensemble.entrust(json!({"mode": "Observe"}));
    let written = written(&ensemble);
    for pod in ["pod/zk-0", "pod/zk-2"] {
        ensemble.namespace.kubectl(&["set", "image", pod, "zookeeper=localhost/none:none"]).ok();
    }
    ensemble.member(1).await_stranded();

    recover(&ensemble, &["--gone", "zk-0,zk-2"], "force");
    assert_eq!(ensemble.member(1).config().unwrap().0, ["zk-1"]);
    Load::assert_held(&[ensemble.member(1)], &written);
}
