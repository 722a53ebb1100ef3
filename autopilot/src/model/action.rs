//! What can be done to an ensemble.

use itertools::Itertools;
use zk_exporter::assess::Member;
use zk_exporter::discover::Address;
use zk_exporter::membership::{Membership, Server, ServerId};

use super::stateful_set::Claim;

/// The safety checks judge this, and not the kind of step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    Reconfig {
        /// New lines, and lines that replace those with the same id.
        joining: Vec<Server>,
        leaving: Vec<ServerId>,
    },
    /// Stops a member, which its platform starts again on the same data.
    Restart(PodId),
    /// Stops a member for good.
    Stop(PodId),
    /// Sets a member's data aside and stops it, so that its platform starts it on empty volumes.
    SetDataAside(PodId, SetAside),
}

/// An action fails on any other pod of the same name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PodId {
    pub name: String,
    pub uid: String,
}

/// The claims to delete, once their volumes are retained.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct SetAside {
    /// The id of the proposal that was approved.
    pub proposal: String,
    pub claims: Vec<Claim>,
    /// Whether the approval still stands. If not, the volumes' labels must show that we began the rebuild, since
    /// without ACLs any client can write the ledger.
    pub is_approved: bool,
}

impl Action {
    /// The pod that it stops.
    pub fn pod(&self) -> Option<&PodId> {
        match self {
            Self::Reconfig { .. } => None,
            Self::Restart(pod) | Self::Stop(pod) | Self::SetDataAside(pod, _) => Some(pod),
        }
    }

    /// The lines that join the config, and the servers that leave it.
    pub fn changes(&self) -> (&[Server], &[ServerId]) {
        if let Self::Reconfig { joining, leaving } = self { (joining, leaving) } else { (&[], &[]) }
    }

    /// The config that it should leave, still with the old version.
    pub fn result(&self, before: &Membership) -> Membership {
        let ((joining, leaving), mut result) = (self.changes(), before.clone());
        result.servers.retain(|id, _| !leaving.contains(id));
        result.servers.extend(joining.iter().map(|server| (server.id, server.clone())));
        result
    }
}

/// The `step` label of `zookeeper_autopilot_steps_total`. Define one in the file of the repair that drafts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct StepKind {
    pub name: &'static str,
    pub meaning: &'static str,
}

/// What a repair would like to do. Only the planner makes a step of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draft {
    pub kind: StepKind,
    pub member: Address,
    pub id: ServerId,
    /// What it does and why, in a sentence.
    pub description: String,
    pub action: Action,
}

impl Draft {
    pub fn new(kind: StepKind, member: &Member, id: ServerId, action: Action, description: String) -> Self {
        Self { kind, member: member.address.clone(), id, description, action }
    }

    /// A reconfig that gives `member` this line.
    pub fn join(kind: StepKind, member: &Member, line: Server, description: String) -> Self {
        Self::new(kind, member, line.id, Action::Reconfig { joining: vec![line], leaving: Vec::new() }, description)
    }

    /// The servers that it changes: the member's first.
    pub fn ids(&self) -> impl Iterator<Item = ServerId> {
        let (joining, leaving) = self.action.changes();
        [self.id].into_iter().chain(joining.iter().map(|server| server.id)).chain(leaving.iter().copied()).unique()
    }
}
