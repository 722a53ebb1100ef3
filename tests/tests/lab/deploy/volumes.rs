//! The admission policy that narrows the volumes grant.

use serde_json::{Value, json};
use zk_lab::{Cluster, Output, eventually};

use super::kubectl::installed;
use super::{CONTROLLER, kubectl, shipped};

fn create_volume(cluster: &Cluster, name: &str, claim: Value) {
    let volume = json!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name, "labels": {"tier": "fast"}},
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "1Gi"},
            "csi": {"driver": "disks.example.com", "volumeHandle": name},
            "persistentVolumeReclaimPolicy": "Delete",
            "claimRef": claim,
        },
    });
    assert!(cluster.kubectl(["create", "-f-"], Some(&volume.to_string())).success);
}

fn patch_as(cluster: &Cluster, user: &str, volume: &str, patch: &Value) -> Output {
    cluster.kubectl(["patch", "pv", volume, "--as", user, "--type=merge", "-p", &patch.to_string()], None)
}

#[tokio::test]
async fn the_controller_can_only_retain_and_mark_a_volume_of_a_granted_namespace() {
    let cluster = installed().await;
    kubectl(&cluster, &format!("apply -n prod -f {}", shipped("kubernetes/volumes-grant.yaml")));
    create_volume(&cluster, "granted", json!({"namespace": "prod", "name": "data-zk-0"}));
    create_volume(&cluster, "elsewhere", json!({"namespace": "default", "name": "data-zk-0"}));
    create_volume(&cluster, "unbound", Value::Null);
    let set_aside = json!({
        "metadata": {"labels": {"zk-autopilot.dev/set-aside": "1a"}, "annotations": {"zk-autopilot.dev/pod": "zk-0"}},
        "spec": {"persistentVolumeReclaimPolicy": "Retain"},
    });
    let refusal = |volume, patch: &Value| patch_as(&cluster, CONTROLLER, volume, patch).stderr;
    let foreign = async |volume| refusal(volume, &set_aside).contains("with the volumes grant").then_some(());
    eventually("the policy to be in force", async || foreign("elsewhere").await).await;
    assert!(foreign("unbound").await.is_some());

    let output = patch_as(&cluster, CONTROLLER, "granted", &set_aside);
    assert!(output.success, "{output:?}");
    let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": "prod", "uid": "1"});
    for (part, change) in [
        ("spec", json!({"persistentVolumeReclaimPolicy": "Delete"})),
        ("spec", json!({"claimRef": null})),
        ("spec", json!({"claimRef": {"name": "other"}})),
        ("spec", json!({"mountOptions": ["ro"]})),
        ("metadata", json!({"labels": {"tier": "slow"}})),
        ("metadata", json!({"labels": {"tier": null}})),
        ("metadata", json!({"annotations": {"note": "new"}})),
        ("metadata", json!({"finalizers": null})),
        ("metadata", json!({"ownerReferences": [owner]})),
    ] {
        let refusal = refusal("granted", &json!({part: change}));
        assert!(refusal.contains(&format!("nothing in a volume's {part}")), "{change}: {refusal}");
    }
    kubectl(&cluster, "label pv granted elsewhere --overwrite tier=slow");
}
