//! The `ZookeeperEnsemble` custom resource, with the fields that were released.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::layers::crd::{
    APPROVE, AdminSpec, DEFAULT_CLUSTER_DOMAIN, DigestSpec, Evidence, FindingStatus, NextStep, PolicySpec,
    PravegaSource, ProbeBy, ProposalStatus, Recovery, ScaleGuard, ScaleTarget, StatefulSetSource, StepRecord, TlsSpec,
    UnfitVolume, Waiting, crd_yaml as crd,
};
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
#[serde(rename_all = "camelCase")]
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
    pub policy: PolicySpec,
    #[serde(default)]
    pub repairs: RepairsSpec,
    /// What becomes of a scale-down below status.minQuorumReplicas. Unset, it is Warn in Observe mode and Deny otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_guard: Option<ScaleGuard>,
    /// How pods are reached: PodIP unless set, or DNS, which a mesh with strict mTLS may need.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_by: Option<ProbeBy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<TlsSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<DigestSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admin: Option<AdminSpec>,
}

impl EnsembleSpec {
    /// The StatefulSet whose pods the members are. pravega's operator names it after the ZookeeperCluster.
    pub fn set_name(&self) -> Option<&str> {
        self.stateful_set.as_ref().map(|source| source.name.as_str()).or(self.cluster_name())
    }

    pub fn cluster_name(&self) -> Option<&str> {
        self.pravega.as_ref().map(|source| source.name.as_str())
    }
}

/// The repairs that touch pods. Each needs a grant in the resource's namespace.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
pub struct RepairsSpec {
    /// Evict a member that has run for deadAfter without joining a quorum that is serving.
    #[serde(default)]
    pub restart: bool,
}

/// The ensemble as the holder of its Lease last saw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnsembleStatus {
    /// The generation of the spec that this status follows from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The replica that holds the Lease, and so acts and writes this status.
    pub holder: String,
    /// The mode in force: that of the spec, or the controller's --max-mode if that is less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// held, lost or unknown.
    pub quorum: String,
    /// The leader: its pod, or its address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leader: Option<String>,
    /// Voters in the committed config.
    pub voters: i32,
    /// Voters that are in sync with the leader.
    pub healthy_voters: i32,
    /// How many more voters may fail, in the worst case.
    pub failure_tolerance: i32,
    /// The fewest replicas whose healthy voters are a quorum, or the present number while there is no quorum. Only for pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_quorum_replicas: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_target: Option<ScaleTarget>,
    /// The pods that had a vote when there last was a quorum.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub voter_pods: Vec<String>,
    /// The entries of spec.retire whose pods have been scaled away. They drain nothing until they are removed and added again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spent_retirements: Vec<String>,
    /// Only under pravega's operator, whose start script does not register a used volume again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unfit_volumes: Vec<UnfitVolume>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery: Option<Recovery>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<ProposalStatus>,
    /// The version of the committed config, in hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_version: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberStatus>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<FindingStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step: Option<NextStep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,
    /// The history id in /zk-autopilot. If that goes or changes, the data is not what it was, and no step is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_id: Option<String>,
    /// The steps that Observe mode has recorded and that are still called for. They are not recorded again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub due_steps: Vec<String>,
    /// The latest steps, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recent_steps: Vec<StepRecord>,
    /// Quorum, ConfigConsistent, Healthy, Repairable, Repairing and Blocked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

impl PolicySpec {
    pub fn parse(&self) -> Result<super::orders::Policy, String> {
        self.to_policy().map(Into::into)
    }
}

/// One member: declared, or named by the config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberStatus {
    pub address: String,
    /// Its server id, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    /// serving, not serving, down, second ensemble, deposed, unclear, not probed or same server.
    pub state: String,
    /// What it says that it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Whether it has a vote in the committed config.
    pub voting: bool,
    /// Whether it is declared, and not retired.
    pub wanted: bool,
    /// The version of the config that it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_version: Option<String>,
    /// The voters and observers of that config.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
    /// Its ZooKeeper version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The node of its pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// What Kubernetes and DNS know of a member that is down or stranded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}
