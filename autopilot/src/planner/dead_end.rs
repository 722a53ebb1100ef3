//! When only `zk-autopilot recover` can help.

use std::time::Instant;

use zk_exporter::assess::{FindingKind, Quorum};

use crate::layers::safety::in_need_of_new_data;
use crate::layers::track::{Situation, majority_serves};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[non_exhaustive]
pub enum DeadEnd {
    #[strum(to_string = "The members that serve have lost the data, and another may still hold it.")]
    HistoryLost,
    #[strum(to_string = "There are two ensembles.")]
    SplitBrain,
    #[strum(to_string = "The quorum has been lost for longer than deadAfter.")]
    QuorumLost,
    #[strum(to_string = "Too few of the wanted members serve for a rebuild, and the others cannot start or join.")]
    NoMajority,
}

pub(super) fn dead_end(situation: Situation<'_>) -> Option<DeadEnd> {
    let Situation { assessment, members, tracker, policy, now, .. } = situation;
    let has_lasted = |since: Option<Instant>| since.is_some_and(|since| now >= since + policy.dead_after);
    let are_others_stuck = || {
        members.wanted().any(|entry| has_lasted(tracker.members.out_since(&entry.address)))
            || !in_need_of_new_data(situation).is_empty()
    };
    match assessment.quorum {
        _ if assessment.has_lost_history() => Some(DeadEnd::HistoryLost),
        _ if assessment.finding(FindingKind::SplitBrain).is_some() => Some(DeadEnd::SplitBrain),
        // A leader that commits nothing needs only a restart.
        Quorum::Lost if assessment.leader.is_none() && has_lasted(tracker.members.outage_since()) => {
            Some(DeadEnd::QuorumLost)
        }
        Quorum::Held if !majority_serves(assessment, members) && are_others_stuck() => Some(DeadEnd::NoMajority),
        _ => None,
    }
}
