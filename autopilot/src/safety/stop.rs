//! No member is stopped unless it can start again, that may cure it, and the quorum does without it.

use zk_exporter::assess::Standing;
use zk_exporter::membership::Seat;

use super::case::Case;
use super::causes::{NEEDS_PERSON, OUTSIDE_CAUSE, dispute, outside_cause};
use super::consent::finishes_rebuild;
use super::diagnosis::restart_ruled_out;
use super::lock::needs_lock;
use super::managed::Managed;
use super::preconditions::{UNSAFE, no_majority};
use super::quorum::others_are_trusted_quorum;
use super::removal::require_complete_view;
use crate::layers::model::{Action, Check, Wait, require};
use crate::layers::track::{Situation, majority_serves};

pub(super) fn can_start_again(&Case { situation, draft, .. }: &Case<'_>, target: &Managed<'_>) -> Result<(), Wait> {
    // Even a start would let the leader truncate it.
    if target.local().is_some_and(|local| !local.is_empty()) && situation.assessment.holds_lost_history(target.member) {
        let why = "it may hold the only good copy of the data; run `zk-autopilot recover`";
        require(Check::Dispute, false, || draft.refuse(NEEDS_PERSON, why))?;
    }
    match draft.action {
        Action::Stop(..) if target.pod().is_some() => {
            return match target.is_scaled_away() && target.member.seat != Some(Seat::Voter) {
                true => Ok(()),
                false => Err(draft.refuse(UNSAFE, "it is wanted, or has a vote")),
            };
        }
        Action::Start(_) => return Ok(()),
        _ if finishes_rebuild(situation, &draft.action) => return Ok(()),
        _ => {}
    }
    if let Some(cause) = outside_cause(situation, target) {
        require(Check::OutsideCause, false, || draft.refuse(OUTSIDE_CAUSE, &cause))?;
    }
    let why = match draft.action {
        Action::Restart(_) => restart_ruled_out(situation, target),
        // These have been approved, or found to lose no write.
        Action::SetDataAside(..) | Action::Stop(_, Some(_)) => None,
        _ => dispute(situation, target),
    };
    why.map_or(Ok(()), |why| Err(draft.refuse(NEEDS_PERSON, &why)))
}

/// Only a member that is of no use is stopped, so the tolerance stays as it is.
pub(super) fn leaves_quorum(&Case { situation, draft, .. }: &Case<'_>, target: &Managed<'_>) -> Result<(), Wait> {
    let (Situation { assessment, members, .. }, member) = (situation, target.member);
    if !needs_lock(situation, &draft.action) {
        return Ok(());
    }
    // A claim that is deleted cannot be brought back, so its rebuild is finished even if the member has recovered.
    let is_past_return = target.pod().is_some() && finishes_rebuild(situation, &draft.action);
    let may_vote = assessment.votes(member) != Some(false);
    if situation.is_of_use(member) && may_vote && !is_past_return {
        return Err(draft.refuse(UNSAFE, "it would lower the failure tolerance"));
    }
    if !target.is_scaled_away() {
        if !majority_serves(assessment, members) {
            return Err(no_majority());
        }
        // The leader counts a member that is still receiving a snapshot, and a stop would only begin that again.
        if !is_past_return {
            require_complete_view(&situation)?;
        }
    }
    require(Check::TrustedVoters, others_are_trusted_quorum(situation, target), || {
        draft.refuse(UNSAFE, "it would leave no quorum of trusted voters")
    })?;
    match assessment.leaves_quorum(member) {
        Err(why) if member.standing == Standing::InQuorum && may_vote => {
            require(Check::TrustedVoters, false, || draft.refuse(UNSAFE, why.trim_end_matches('.')))
        }
        _ => Ok(()),
    }
}
