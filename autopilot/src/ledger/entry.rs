//! One step, as it is recorded.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zk_exporter::membership::{Membership, Seat, ServerId};

use crate::orders::Deployment;
use crate::plan::{Step, StepKind};

/// The `outcome` label of `zookeeper_autopilot_steps_total`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// It is about to be sent, or its result has not been seen yet.
    Pending,
    Applied,
    /// Someone else changed the config first.
    Stale,
    /// It was refused, or never arrived.
    Failed,
    /// Its reply was lost, and the config had changed again before anyone looked.
    Unknown,
    /// It was due, and the mode was `Observe`. This is never in the ledger.
    Would,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Counts up within one history.
    pub number: u64,
    /// By ZooKeeper's clock, which is the one that all replicas share.
    pub time: Timestamp,
    pub step: StepKind,
    pub member: String,
    /// The servers that it changes: the member's first.
    pub ids: Vec<ServerId>,
    /// What it does, and why it did not if it did not.
    pub message: String,
    pub by: String,
    pub outcome: Verdict,
    pub from_version: u64,
    /// The config that it should leave.
    pub voters: BTreeSet<ServerId>,
    pub observers: BTreeSet<ServerId>,
    /// The UID of the pod that it evicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
}

impl Entry {
    pub fn pending(number: u64, step: &Step, by: &str, time: Timestamp) -> Self {
        let others = step.joining.iter().map(|server| server.id).filter(|&id| id != step.id);
        Self {
            number,
            time,
            step: step.kind,
            member: step.member.to_string(),
            ids: std::iter::once(step.id).chain(others).collect(),
            message: step.description.clone(),
            by: by.to_owned(),
            outcome: Verdict::Pending,
            from_version: step.from_version.0,
            voters: step.result.voters(),
            observers: step.result.ids(Seat::Observer),
            pod: step.eviction.as_ref().map(|eviction| eviction.uid.clone()),
        }
    }

    /// `remark` says why it was not applied.
    pub fn conclude(&mut self, outcome: Verdict, remark: Option<&str>) {
        self.outcome = outcome;
        self.message.extend(remark.into_iter().flat_map(|remark| [" ", remark]));
    }

    pub(super) fn settle(&mut self, config: &Membership) {
        if self.outcome != Verdict::Pending || self.pod.is_some() {
            return;
        }
        if config.version.0 == self.from_version {
            self.conclude(Verdict::Failed, Some("Not done: it never reached the leader."));
        } else if config.voters() == self.voters && config.ids(Seat::Observer) == self.observers {
            self.conclude(Verdict::Applied, None);
        } else {
            self.conclude(Verdict::Unknown, Some("Its reply was lost, and the config has changed again since."));
        }
    }

    /// Concludes an eviction whose reply was lost. Without pods to look at, nobody will ever know.
    pub fn settle_eviction(&mut self, deployment: Option<&Deployment>) {
        let Some(uid) = self.pod.as_ref().filter(|_| self.outcome == Verdict::Pending) else { return };
        match deployment.map(|deployment| deployment.has_deleted(uid)) {
            Some(true) => self.conclude(Verdict::Applied, None),
            Some(false) => self.conclude(Verdict::Failed, Some("Not done: it was interrupted before the eviction.")),
            None => self.conclude(Verdict::Unknown, Some("Its reply was lost.")),
        }
    }

    /// The servers that it has changed, or may have.
    pub fn changed(&self) -> impl Iterator<Item = ServerId> {
        // A pod that is dismissed was about to be deleted anyway.
        let took_effect = !matches!(self.outcome, Verdict::Stale | Verdict::Failed | Verdict::Would)
            && self.step != StepKind::Dismiss;
        self.ids.iter().copied().filter(move |_| took_effect)
    }
}
