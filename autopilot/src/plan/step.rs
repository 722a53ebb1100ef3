//! One reconfig, or one eviction.

use zk_exporter::discover::Address;
use zk_exporter::membership::{ConfigVersion, Membership, Server, ServerId};

use crate::orders::Claim;

/// The `step` label of `zookeeper_autopilot_steps_total`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepKind {
    /// Puts a member into the config.
    Add,
    /// Gives an observer a vote.
    Promote,
    /// Gives an observer the vote of a dead voter.
    Swap,
    /// Takes an observer out of the config, so that it can be added as a voter at once.
    Detach,
    /// Gives a server's line the address at which it now runs.
    Move,
    /// Takes a dead voter's vote.
    Demote,
    /// Takes a running voter's vote.
    Drain,
    /// Takes a dead member out of the config.
    Remove,
    /// Evicts a member that runs and does not join.
    Restart,
    /// Sets a member's volumes aside, and evicts it so that it gets new ones.
    Rebuild,
    /// Evicts a drained pod that holds up a scale-down.
    Dismiss,
}

impl StepKind {
    /// Whether it gives its member a place or a vote, or leads up to that.
    pub fn admits(self) -> bool {
        matches!(self, Self::Add | Self::Promote | Self::Swap | Self::Detach)
    }

    /// Whether it acts on a pod, and leaves the config as it is.
    pub fn evicts(self) -> bool {
        matches!(self, Self::Restart | Self::Rebuild | Self::Dismiss)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Step {
    pub kind: StepKind,
    pub member: Address,
    pub id: ServerId,
    /// What it does and why, in a sentence.
    pub description: String,
    /// The config that was assessed. The step fails on any other.
    pub from_version: ConfigVersion,
    /// New lines, and lines that replace those with the same id.
    pub joining: Vec<Server>,
    pub leaving: Vec<ServerId>,
    /// The config that it should leave, still with the old version.
    #[serde(skip)]
    pub result: Membership,
    /// Present for a step that is no reconfig.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eviction: Option<Eviction>,
}

/// The objects that a step deletes. It fails on any others of the same names.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Eviction {
    pub pod: String,
    pub uid: String,
    pub set_aside: Option<SetAside>,
    /// The StatefulSet is about to delete it, whatever any disruption budget says. A budget's status does not follow a
    /// scale-down until some pod changes, so it could refuse an eviction for ever.
    pub is_condemned: bool,
}

/// The claims to delete first, once their volumes are retained.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct SetAside {
    /// The id of the proposal that was approved.
    pub proposal: String,
    pub claims: Vec<Claim>,
    /// Whether the approval still stands. If not, the volumes' labels must show that we began the rebuild, since
    /// without ACLs any client can write the ledger.
    pub is_approved: bool,
}

impl Step {
    /// Whether `config` is what this step made.
    pub fn led_to(&self, config: &Membership) -> bool {
        config.version > self.from_version && config.has_same_servers(&self.result)
    }
}
