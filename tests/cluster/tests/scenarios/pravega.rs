//! Beside pravega's operator: what is reported, and the members that its scripts leave without a vote.

use serde_json::{Value, json};
use zk_cluster::{Ensemble, Install, Load, Until, Workload, eventually, eventually_ok, items};

pub fn condition(ensemble: &Ensemble, kind: &str) -> Value {
    let cluster = ensemble.zookeeper_cluster();
    items(&cluster["status"]["conditions"]).iter().find(|it| it["type"] == kind).cloned().unwrap_or_default()
}

fn await_mirrored(ensemble: &Ensemble, status: &str) -> Value {
    eventually_ok(&format!("QuorumHealthy to be {status}"), || {
        let mirrored = condition(ensemble, "QuorumHealthy");
        if mirrored["status"] == status { Ok(mirrored) } else { Err(mirrored.to_string()) }
    })
}

/// For its next start, gives a member an unversioned config with the first pods in these roles.
pub fn set_dynamic_file(ensemble: &Ensemble, ordinal: u32, roles: &[&str]) {
    let domain = format!("zk-headless.{}.svc.cluster.local", ensemble.namespace.name);
    let line = |(at, role)| format!("server.{}=zk-{at}.{domain}:2888:3888:{role};2181", at + 1);
    let lines = Vec::from_iter(roles.iter().enumerate().map(line)).join("\n");
    let script = r#"echo "$0" >/data/zoo.cfg.dynamic
                    sed -i 's|^dynamicConfigFile=.*|dynamicConfigFile=/data/zoo.cfg.dynamic|' /data/conf/zoo.cfg"#;
    ensemble.member(ordinal).exec(&["sh", "-ec", script, &lines]).ok();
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
    let falsify = ["patch", "zookeepercluster/zk", "--subresource=status", "--type=merge", "--patch"];
    ensemble.namespace.kubectl(&[&falsify[..], &[r#"{"status": {"replicas": 9}}"#]].concat()).ok();
    eventually("the operator to rewrite its status", || ensemble.zookeeper_cluster()["status"]["replicas"] == 3);
    assert_eq!(condition(&ensemble, "QuorumHealthy"), mirrored, "it was written again without a change");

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

/// The three files of pravega/zookeeper-operator#66, each as the member wrote it when it first joined.
#[test]
fn members_that_start_on_three_different_configs_all_get_their_votes() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("pravega-files", Workload::pravega(3, "Retain"));
    let resource = ensemble.entrust(json!({"mode": "Observe"}));
    let written = Load::start(&ensemble).stop();
    Load::assert_held(&ensemble.members(), &written);

    // The readiness probe acts on these files, so they are written while no server runs.
    let gate = "while [ -e /tmp/gate ]; do sleep 1; done";
    for member in ensemble.members().iter().rev() {
        member.exec(&["sh", "-ec", r#"touch /tmp/gate; echo "$0" >>/data/conf/java.env"#, gate]).ok();
        member.crash();
    }
    set_dynamic_file(&ensemble, 0, &["participant"]);
    set_dynamic_file(&ensemble, 1, &["participant", "observer"]);
    set_dynamic_file(&ensemble, 2, &["participant", "participant", "observer"]);
    for member in ensemble.members() {
        member.exec(&["rm", "/tmp/gate"]).ok();
    }
    resource.until("a lone voter", |status| status["quorum"] == "held" && status["voters"] == 1);

    resource.change(json!({"mode": "Repair"}));
    ensemble.await_size(3);
    let earlier = resource.await_healthy(3).steps();

    // A probe that read its file before its member had synced has cured that member. If it comes later, or its add is
    // lost, the member follows without a vote and without a name, and no script does anything.
    resource.change(json!({"mode": "Observe"}));
    for id in ["3", "2"] {
        eventually_ok(&format!("server {id} to leave"), || ensemble.member(0).ask("leave", &[id]));
    }
    eventually("both to be unready", || !ensemble.member(1).is_ready() && !ensemble.member(2).is_ready());
    resource.change(json!({"mode": "Repair"}));
    ensemble.await_size(3);
    let steps = resource.await_healthy(3).steps();
    println!("the steps were {earlier:?}, and in the end {steps:?}");
    assert!(["add zk-1", "add zk-2"].iter().all(|add| steps[earlier.len()..].iter().any(|step| step == add)));
    Load::assert_held(&ensemble.members(), &written);
}

/// The first pod's start script takes another way than the others'.
#[test]
fn the_last_pod_and_then_the_first_come_back_from_a_lost_volume() {
    let _install = Install::shared();
    let ensemble = Ensemble::start("pravega-wiped", Workload::pravega(3, "Delete"));
    let resource = ensemble.entrust(json!({"mode": "Repair", "policy": {"stableFor": "10s"}}));
    let load = Load::start(&ensemble);

    for ordinal in [2, 0] {
        ensemble.member(ordinal).wipe();
        ensemble.await_size(3);
        println!("the steps were {:?}", resource.await_healthy(3).steps());
        load.assert_nothing_lost();
    }
}
