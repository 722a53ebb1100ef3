//! Takes members that have left out of the config.

use zk_exporter::membership::Seat;
use zk_exporter::process::duration::show;

use super::guard::{Draft, approve, require_floor};
use super::view::{Seated, View};
use super::{Plan, StepKind, Wait, WaitReason};
use crate::orders::{Intent, PodState, Policy};

pub(super) fn candidates(view: &View<'_>) -> Vec<Plan> {
    let candidate = |seated: Seated<'_>| match (seated.intent(), seated.serves()) {
        (Intent::Unwanted, true) => Some(Err(WaitReason::UnwantedMember.because(format!(
            "Leaving {} alone: it is not wanted, but it is running. Declare it, retire it or stop it.",
            seated.member.label()
        )))),
        (Intent::Retired, true) if !seated.votes() => Some(Err(WaitReason::UnwantedMember
            .because(format!("Waiting for {} to be stopped: it is retired and has no vote.", seated.member.label())))),
        (Intent::Unwanted | Intent::Retired, false) => Some(remove_departed(view, seated)),
        (Intent::Voter, false) => remove_long_dead(view, seated),
        _ => None,
    };
    view.seated().filter_map(candidate).collect()
}

fn remove_departed(view: &View<'_>, seated: Seated<'_>) -> Plan {
    view.require_complete_view()?;
    if seated.votes() {
        require_floor(view, seated.member, view.config.voters().len() - 1)?;
    }
    let (label, Policy { stable_for, dead_after, .. }) = (seated.member.label(), *view.policy);
    if seated.entry.is_none() {
        require_all_identified(view, &label)?;
    }
    // Removal would leave a member that is only restarting unable to start, so one that lingers just loses its vote.
    let pod = seated.entry.and_then(|entry| entry.pod);
    if seated.member.is_up() || matches!(pod, Some(PodState::Replica | PodState::Leaving)) {
        if !seated.votes() {
            return Err(WaitReason::UnwantedMember.because(format!("Waiting for {label} to be gone, to remove it.")));
        }
        let span = if seated.intent() == Intent::Retired { stable_for } else { dead_after };
        view.require_silence(seated, span, "loses its vote")?;
        let description = format!("Demote {label} to observer: it is not wanted, does not serve, and is not gone yet.");
        return approve(
            view,
            Draft::seat(StepKind::Demote, seated.member, seated.server.with_seat(Seat::Observer), description),
        );
    }

    let due = view.memory.gone_since(&seated.member.address).map(|since| since + stable_for);
    if let Some(due) = due.filter(|&due| view.now < due) {
        let message = format!("Waiting for the pod of {label} to stay gone for {}, to remove it.", show(stable_for));
        return Err(WaitReason::NotDeadYet.because(message).until(due));
    }
    view.require_silence(seated, if seated.entry.is_some() { stable_for } else { dead_after }, "is removed")?;
    approve(
        view,
        Draft::unseat(StepKind::Remove, seated, format!("Remove {label}: it has stopped, and is not wanted.")),
    )
}

fn require_all_identified(view: &View<'_>, unlisted: &str) -> Result<(), Wait> {
    let wanted = view.roster.wanted();
    match wanted.filter_map(|entry| view.assessment.member_at(&entry.address)).find(|member| member.id.is_none()) {
        None => Ok(()),
        Some(unknown) => Err(WaitReason::MemberUnidentified.because(format!(
            "Leaving {unlisted} alone: it may be {}, whose id is unknown. Start that member, or declare it as the \
             config names it.",
            unknown.address
        ))),
    }
}

fn remove_long_dead(view: &View<'_>, seated: Seated<'_>) -> Option<Plan> {
    let remove_after = view.policy.remove_after?;
    let description = format!("Remove {}, after {} out of the quorum.", seated.member.label(), show(remove_after));
    let step = approve(view, Draft::unseat(StepKind::Remove, seated, description));
    Some(step.and_then(|step| view.require_silence(seated, remove_after, "is removed").map(|()| step)))
}
