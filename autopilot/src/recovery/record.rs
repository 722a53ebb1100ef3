//! What a recovery keeps on each member that it touches, so that the same command can carry it on.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::step::{Preparation, Step};
use crate::layers::model::History;

pub const RECORD_FORMAT: u64 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// Of the proposal that was approved.
    pub id: String,
    /// Above that of every earlier recovery of these members.
    pub number: u64,
    /// Of the members and the choices that the command was given.
    pub command: String,
    pub began: Timestamp,
    pub survivor: String,
    /// The survivor's, when it was inspected.
    pub zxid: u64,
    /// The survivor's then. Another history can take its place, even at the same zxid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<Box<History>>,
    pub gone: Vec<String>,
    /// What the ledger is told.
    pub summary: String,
    pub steps: Vec<Step>,
    /// The index of the step that has begun, or the number of steps once all are done.
    pub at: usize,
}

impl Record {
    pub fn is_finished(&self) -> bool {
        self.at >= self.steps.len()
    }

    pub(super) fn position(&self) -> (u64, usize) {
        (self.number, self.at)
    }

    /// A member refuses what comes before the record that it has, so a command that was held up undoes nothing.
    pub fn may_follow(&self, stored: Option<&Self>) -> bool {
        stored.is_none_or(|it| {
            it.number < self.number || (it.began, &it.id) == (self.began, &self.id) && it.at <= self.at
        })
    }

    /// Those that it stops, and the survivor.
    pub fn touched(&self) -> Vec<&str> {
        let stopped = self.steps.iter().filter_map(|step| if let Step::Stop(it) = step { Some(&**it) } else { None });
        [&*self.survivor].into_iter().chain(stopped.filter(|member| *member != self.survivor)).collect()
    }

    /// Whether the start of `member` has begun.
    pub fn has_started(&self, member: &str) -> bool {
        let mut begun = self.steps.iter().take(self.at.saturating_add(1));
        begun.any(|step| matches!(step, Step::Start(it, _) if it == member))
    }

    pub fn preparation(&self, member: &str) -> Option<&Preparation> {
        self.steps.iter().find_map(|step| match step {
            Step::Start(it, preparation) if it == member => Some(preparation),
            _ => None,
        })
    }
}
