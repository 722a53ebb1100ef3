//! Gives wanted members their place in the config, and their vote.

use std::time::Instant;

use zk_exporter::assess::{Member, Standing};
use zk_exporter::membership::{Seat, ServerId, majority};
use zk_exporter::probe::Role;
use zk_exporter::process::duration::show;

use super::guard::{Draft, approve};
use super::likeness::Difference;
use super::view::{Seated, View};
use super::{Plan, StepKind, Wait, WaitReason, line};
use crate::orders::Intent;
use crate::switch::Guard;

pub(super) fn candidates(view: &View<'_>) -> Vec<Plan> {
    let candidate = |entry: &crate::orders::Entry| {
        let member = view.assessment.member_at(&entry.address)?;
        match (entry.intent, member.seat) {
            (Intent::Voter, None) => Some(add(view, member, Seat::Voter)),
            (Intent::Observer, None) => Some(add(view, member, Seat::Observer)),
            (Intent::Voter, Some(Seat::Observer)) => {
                view.seated().find(|seated| seated.member.address == member.address).map(|seated| promote(view, seated))
            }
            _ => None,
        }
    };
    view.roster.entries().iter().filter_map(candidate).collect()
}

/// The second half of a detach. It waits for no timer, because a member that restarts while it is absent from the
/// config does not come up again.
pub(super) fn finish_readmission(view: &View<'_>) -> Option<Plan> {
    let line = view.memory.custody.record()?.detached().filter(|line| view.config.seat(line.id).is_none())?;
    let member = view.assessment.member_with(line.id)?;
    view.roster.entry(&member.address).filter(|entry| entry.intent == Intent::Voter)?;
    if view.memory.in_sync_since(line.id).is_none() || member.role != Some(Role::Follower) {
        let message = format!("Waiting for {} to follow the leader again, to add it as a voter.", member.label());
        // One that does not come back must not hold up the steps for others.
        return view.memory.is_readmitting(view.now).then(|| Err(WaitReason::Stabilizing.because(message)));
    }
    require_own_data(view, member).ok()?;
    let description = format!("Add {} as a voter, which completes its promotion.", member.label());
    Some(approve(view, Draft::seat(StepKind::Add, member, line.with_seat(Seat::Voter), description)))
}

fn add(view: &View<'_>, member: &Member, seat: Seat) -> Plan {
    require_stability(view, member)?;
    let role = if seat == Seat::Voter { "a voter" } else { "an observer" };
    let description = format!("Add {} as {role}: it is wanted, in sync, and absent from the config.", member.label());
    approve(view, Draft::seat(StepKind::Add, member, line::declared(view, member, seat)?, description))
}

fn promote(view: &View<'_>, observer: Seated<'_>) -> Plan {
    let member = observer.member;
    require_stability(view, member)?;
    let as_voter = |kind, description| Draft::seat(kind, member, observer.server.with_seat(Seat::Voter), description);

    // ZooKeeper does not count an observer towards the new quorum, not even the one that is being promoted.
    if view.healthy_voters().len() >= majority(view.config.voters().len() + 1) {
        let description = format!("Promote {} to voter: it is wanted and in sync.", member.label());
        return approve(view, as_voter(StepKind::Promote, description));
    }
    let is_dead = |seated: &Seated<'_>| view.require_silence(*seated, view.policy.dead_after, "is dead").is_ok();
    if let Some(dead) = view.seated().filter(|seated| seated.votes() && !seated.serves()).find(is_dead) {
        let description = format!("Give {} the vote of {}, which is dead.", member.label(), dead.member.label());
        let mut swap = as_voter(StepKind::Swap, description);
        swap.joining.push(dead.server.with_seat(Seat::Observer));
        return approve(view, swap);
    }
    // A successor must be able to finish this without knowing the line that it had.
    line::declared(view, member, Seat::Voter)?;
    let description = format!(
        "Take observer {} out of the config, to add it as a voter: the new quorum needs its vote.",
        member.label()
    );
    approve(view, Draft::unseat(StepKind::Detach, observer, description))
}

pub(super) fn require_stability(view: &View<'_>, member: &Member) -> Result<(), Wait> {
    require_own_data(view, member)?;
    let label = member.label();
    let since = member.id.and_then(|id: ServerId| view.memory.in_sync_since(id));
    match since.map(|since| since + view.policy.stable_for) {
        Some(_) if difference(view, member).is_some() => Err(WaitReason::Stabilizing
            .because(format!("Waiting to see {label} with as many znodes as the leader at the same zxid."))),
        Some(due) if view.now >= due || Guard::StableFor.is_off() => defer_to_readiness(view, &label, since),
        Some(due) => Err(WaitReason::Stabilizing
            .because(format!("Waiting for {label} to stay in sync for {}.", show(view.policy.stable_for)))
            .until(due)),
        None if member.standing == Standing::InQuorum => Err(WaitReason::MemberNotReady.because(format!(
            "Waiting for {label} to catch up with the leader, with the same data, and to answer conf."
        ))),
        None => Err(WaitReason::MemberNotReady.because(format!("Waiting for {label} to join the quorum."))),
    }
}

/// pravega's readiness probe promotes an observer by removing and adding it, and a step of ours would only race that.
fn defer_to_readiness(view: &View<'_>, label: &str, in_sync_since: Option<Instant>) -> Result<(), Wait> {
    let due = view.roster.pravega().zip(in_sync_since.max(view.memory.config_changed_at()));
    match due.map(|(pravega, since)| since + pravega.promotes_within).filter(|&due| view.now < due) {
        None => Ok(()),
        Some(due) => {
            Err(WaitReason::Stabilizing.because(format!("Waiting for the pod of {label} to promote it.")).until(due))
        }
    }
}

fn difference(view: &View<'_>, member: &Member) -> Option<Difference> {
    view.memory.differences.of(member.id?).filter(|_| Guard::ForeignData.is_on())
}

fn require_own_data(view: &View<'_>, member: &Member) -> Result<(), Wait> {
    let why = if member.id.is_some_and(|id| view.memory.is_foreign(id)) && Guard::ForeignData.is_on() {
        "it has served another history, and has not been seen with this one's data since. Unless that has been done,"
    } else if difference(view, member) == Some(Difference::Confirmed) {
        "it has had another number of znodes than the leader at the same zxid. Compare all members' numbers, since the \
         leader may be the odd one. If it is this member,"
    } else {
        return Ok(());
    };
    Err(WaitReason::ForeignData.because(format!(
        "Leaving {} alone: {why} stop it, move its data directory aside, and start it with this ensemble's config.",
        member.label()
    )))
}
