//! A fleet on a real API server: StatefulSets as a chart makes them, with their pods, claims and resources.

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use zk_lab::Subnet;
use zk_lab::install::{Install, NAMESPACE};

use crate::replay::{Recording, Replay};

/// Whatever listens at the pods' addresses, until it is dropped.
pub struct Members {
    _replays: Vec<Replay>,
    _frozen: Vec<(Vec<TcpListener>, Subnet)>,
}

/// Ensembles of three, all in one namespace. Those that `is_frozen` picks never answer, as after a SIGSTOP.
pub async fn create_fleet(
    install: &Install,
    recording: &Recording,
    size: usize,
    is_frozen: fn(usize) -> bool,
) -> Members {
    let (mut replays, mut frozen, mut sets) = (Vec::new(), Vec::new(), Vec::new());
    for index in 0..size {
        let name = format!("zk{index}");
        let ips = |subnet: &Subnet| Vec::from_iter((1..=3).map(|id| subnet.ip(id).to_string()));
        if is_frozen(index) {
            let (subnet, mut listeners) = (Subnet::claim(), Vec::new());
            for id in 1..=3 {
                listeners.push(TcpListener::bind((subnet.ip(id), 2181)).await.expect("cannot listen on loopback"));
            }
            sets.push((name, ips(&subnet)));
            frozen.push((listeners, subnet));
        } else {
            let replay = recording.replay(None, |conf| conf.replace("zk-", &format!("{name}-"))).await;
            sets.push((name, ips(&replay.subnet)));
            replays.push(replay);
        }
    }
    let create = async |(name, ips): &(String, Vec<String>)| {
        create_workload(install, name, ips).await;
        create_resource(install, name, json!({"statefulSet": {"name": name}})).await;
    };
    stream::iter(&sets).for_each_concurrent(8, create).await;
    Members { _replays: replays, _frozen: frozen }
}

pub async fn create_resource(install: &Install, name: &str, spec: Value) {
    let resource = json!({"kind": "ZookeeperEnsemble", "metadata": {"name": name}, "spec": spec});
    create(install, "zk-autopilot.dev/v1alpha1", "zookeeperensembles", resource).await;
}

/// With a running pod at each address.
pub async fn create_workload(install: &Install, name: &str, ips: &[String]) {
    let labels = json!({
        "app.kubernetes.io/name": "zookeeper",
        "app.kubernetes.io/instance": name,
        "app.kubernetes.io/managed-by": "Helm",
        "app.kubernetes.io/version": "3.9",
        "helm.sh/chart": "zookeeper-1.0.0",
    });
    let env = Vec::from_iter((0..20).map(|index| json!({"name": format!("ZOO_SETTING_{index}"), "value": "value"})));
    let containers = json!([{
        "name": "zookeeper",
        "image": "zookeeper",
        "env": env,
        "ports": [{"name": "client", "containerPort": 2181}, {"name": "election", "containerPort": 3888}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }]);
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "8Gi"}}});
    let spec = json!({
        "replicas": ips.len(),
        "serviceName": format!("{name}-headless"),
        "selector": {"matchLabels": {"app.kubernetes.io/instance": name}},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
    });
    let set = json!({"kind": "StatefulSet", "metadata": {"name": name, "labels": labels}, "spec": spec});
    create(install, "apps/v1", "statefulsets", set).await;
    install
        .patch_status(
            format!("/apis/apps/v1/namespaces/{NAMESPACE}/statefulsets/{name}"),
            json!({"observedGeneration": 1}),
        )
        .await;

    for (ordinal, ip) in ips.iter().enumerate() {
        let (pod, mut labels) = (format!("{name}-{ordinal}"), labels.clone());
        let metadata = json!({"name": format!("data-{pod}"), "labels": labels});
        let object = json!({"kind": "PersistentVolumeClaim", "metadata": metadata, "spec": claim});
        create(install, "v1", "persistentvolumeclaims", object).await;

        labels["statefulset.kubernetes.io/pod-name"] = pod.clone().into();
        let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": format!("data-{pod}")}}]);
        let spec = json!({"containers": containers, "volumes": volumes});
        create(
            install,
            "v1",
            "pods",
            json!({"kind": "Pod", "metadata": {"name": pod, "labels": labels}, "spec": spec}),
        )
        .await;
        let status = json!({"phase": "Running", "podIP": ip, "conditions": [{"type": "Ready", "status": "True"}]});
        install.patch_status(format!("/api/v1/namespaces/{NAMESPACE}/pods/{pod}"), status).await;
    }
}

pub async fn create(install: &Install, version: &str, plural: &str, mut object: Value) {
    object["apiVersion"] = version.into();
    let path = format!("/{}/{version}/namespaces/{NAMESPACE}/{plural}", if version == "v1" { "api" } else { "apis" });
    install.post(path, &object.to_string()).await.unwrap_or_else(|error| panic!("cannot create {object}: {error}"));
}
