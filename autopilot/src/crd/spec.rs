//! What the user writes.

use std::collections::BTreeSet;

use kube::{CustomResource, KubeSchema};
use serde::{Deserialize, Serialize};
use zk_exporter::access::Scheme;

use super::access::{AdminSpec, DigestSpec, SaslSpec, TlsSpec};
use super::maintenance::DisruptionGuard;
use super::policy::FullPolicySpec;
use super::source::{PravegaSource, StatefulSetSource};
use super::status::EnsembleStatus;
use crate::layers::model::Mode;

#[derive(CustomResource, KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[kube(
    group = "zk-autopilot.dev",
    version = "v1alpha1",
    kind = "ZookeeperEnsemble",
    shortname = "zke",
    namespaced,
    status = "EnsembleStatus",
    doc = "A ZooKeeper ensemble that zk-autopilot observes and, in Repair mode, repairs.",
    validation = Rule::new("size(self.metadata.name) <= 200")
        .message("the name must be at most 200 characters, because those of its Lease and Events are made from it"),
    printcolumn(name = "Mode", type_ = "string", json_path = ".spec.mode"),
    printcolumn(name = "Quorum", type_ = "string", json_path = ".status.quorum"),
    printcolumn(name = "Voters", type_ = "integer", json_path = ".status.voters"),
    printcolumn(name = "Healthy", type_ = "integer", json_path = ".status.healthyVoters"),
    printcolumn(name = "Tolerance", type_ = "integer", json_path = ".status.failureTolerance"),
    printcolumn(name = "Leader", type_ = "string", json_path = ".status.leader"),
    printcolumn(name = "Waiting", type_ = "string", json_path = ".status.waiting.reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Holder", type_ = "string", json_path = ".status.holder", priority = "1"),
    printcolumn(name = "Message", type_ = "string", json_path = ".status.waiting.message", priority = "1")
)]
#[x_kube(validation = Rule::new("[has(self.statefulSet), has(self.pravega), has(self.members)].exists_one(it, it)")
    .message("give exactly one of statefulSet, pravega and members"))]
#[x_kube(validation = Rule::new("!has(self.pravega) || !has(self.observers) || size(self.observers) == 0")
    .message("pravega's readiness probe promotes every observer, so there can be none"))]
#[x_kube(validation = Rule::new("!has(self.digest) || !has(self.sasl)").message("give only one of digest and sasl"))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EnsembleSpec {
    /// The members are the pods of this StatefulSet, in the resource's own namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stateful_set: Option<StatefulSetSource>,
    /// The members are the pods of this ZookeeperCluster of pravega's operator, in the resource's own namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pravega: Option<PravegaSource>,
    /// The members, each host[:port]. Each host must match the controller's --allow-members.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128), inner(length(min = 1, max = 4096)))]
    #[x_kube(validation = Rule::new("self.all(member, !member.contains('://'))")
        .message("write each member as host or host:port, not as a URL"))]
    pub members: Option<Vec<String>>,
    /// Members that should not vote: pod names or ordinals with statefulSet, addresses with members.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128), inner(length(min = 1, max = 4096)))]
    pub observers: Vec<String>,
    /// Members to take the vote from now, and to remove once they have stopped. Named as observers are. A pod's retirement is spent once it has been scaled away.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128), inner(length(min = 1, max = 4096)))]
    pub retire: Vec<String>,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default)]
    pub policy: FullPolicySpec,
    #[serde(default)]
    pub repairs: RepairsSpec,
    /// What becomes of a scale-down below status.minQuorumReplicas. Unset, it is Warn in Observe mode and Deny otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_guard: Option<ScaleGuard>,
    /// What becomes of an eviction or a rollout that would take the quorum, in any mode. Unset, it is Disabled. The webhook must be installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disruption_guard: Option<DisruptionGuard>,
    /// Also prove that a write commits through each member, at most every 10s and in any mode. It changes no znode.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub canary: bool,
    /// Take the members, less any observers, for all the voters where nothing shows who votes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub members_are_voters: bool,
    /// How pods are reached: PodIP unless set, or DNS, which a mesh with strict mTLS may need.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_by: Option<ProbeBy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<TlsSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<DigestSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sasl: Option<SaslSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admin: Option<AdminSpec>,
}

impl EnsembleSpec {
    /// The StatefulSet whose pods the members are. pravega's operator names it after the ZookeeperCluster.
    pub fn set_name(&self) -> Option<&str> {
        self.stateful_set.as_ref().map(|source| source.name.as_str()).or(self.cluster_name())
    }

    /// The settings under `repairs` that are on.
    pub(crate) fn repair_settings(&self) -> BTreeSet<String> {
        let on = serde_json::json!(self.repairs);
        on.as_object().into_iter().flatten().filter(|(_, on)| **on == true).map(|(name, _)| name.clone()).collect()
    }

    /// The Secret with the credentials for sessions, and their scheme.
    pub(crate) fn credentials(&self) -> Option<(&str, Scheme)> {
        let sasl = self.sasl.as_ref().map(|sasl| (sasl.secret_name.as_str(), Scheme::Sasl));
        sasl.or(self.digest.as_ref().map(|digest| (digest.secret_name.as_str(), Scheme::Digest)))
    }

    pub fn cluster_name(&self) -> Option<&str> {
        self.pravega.as_ref().map(|source| source.name.as_str())
    }
}

/// The repairs that touch pods. Each needs a grant in the resource's namespace.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RepairsSpec {
    /// Evict a member that has run for deadAfter without joining a quorum that is serving.
    #[serde(default)]
    pub restart: bool,
    /// Evict a member that has hung for hungAfter: one that is stalled or frozen, or keeps an election from ending.
    #[serde(default)]
    pub hung: bool,
    /// Give new volumes, without approval, to a member that cannot start on its own while a quorum commits without it. The old ones are kept.
    #[serde(default)]
    pub rebuild: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum ScaleGuard {
    Deny,
    Warn,
    Disabled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum ProbeBy {
    #[default]
    #[serde(rename = "PodIP")]
    PodIp,
    #[serde(rename = "DNS")]
    Dns,
}

/// The CRD as YAML.
pub fn crd_yaml() -> Result<String, String> {
    serde_saphyr::to_string(&<ZookeeperEnsemble as kube::CustomResourceExt>::crd()).map_err(|error| error.to_string())
}
