//! One step, as it is recorded.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zk_exporter::membership::{Membership, Seat, ServerId};

use super::format::{DISMISS_STEP, RECOVER_STEP, START_STEP, STOP_STEP, UnknownFields};
use crate::layers::model::{Draft, StatefulSetState};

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
pub enum StepOutcome {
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
#[non_exhaustive]
pub struct Entry {
    /// Counts up within one history.
    pub number: u64,
    /// By ZooKeeper's clock, which is the one that all replicas share.
    pub time: Timestamp,
    /// The name of its kind, which may be one of a later release.
    pub step: String,
    pub member: String,
    /// The servers that it changes: the member's first.
    pub ids: Vec<ServerId>,
    /// What it does, and why it did not if it did not.
    pub message: String,
    pub by: String,
    pub outcome: StepOutcome,
    pub from_version: u64,
    /// The config that it should leave.
    pub voters: BTreeSet<ServerId>,
    pub observers: BTreeSet<ServerId>,
    /// The UID of the pod, the process or the files that it acts on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
    /// The line that it takes out of the config. Release 0.1 drops it, at no harm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removed: Option<String>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl Entry {
    pub fn pending(number: u64, step: &Draft, before: &Membership, by: &str, time: Timestamp) -> Self {
        let result = step.action.result(before);
        Self {
            number,
            time,
            step: step.kind.name.to_owned(),
            member: step.member.to_string(),
            ids: step.ids().collect(),
            message: step.description.clone(),
            by: by.to_owned(),
            outcome: StepOutcome::Pending,
            from_version: before.version.0,
            voters: result.voters(),
            observers: result.ids(Seat::Observer),
            pod: step.action.instance().map(|it| it.uid.clone()),
            removed: before
                .servers
                .get(&step.id)
                .filter(|line| result.seat(line.id).is_none())
                .map(ToString::to_string),
            unknown: UnknownFields::new(),
        }
    }

    /// It names no server, so that it counts towards no member's changes.
    pub fn recovery(survivor: String, message: &str, config: &Membership, by: &str, time: Timestamp) -> Self {
        Self {
            number: 0,
            time,
            step: RECOVER_STEP.to_owned(),
            member: survivor,
            ids: Vec::new(),
            message: message.chars().filter(|c| !c.is_control()).take(2000).collect(),
            by: by.to_owned(),
            outcome: StepOutcome::Applied,
            from_version: config.version.0,
            voters: config.voters(),
            observers: config.ids(Seat::Observer),
            pod: None,
            removed: None,
            unknown: UnknownFields::new(),
        }
    }

    /// `remark` says why it was not applied. It may quote a server, and a line break would make the ledger unreadable.
    pub fn conclude(&mut self, outcome: StepOutcome, remark: Option<&str>) {
        self.outcome = outcome;
        self.message.extend(remark.map(|remark| format!(" {remark}").replace(char::is_control, " ")));
    }

    /// Concludes a reconfig whose reply was lost. `config` must have been probed under the lock: only then can it no
    /// longer be on its way.
    pub fn settle_by_config(&mut self, config: &Membership) {
        if config.version.0 == self.from_version {
            self.conclude(StepOutcome::Failed, Some("Not done: it never reached the leader."));
        } else if config.voters() == self.voters && config.ids(Seat::Observer) == self.observers {
            self.conclude(StepOutcome::Applied, None);
        } else {
            self.conclude(StepOutcome::Unknown, Some("Its reply was lost, and the config has changed again since."));
        }
    }

    /// Concludes an eviction whose reply was lost. Of a step on a host, only the copy that took it can know more.
    pub fn settle_by_pod(&mut self, set: Option<&StatefulSetState>) {
        match set.zip(self.pod.as_ref()).map(|(set, uid)| set.has_deleted(uid)) {
            Some(true) => self.conclude(StepOutcome::Applied, None),
            Some(false) => {
                self.conclude(StepOutcome::Failed, Some("Not done: it was interrupted before the eviction."))
            }
            None => self.conclude(StepOutcome::Unknown, Some("Its reply was lost.")),
        }
    }

    pub fn may_have_effect(&self) -> bool {
        !matches!(self.outcome, StepOutcome::Stale | StepOutcome::Failed | StepOutcome::Would)
    }

    /// The servers that it has changed, or may have.
    pub fn changed(&self) -> impl Iterator<Item = ServerId> {
        // A pod that is dismissed was about to be deleted anyway, and a stop and a start only go with a change.
        let changes = self.may_have_effect() && ![DISMISS_STEP, START_STEP, STOP_STEP].contains(&&*self.step);
        if changes { &self.ids[..] } else { &[] }.iter().copied()
    }

    /// Whether both tell of one attempt, wherever they are kept.
    pub fn is_same_attempt(&self, other: &Self) -> bool {
        (self.time, &self.step, &self.member, &self.by) == (other.time, &other.step, &other.member, &other.by)
    }
}
