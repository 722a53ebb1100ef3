//! The parts of the spec that say whose pods the members are.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::KubeSchema;
use kube::core::Rule;
use serde::{Deserialize, Serialize};

#[derive(KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StatefulSetSource {
    /// The name of the StatefulSet.
    #[schemars(length(max = 253))]
    #[x_kube(validation = dns_name("the name of a StatefulSet in this namespace"))]
    pub name: String,
    /// The client port, or the name of a container port. Unset, it is the container port named client or zk, or else 2181.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[x_kube(validation = Rule::new("type(self) != int || (self >= 1 && self <= 65535)")
        .message("give a port from 1 to 65535"))]
    #[x_kube(validation = Rule::new("type(self) != int || (self != 2888 && self != 3888)")
        .message("that is a quorum or election port; give the client port, usually 2181"))]
    pub client_port: Option<IntOrString>,
    /// What follows .svc in the names of pods.
    #[serde(default = "default_cluster_domain")]
    #[schemars(length(max = 253))]
    #[x_kube(validation = dns_name("a domain such as cluster.local"))]
    pub cluster_domain: String,
    /// A server's id less its pod's ordinal. Needed only where the config does not name the pods by their DNS names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id_offset: Option<i32>,
    /// Pods with this ordinal or a higher one should not vote.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub observers_from: Option<i32>,
}

pub const DEFAULT_CLUSTER_DOMAIN: &str = "cluster.local";

fn default_cluster_domain() -> String {
    DEFAULT_CLUSTER_DOMAIN.to_owned()
}

#[derive(KubeSchema, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PravegaSource {
    /// The name of the ZookeeperCluster.
    #[schemars(length(max = 253))]
    #[x_kube(validation = dns_name("the name of a ZookeeperCluster in this namespace"))]
    pub name: String,
}

pub(super) fn dns_name(what: &str) -> Rule {
    Rule::new("self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')").message(format!("write {what}").as_str())
}
