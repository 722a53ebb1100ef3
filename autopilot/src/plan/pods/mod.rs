//! The steps that act on pods: restarts, rebuilds and dismissals.

mod chart;
mod diagnosis;
mod dismiss;
mod proposal;
mod rebuild;
mod restart;
mod size;
mod tidy;
mod ward;

pub(super) use chart::Chart;
pub use chart::Glimpse;
pub use diagnosis::Cause;
pub use proposal::{Proposal, fingerprint_of};
pub(super) use rebuild::approved;
pub use size::SizeReading;
pub(super) use size::wants_size;
pub use tidy::tidy;

use super::view::View;
use super::{Plan, Situation, WaitReason, claim, gates};

/// What a person should know beside the next step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    pub proposal: Option<Proposal>,
    /// The leader could not be made out, so the lack of a proposal does not show that any fact has changed.
    pub is_blind: bool,
    /// The quorum that is seen may not be the real ensemble's.
    pub may_be_impostor: bool,
    /// What pravega's `CLUSTER_SIZE` says, if that is wrong.
    pub stale_size: Option<u32>,
}

pub fn notes(situation: Situation<'_>) -> Notes {
    use WaitReason::{LeaderUnreadable, NoSingleLeader, QuorumUnknown, ViewIncomplete};
    let view = gates::pass_beside_second_ensemble(situation);
    let reason = view.as_ref().err().map(|wait| wait.reason);
    let is_blind = matches!(reason, Some(LeaderUnreadable | NoSingleLeader | QuorumUnknown | ViewIncomplete));
    let view = view.ok().filter(|_| situation.memory.custody.barred().is_none());
    Notes {
        proposal: view.and_then(|it| proposal::standing(&it)),
        is_blind,
        may_be_impostor: claim::may_be_impostor(situation),
        stale_size: size::stale(situation),
    }
}

pub(super) fn candidates(view: &View<'_>) -> Vec<Plan> {
    let mut candidates: Vec<_> = rebuild::obstacles(view).into_iter().map(Err).collect();
    candidates.extend(dismiss::candidate(view));
    candidates.extend(restart::candidates(view));
    candidates
}

/// What to tell a person while a second ensemble stops every other step.
pub(super) fn advice(view: &View<'_>) -> Option<String> {
    rebuild::obstacles(view).into_iter().next().map(|wait| wait.message)
}
