//! Takes the votes of running members that are retired, or named as observers.

use zk_exporter::assess::Standing;
use zk_exporter::membership::Seat;

use super::guard::{Draft, approve, require_floor};
use super::view::{Seated, View};
use super::{Plan, StepKind, WaitReason, claim, gates};
use crate::orders::{Entry, Intent};
use crate::switch::Guard;

pub(super) fn candidates(view: &View<'_>, admissions: &[Plan]) -> Vec<Plan> {
    // A member that is about to get its vote makes up for the one that is taken, so it goes first.
    if admissions.iter().any(|plan| plan.as_ref().is_err_and(|wait| wait.reason == WaitReason::Stabilizing)) {
        return Vec::new();
    }
    let to_drain = |seated: &Seated<'_>| {
        seated.votes() && seated.serves() && matches!(seated.intent(), Intent::Retired | Intent::Observer)
    };
    // Draining the leader forces an election, so it goes last.
    let (leader, followers): (Vec<_>, Vec<_>) =
        view.seated().filter(to_drain).partition(|seated| seated.member.address == view.leader.address);
    let next = if followers.is_empty() { leader } else { followers };
    next.into_iter().map(|seated| drain(view, seated)).collect()
}

fn drain(view: &View<'_>, seated: Seated<'_>) -> Plan {
    if !claim::majority_serves(view.assessment, view.roster) && Guard::DrainMajority.is_on() {
        return Err(gates::no_majority());
    }
    let label = seated.member.label();
    let stranded = view.seated().find(|other| other.votes() && other.member.standing == Standing::NotServing);
    let stranded = stranded.filter(|_| Guard::StrandedVoter.is_on());
    if let Some(stranded) = stranded.filter(|_| seated.member.address == view.leader.address) {
        return Err(WaitReason::Unsafe.because(format!(
            "Will not drain the leader, {label}, while {} is stranded: it could win the election.",
            stranded.member.label()
        )));
    }
    // Whoever replaces it gets the vote first, however long that takes.
    let wanted = view.roster.entries().iter().filter(|entry| entry.intent == Intent::Voter);
    let lacks_vote =
        |entry: &&Entry| view.assessment.member_at(&entry.address).is_none_or(|it| it.seat != Some(Seat::Voter));
    if let Some(awaited) =
        wanted.clone().find(lacks_vote).filter(|_| view.config.voters().len() <= wanted.clone().count())
    {
        require_floor(view, seated.member, view.config.voters().len() - 1)?;
        let message = format!("Waiting for {} to get its vote, before that of {label} is taken.", awaited.address);
        return Err(WaitReason::MemberNotReady.because(message));
    }
    // On Kubernetes the pods leave whatever we do, and must not take their votes along.
    let is_ailing = |other: &Seated<'_>| other.intent() == Intent::Voter && other.votes() && !other.serves();
    let is_last = view.config.voters().len() <= wanted.count() + 1 && !view.roster.is_stateful_set();
    if let Some(ailing) = view.seated().find(is_ailing).filter(|_| is_last) {
        let message = format!("Waiting for {} to serve, before the vote of {label} is taken.", ailing.member.label());
        return Err(WaitReason::MemberNotReady.because(message));
    }
    let why = if seated.intent() == Intent::Retired { "retired" } else { "named as an observer" };
    if view.roster.pravega().is_some() {
        let description =
            format!("Take {label} out of the config: it is {why}, and its pod would promote an observer.");
        return approve(view, Draft::unseat(StepKind::Drain, seated, description));
    }
    let description = format!("Take the vote of {label}: it is {why}.");
    approve(view, Draft::seat(StepKind::Drain, seated.member, seated.server.with_seat(Seat::Observer), description))
}
