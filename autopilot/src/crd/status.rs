//! What the autopilot writes. Nothing in it changes while the ensemble does not, so a quiet one causes no writes.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::maintenance::{HeldRollout, StopAnswer};
use super::proposal::ProposalStatus;
use super::scaling::{Recovery, ScaleTarget, UnfitVolume};
use super::stored_timeline::StoredTimeline;
use crate::layers::model::{Mode, OutageRestart, StopRecord};

/// The ensemble as the holder of its Lease last saw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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
    /// Whether the data goes with the pods, so that a scale to 0 would lose all of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub scale_to_zero_loses_data: bool,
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
    /// The pods that were restarted since a write last committed. No member gets more than two such restarts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outage_restarts: Vec<OutageRestart>,
    /// The members that are being stopped, or have been and are not trusted again. Meanwhile no trusted voter is stopped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stops: Vec<StopRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_answer: Option<StopAnswer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_rollout: Option<HeldRollout>,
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
    /// What has happened to the ensemble, in a format of its own. `zk-autopilot history` prints it.
    #[serde(default, skip_serializing_if = "StoredTimeline::is_absent")]
    #[schemars(schema_with = "any_object")]
    pub timeline: StoredTimeline,
    /// Quorum, ConfigConsistent, Healthy, Repairable, Reconfigurable, Repairing and Blocked; and Guarded, while disruptionGuard is on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

fn any_object(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

impl EnsembleStatus {
    pub fn is_condition_true(&self, type_: &str) -> bool {
        self.conditions.iter().any(|it| it.type_ == type_ && it.status == "True")
    }

    /// A member has one record at most.
    pub fn record_stop(&mut self, record: StopRecord) {
        self.stops.retain(|stop| stop.member != record.member);
        self.stops.push(record);
    }
}

/// One member: declared, or named by the config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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
    /// Whether it is known to have a vote in the committed config.
    pub voting: bool,
    /// Whether nothing shows if it votes, as when conf is not in the whitelist.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub vote_unknown: bool,
    /// Whether it serves, and is stalled, lags or holds other data.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub distrusted: bool,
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

/// Something that is wrong, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FindingStatus {
    pub kind: String,
    pub message: String,
    pub advice: String,
}

/// The step that is due, or that will fall due if nothing changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NextStep {
    pub step: String,
    pub member: String,
    pub message: String,
}

/// Why no step is being taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waiting {
    pub reason: String,
    pub message: String,
}

/// A step that was tried, or that would have been.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepRecord {
    /// When it began, by ZooKeeper's clock, in RFC 3339.
    pub time: String,
    pub step: String,
    pub member: String,
    /// pending, applied, stale, failed or unknown; or would, for one that fell due in Observe mode.
    pub outcome: String,
    pub message: String,
    /// The replica that tried it.
    pub by: String,
}
