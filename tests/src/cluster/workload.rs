//! Stand-ins for a workload. No controller manager or kubelet runs, so a test does their work by hand.

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Namespace, Pod};
use k8s_openapi::serde::de::DeserializeOwned;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use kube::{Api, Resource};
use serde_json::{Value, json};

use super::{Cluster, must};

impl Cluster {
    pub async fn create_namespace(&self, name: &str) {
        let namespace: Namespace = object(json!({"metadata": {"name": name}}));
        let namespaces = Api::all(self.client());
        must(&format!("create namespace {name}"), namespaces.create(&PostParams::default(), &namespace)).await;
    }

    /// Its service is `NAME-headless`, its pods are labelled `app=NAME`, and their port `client` is 2181.
    pub async fn create_stateful_set(&self, namespace: &str, name: &str, replicas: u32) {
        let set: StatefulSet = object(json!({
            "metadata": {"name": name},
            "spec": {
                "replicas": replicas,
                "serviceName": format!("{name}-headless"),
                "selector": {"matchLabels": {"app": name}},
                "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers()}},
            },
        }));
        let sets = self.stateful_sets(namespace);
        must(&format!("create StatefulSet {name}"), sets.create(&PostParams::default(), &set)).await;
    }

    /// Changes the number only: no pod comes or goes.
    pub async fn scale(&self, namespace: &str, name: &str, replicas: u32) {
        let (sets, patch) = (self.stateful_sets(namespace), Patch::Merge(json!({"spec": {"replicas": replicas}})));
        must(&format!("scale StatefulSet {name}"), sets.patch_scale(name, &PatchParams::default(), &patch)).await;
    }

    /// Creates the pod as the StatefulSet's controller would, and reports it running and ready at `ip`.
    pub async fn create_pod(&self, namespace: &str, stateful_set: &str, ordinal: u32, ip: impl ToString) {
        let (name, ip) = (format!("{stateful_set}-{ordinal}"), ip.to_string());
        let set =
            must(&format!("get StatefulSet {stateful_set}"), self.stateful_sets(namespace).get(stateful_set)).await;
        let spec = set.spec.as_ref().expect("a stored StatefulSet has a spec");
        let mut pod: Pod = object(json!({"metadata": spec.template.metadata, "spec": spec.template.spec}));
        pod.metadata.name = Some(name.clone());
        pod.metadata.owner_references = Some(set.controller_owner_ref(&()).into_iter().collect());
        pod.metadata.labels.get_or_insert_default().extend([
            ("statefulset.kubernetes.io/pod-name".to_owned(), name.clone()),
            ("apps.kubernetes.io/pod-index".to_owned(), ordinal.to_string()),
        ]);
        let pod_spec = pod.spec.get_or_insert_default();
        pod_spec.hostname = Some(name.clone());
        pod_spec.subdomain = spec.service_name.clone();
        let pods = self.pods(namespace);
        must(&format!("create pod {name}"), pods.create(&PostParams::default(), &pod)).await;

        let status = Patch::Merge(json!({"status": {
            "phase": "Running",
            "podIP": ip,
            "podIPs": [{"ip": ip}],
            "conditions": [{"type": "Ready", "status": "True"}],
        }}));
        must(&format!("start pod {name}"), pods.patch_status(&name, &PatchParams::default(), &status)).await;
    }

    /// The pod is gone when this returns.
    pub async fn delete_pod(&self, namespace: &str, stateful_set: &str, ordinal: u32) {
        let (pods, name) = (self.pods(namespace), format!("{stateful_set}-{ordinal}"));
        must(&format!("delete pod {name}"), pods.delete(&name, &DeleteParams::default().grace_period(0))).await;
    }

    fn stateful_sets(&self, namespace: &str) -> Api<StatefulSet> {
        Api::namespaced(self.client(), namespace)
    }

    fn pods(&self, namespace: &str) -> Api<Pod> {
        Api::namespaced(self.client(), namespace)
    }
}

fn containers() -> Value {
    json!([{"name": "zookeeper", "image": "zookeeper", "ports": [{"name": "client", "containerPort": 2181}]}])
}

fn object<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("the lab's own objects are well formed")
}
