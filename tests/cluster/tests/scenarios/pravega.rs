//! What is reported about a ZookeeperCluster, and to it.

use serde_json::{Value, json};
use zk_cluster::{Ensemble, Install, Until, Workload, eventually, eventually_ok, items};

fn condition(ensemble: &Ensemble, kind: &str) -> Value {
    let cluster = ensemble.zookeeper_cluster();
    items(&cluster["status"]["conditions"]).iter().find(|it| it["type"] == kind).cloned().unwrap_or_default()
}

fn await_mirrored(ensemble: &Ensemble, status: &str) -> Value {
    eventually_ok(&format!("QuorumHealthy to be {status}"), || {
        let mirrored = condition(ensemble, "QuorumHealthy");
        if mirrored["status"] == status { Ok(mirrored) } else { Err(mirrored.to_string()) }
    })
}

#[test]
fn one_condition_is_mirrored_and_a_stale_cluster_size_is_reported() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("pravega", Workload::pravega(3, "Delete"));

    // As after a resize that wrote the number and then failed. The next preStop of zk-2 would remove it.
    let size = || ensemble.member(0).ask("get", &["/zookeeper-operator/zk"]).expect("a quorum");
    ensemble.member(0).ask("put", &["/zookeeper-operator/zk", "CLUSTER_SIZE=2"]).expect("a quorum");
    let resource = ensemble.declare(json!({"mode": "Repair"}));
    let status = resource.await_finding("stale_cluster_size");
    assert_eq!(size(), "CLUSTER_SIZE=2\n", "that znode is the operator's");
    let advice = status.finding("stale_cluster_size").and_then(|it| it["advice"].as_str()).unwrap_or_default();
    let command = advice.find("kubectl ").map(|start| &advice[start..]).expect("the advice ends in a command");
    ensemble.namespace.shell(command).ok();
    assert_eq!(size(), "CLUSTER_SIZE=3\n");
    resource.until("the finding to end", |status| status.finding("stale_cluster_size").is_none());

    let status = resource.await_healthy(3);
    assert_eq!(status["scaleTarget"], json!({"kind": "ZookeeperCluster", "name": "zk"}));
    let address = format!("zk-1.zk-headless.{}.svc.cluster.local:2181", ensemble.namespace.name);
    assert_eq!(status.member("zk-1")["address"], address);

    let mirrored = await_mirrored(&ensemble, "True");
    for _ in 0..3 {
        let before = condition(&ensemble, "PodsReady");
        eventually("the operator to rewrite its status", || condition(&ensemble, "PodsReady") != before);
        assert_eq!(condition(&ensemble, "QuorumHealthy"), mirrored, "it was written again without a change");
    }

    // Deleted pods can be back within one probe. Stranded ones stay out until the loss has been reported.
    ensemble.member(1).strand(Until::NewPod);
    ensemble.member(2).strand(Until::NewPod);
    await_mirrored(&ensemble, "False");
    ensemble.namespace.kubectl(&["delete", "pod", "zk-1", "zk-2", "--wait=false"]).ok();
    ensemble.await_size(3);
    await_mirrored(&ensemble, "True");
    let cluster = ensemble.zookeeper_cluster();
    let kinds: Vec<_> = items(&cluster["status"]["conditions"]).iter().map(|it| &it["type"]).collect();
    assert_eq!(kinds, ["PodsReady", "Upgrading", "Error", "QuorumHealthy"]);
    assert_eq!(cluster["status"]["metaRootCreated"], true);
    resource.await_healthy(3).assert_no_step();
}
