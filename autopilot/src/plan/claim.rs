//! Whether the ensemble that answers is the real one. A member that bootstraps alone is a quorum of one.

use zk_exporter::assess::{Assessment, FindingKind, Quorum, Standing};
use zk_exporter::membership::majority;

use super::{Situation, Step, StepKind, Wait, WaitReason, gates};
use crate::orders::{Entry, PodState, Roster};

pub(super) fn majority_serves(assessment: &Assessment, roster: &Roster) -> bool {
    most_serve(assessment, roster.wanted())
}

/// Retired pods count too, or retiring the real members would leave an impostor as the majority.
fn is_backed(assessment: &Assessment, roster: &Roster) -> bool {
    let should_run = |entry: &&Entry| entry.intent.is_wanted() || entry.pod == Some(PodState::Replica);
    majority_serves(assessment, roster) && most_serve(assessment, roster.entries().iter().filter(should_run))
}

fn most_serve<'a>(assessment: &Assessment, entries: impl Iterator<Item = &'a Entry> + Clone) -> bool {
    let members = entries.clone().filter_map(|entry| assessment.member_at(&entry.address));
    members.filter(|member| member.standing == Standing::InQuorum).count() >= majority(entries.count())
}

/// Making an ensemble ours takes more than looking after one that is. `step` is the one that is due, if any is.
pub fn may_claim(assessment: &Assessment, roster: &Roster, step: Option<&Step>) -> Result<(), Wait> {
    // It was planned only with a majority behind the leader, and may be what ends a second ensemble.
    if step.is_some_and(|step| step.kind == StepKind::Rebuild) {
        return Ok(());
    }
    gates::sole_leader(assessment)?;
    if is_backed(assessment, roster) { Ok(()) } else { Err(gates::no_majority()) }
}

/// Scaling down to an impostor, or deleting the others' volumes, loses the data. This does not go by the reason for
/// waiting, which names only the first obstacle.
pub(super) fn may_be_impostor(situation: Situation<'_>) -> bool {
    let Situation { assessment, roster, memory, .. } = situation;
    let is_vouched_for = memory.custody.is_confirmed() || is_backed(assessment, roster);
    assessment.finding(FindingKind::SplitBrain).is_some()
        || memory.custody.barred().is_some_and(|wait| wait.reason == WaitReason::HistoryChanged)
        || (assessment.quorum == Quorum::Held && !is_vouched_for)
}
