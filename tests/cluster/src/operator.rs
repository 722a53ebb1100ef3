//! pravega/zookeeper-operator, or a thread that stands in for what it does once a cluster's objects exist.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::api::put;
use crate::workload::IMAGE;
use crate::{Namespace, eventually, eventually_ok, items, kubectl, originals};

pub(crate) const API: &str = "zookeeper.pravega.io/v1beta1";
pub(crate) const OBJECT: &str = "zookeeperclusters/zk";
const PERIOD: Duration = Duration::from_secs(2);

/// Reconciles one ZookeeperCluster until it is dropped.
pub(crate) struct Operator {
    namespace: Namespace,
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Operator {
    pub fn start(namespace: &Namespace, mut spec: Value, tag: &str) -> Self {
        spec["image"]["tag"] = json!(tag);
        let original = originals::pravega_chart();
        // The controller is running by now, and has to notice the new kind by itself.
        let crd = ["apply", "--server-side", "--filename", "tests/cluster/manifests/pravega-crd.yaml"];
        if let Some(chart) = &original {
            originals::complete_pravega_spec(&mut spec);
            eventually_ok("pravega's operator", || originals::install_operator(chart));
        } else {
            eventually_ok("pravega's CRD", || kubectl(&crd).result());
        }
        eventually("pravega's kind to be served", || !namespace.get(API, "zookeeperclusters").is_null());
        namespace
            .apply(&json!({"apiVersion": API, "kind": "ZookeeperCluster", "metadata": {"name": "zk"}, "spec": spec}));
        if original.is_some() {
            return Self { namespace: namespace.clone(), running: None };
        }

        let (stop, stopped) = mpsc::channel();
        let scope = namespace.clone();
        let thread = thread::spawn(move || {
            while stopped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                if let Err(error) = reconcile(&scope) {
                    println!("the operator will try again: {}", error.trim());
                }
            }
        });
        Self { namespace: namespace.clone(), running: Some((stop, thread)) }
    }

    pub fn await_cluster_size(&self) {
        eventually("CLUSTER_SIZE to be written", || {
            self.namespace.get(API, OBJECT)["status"]["metaRootCreated"] == true
        });
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn reconcile(namespace: &Namespace) -> Result<(), String> {
    let mut cluster = namespace.get(API, OBJECT);
    let stateful_set = namespace.get("apps/v1", "statefulsets/zk");
    let size = cluster["spec"]["replicas"].as_u64().ok_or("the ZookeeperCluster has gone")?;

    // This also reverts an edit of the StatefulSet. Without a quorum it fails, and nothing is resized.
    if stateful_set["spec"]["replicas"] != size {
        write_cluster_size(namespace, size)?;
        return namespace.patch("statefulset/zk", &json!({"spec": {"replicas": size}})).result().map(drop);
    }

    if cluster["spec"]["triggerRollingRestart"] == true {
        let spec = json!({"triggerRollingRestart": false, "pod": {"annotations": {"restartTime": now()}}});
        return namespace.patch(OBJECT, &json!({"spec": spec})).result().map(drop);
    }
    sync_template(namespace, &cluster["spec"], stateful_set.clone())?;

    let all_ready = stateful_set["status"]["readyReplicas"] == size;
    if all_ready && cluster["spec"]["persistence"]["reclaimPolicy"] == "Delete" {
        delete_claims_from(namespace, size)?;
    }
    let status = &mut cluster["status"];
    if all_ready && status["metaRootCreated"] != true {
        write_cluster_size(namespace, size)?;
        status["metaRootCreated"] = json!(true);
    }
    status["replicas"] = stateful_set["status"]["replicas"].clone();
    status["readyReplicas"] = stateful_set["status"]["readyReplicas"].clone();
    status["conditions"] = conditions(&status["conditions"], all_ready);
    put(&namespace.path(API, &format!("{OBJECT}/status")), &cluster)
}

/// Of the pod template, only what the scenarios change.
fn sync_template(namespace: &Namespace, spec: &Value, mut stateful_set: Value) -> Result<(), String> {
    let template = &mut stateful_set["spec"]["template"];
    template["metadata"]["annotations"] = spec["pod"]["annotations"].clone();
    let tag = spec["image"]["tag"].as_str().unwrap_or_default();
    template["spec"]["containers"][0]["image"] = json!(format!("{IMAGE}:{tag}"));
    put(&namespace.path("apps/v1", "statefulsets/zk"), &stateful_set)
}

fn now() -> String {
    format!("{:?}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// The operator's own three, and whatever others it found.
fn conditions(found: &Value, all_ready: bool) -> Value {
    let mut conditions = items(found).to_vec();
    for (kind, holds) in [("PodsReady", all_ready), ("Upgrading", false), ("Error", false)] {
        let own = json!({"type": kind, "status": if holds { "True" } else { "False" }});
        match conditions.iter_mut().find(|condition| condition["type"] == kind) {
            Some(condition) => *condition = own,
            None => conditions.push(own),
        }
    }
    json!(conditions)
}

/// Through the client Service, as the operator does. The first pod only lends its network.
fn write_cluster_size(namespace: &Namespace, size: u64) -> Result<(), String> {
    let data = format!("CLUSTER_SIZE={size}");
    let command = ["exec", "zk-0", "--", "zk-tool", "put", "zk-client:2181", "/zookeeper-operator/zk", &data];
    namespace.kubectl(&command).result().map(drop)
}

fn delete_claims_from(namespace: &Namespace, size: u64) -> Result<(), String> {
    for claim in items(&namespace.get("v1", "persistentvolumeclaims")["items"]) {
        let name = claim["metadata"]["name"].as_str().unwrap_or_default();
        let ordinal = name.strip_prefix("data-zk-").and_then(|ordinal| ordinal.parse::<u64>().ok());
        if ordinal.is_some_and(|ordinal| ordinal >= size) && claim["metadata"]["deletionTimestamp"].is_null() {
            namespace.kubectl(&["delete", "persistentvolumeclaim", name, "--wait=false"]).result()?;
        }
    }
    Ok(())
}
