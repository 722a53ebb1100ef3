//! When ZooKeeper is to be visited although no step is due, and what such a visit may conclude.

use zk_exporter::assess::{Assessment, Member, Quorum, Standing};
use zk_exporter::membership::Membership;

use super::claim::majority_serves;
use super::{Situation, Step, WaitReason, gates, pods};
use crate::ledger::Ledger;
use crate::orders::Roster;

/// Whether the ledger needs reading or writing, and the ensemble is in a state for that.
pub fn wants_visit(situation: Situation<'_>) -> bool {
    let Situation { assessment, roster, memory, now, .. } = situation;
    let held_back = memory.setbacks(None).any(|setback| setback.due > Some(now));
    match gates::pass(situation) {
        _ if held_back => false,
        Ok(_) => memory.custody.needs_visit(now) || memory.has_unrecorded_strays() || has_pod_errand(situation),
        // Who served a second ensemble must be on record before that one stops and the evidence is gone.
        Err(wait) if wait.reason == WaitReason::SecondEnsemble => {
            memory.has_unrecorded_strays() && assessment.quorum == Quorum::Held && majority_serves(assessment, roster)
        }
        Err(_) => false,
    }
}

fn has_pod_errand(situation: Situation<'_>) -> bool {
    let Some(record) = situation.roster.deployment().and(situation.memory.custody.record()) else { return false };
    let mut tidied = record.ledger.clone();
    pods::tidy(situation, &mut tidied);
    tidied != record.ledger || pods::wants_size(situation)
}

/// The config, if the one leader itself has just shown it.
pub fn settled_config(assessment: &Assessment) -> Option<&Membership> {
    gates::sole_leader(assessment).ok()?.config.as_ref().filter(|config| !config.voters_only)
}

/// A member that has left for good is owed no vote, so a later scale-up is not taken for its return.
pub fn forget_unwanted(ledger: &mut Ledger, assessment: &Assessment, roster: &Roster) {
    let ids: Option<Vec<_>> = roster.wanted().map(|entry| assessment.member_at(&entry.address)?.id).collect();
    if let Some((ids, config)) = ids.zip(settled_config(assessment)) {
        ledger.taken.retain(|&id| ids.contains(&id) || config.seat(id).is_some());
    }
}

/// The server to open the session with: a declared one, since it gets the credentials; not the one that the step
/// disturbs, if there is a choice; and the leader, which saves a hop.
pub fn entrance<'a>(assessment: &'a Assessment, step: Option<&Step>) -> Option<&'a Member> {
    let serving = assessment.members.iter().filter(|member| member.declared && member.standing == Standing::InQuorum);
    serving.max_by_key(|member| (step.is_none_or(|step| member.address != step.member), member.claims_to_lead()))
}
