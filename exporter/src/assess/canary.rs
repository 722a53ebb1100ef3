//! What became of the writes that we sent to prove a commit.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;

use crate::discover::Address;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CanaryOutcome {
    /// With the time from connecting to the reply.
    Committed(Duration),
    /// The member took the connection, and gave no answer in this time.
    Unanswered(Duration),
    /// It was refused, or not sent. That may be our own doing, and says nothing about commits.
    Failed(String),
}

/// The last canary, through each declared member that served.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Canary {
    pub members: BTreeMap<Address, CanaryOutcome>,
}

impl Canary {
    /// Whether it committed through every member that it was sent to.
    pub fn has_succeeded(&self) -> bool {
        !self.members.is_empty() && self.members.values().all(is_committed)
    }

    pub fn any_committed(&self) -> bool {
        self.members.values().any(is_committed)
    }

    /// Whether some member took it and gave no answer, and it committed through none.
    pub fn shows_stall(&self) -> bool {
        !self.any_committed() && self.any_unanswered()
    }

    pub(super) fn any_unanswered(&self) -> bool {
        self.members.keys().any(|member| self.is_unanswered(member))
    }

    pub(crate) fn is_unanswered(&self, member: &Address) -> bool {
        matches!(self.members.get(member), Some(CanaryOutcome::Unanswered(_)))
    }

    /// That of the slowest member.
    pub(crate) fn duration(&self) -> Option<Duration> {
        let duration = |outcome: &CanaryOutcome| match outcome {
            CanaryOutcome::Committed(duration) | CanaryOutcome::Unanswered(duration) => Some(*duration),
            CanaryOutcome::Failed(_) => None,
        };
        self.members.values().filter_map(duration).max()
    }

    pub(crate) fn summary(&self) -> String {
        if self.members.is_empty() {
            return "The canary was not sent: no declared member serves.".to_owned();
        }
        let words = |outcome: &CanaryOutcome| match outcome {
            CanaryOutcome::Committed(_) => "committed".to_owned(),
            CanaryOutcome::Unanswered(_) => "got no answer".to_owned(),
            CanaryOutcome::Failed(why) => format!("failed, which proves nothing ({why}),"),
        };
        let groups = self.members.iter().map(|(address, outcome)| (words(outcome), address)).into_group_map();
        let mut clauses = groups.iter().sorted().map(|(words, at)| format!("{words} through {}", at.iter().join(", ")));
        format!("The canary {}.", clauses.join("; it "))
    }
}

fn is_committed(outcome: &CanaryOutcome) -> bool {
    matches!(outcome, CanaryOutcome::Committed(_))
}

impl serde::Serialize for Canary {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (success, seconds) = (self.has_succeeded(), self.duration().map(|it| it.as_secs_f64()));
        serde_json::json!({"success": success, "seconds": seconds, "message": self.summary()}).serialize(serializer)
    }
}
