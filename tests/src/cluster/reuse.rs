//! API servers that one scenario has finished with, for the next. Starting one costs seconds of processor time.

use std::sync::{Mutex, PoisonError};

use futures::future::try_join_all;
use serde_json::Value;

use super::{Cluster, connect};

/// A scenario that changes any of these leaves its cluster to no other.
const CLUSTER_WIDE: [&str; 10] = [
    "api/v1/namespaces",
    "api/v1/nodes",
    "api/v1/persistentvolumes",
    "apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    "apis/rbac.authorization.k8s.io/v1/clusterroles",
    "apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies",
    "apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings",
    "apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
    "api/v1/serviceaccounts",
];

/// What scenarios make in the namespaces that they are given.
const NAMESPACED: [(&str, &str); 10] = [
    ("apis/zk-autopilot.dev/v1alpha1", "zookeeperensembles"),
    ("apis/apps/v1", "statefulsets"),
    ("api/v1", "pods"),
    ("api/v1", "persistentvolumeclaims"),
    ("api/v1", "secrets"),
    ("api/v1", "configmaps"),
    ("api/v1", "events"),
    ("apis/coordination.k8s.io/v1", "leases"),
    ("apis/rbac.authorization.k8s.io/v1", "roles"),
    ("apis/rbac.authorization.k8s.io/v1", "rolebindings"),
];

/// Each with its fingerprint from before its first scenario.
static IDLE: Mutex<Vec<(Cluster, Vec<Value>)>> = Mutex::new(Vec::new());

impl Cluster {
    /// A cluster that is as it was before its first scenario, once these namespaces have been emptied.
    pub(crate) async fn reuse(namespaces: &[&str]) -> Option<(Self, Vec<Value>)> {
        loop {
            let (mut cluster, fingerprint) = IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop()?;
            // A client belongs to the runtime that made it, and each scenario has its own.
            cluster.client = connect(&cluster.kubeconfig).await;
            if cluster.empty(namespaces).await == Some(true)
                && cluster.fingerprint().await.as_ref() == Some(&fingerprint)
            {
                return Some((cluster, fingerprint));
            }
        }
    }

    pub(crate) fn release(mut self, fingerprint: Vec<Value>) {
        if !std::thread::panicking() && self.apiserver().is_running() {
            self.thaw_apiserver();
            self.dir.remove_at_exit();
            IDLE.lock().unwrap_or_else(PoisonError::into_inner).push((self, fingerprint));
        }
    }

    pub(crate) async fn fingerprint(&self) -> Option<Vec<Value>> {
        let list = async |path: &&str| self.items("GET", path).await.ok_or(());
        let lists = try_join_all(CLUSTER_WIDE.iter().map(list)).await.ok()?;
        // The server goes on writing the status of some, so a generation counts where there is one.
        let version = |meta: &Value| meta.get("generation").unwrap_or(&meta["resourceVersion"]).clone();
        Some(
            lists
                .concat()
                .iter()
                .flat_map(|item| [item["metadata"]["uid"].clone(), version(&item["metadata"])])
                .collect(),
        )
    }

    /// False if something stays, as a claim does for its finalizer.
    async fn empty(&self, namespaces: &[&str]) -> Option<bool> {
        for namespace in namespaces {
            for (api, resource) in NAMESPACED {
                let path = format!("{api}/namespaces/{namespace}/{resource}");
                if !self.items("DELETE", &format!("{path}?gracePeriodSeconds=0")).await?.is_empty()
                    && !self.items("GET", &path).await?.is_empty()
                {
                    return Some(false);
                }
            }
        }
        Some(true)
    }

    async fn items(&self, method: &str, path: &str) -> Option<Vec<Value>> {
        let request = ::http::Request::builder().method(method).uri(format!("/{path}")).body(Vec::new()).ok()?;
        let reply = tokio::time::timeout(crate::wait::PATIENCE, self.client.request::<Value>(request)).await;
        Some(reply.ok()?.ok()?["items"].as_array().cloned().unwrap_or_default())
    }
}
