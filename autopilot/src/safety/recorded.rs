//! A repair stops no member while a roll, a script or an eviction has one out.

use super::case::Case;
use super::consent::finishes_rebuild;
use super::managed::Managed;
use super::pods::ROLLING_OUT;
use crate::layers::journal::HostStop;
use crate::layers::model::{Action, Check, StopRecord, Wait, require};
use crate::layers::track::{Situation, is_well};

/// A member that does not come back holds the repairs of the others up for `deadAfter`.
pub(super) fn no_other_stop(&Case { situation, draft, .. }: &Case<'_>, target: &Managed<'_>) -> Result<(), Wait> {
    let is_stop = match draft.action {
        Action::Restart(_) => true,
        Action::Stop(..) => target.local().is_some(),
        Action::SetDataAside(..) => target.pod().is_some() && !finishes_rebuild(situation, &draft.action),
        _ => false,
    };
    let stop = of_pod(situation, target).or_else(|| on_host(situation, target).map(|it| (it.member.clone(), &it.by)));
    let (Some((member, by)), true) = (stop, is_stop && situation.has_quorum()) else { return Ok(()) };
    require(Check::OneStop, false, || {
        ROLLING_OUT.because(format!("Waiting for {member} to be back from {by}, before {} is stopped.", target.name()))
    })
}

/// A permission that has not been used holds nothing up: a budget may keep refusing it until this very repair is made.
fn of_pod<'a>(situation: Situation<'a>, target: &Managed<'_>) -> Option<(String, &'a String)> {
    let (assessment, set) = (situation.assessment, situation.members.stateful_set()?);
    let is_out = |address| {
        let is_gone = set.pods.get(address).is_none_or(|pod| pod.terminating);
        is_gone || assessment.member_at(address).is_some_and(|member| !is_well(assessment, member))
    };
    let mut others = set.stopped.iter().filter(|(address, _)| **address != target.member.address);
    others.find(|(address, _)| is_out(address)).map(|(address, by)| (address.to_string(), by))
}

fn on_host<'a>(situation: Situation<'a>, target: &Managed<'_>) -> Option<&'a StopRecord> {
    let (Situation { assessment, policy, now, .. }, dated) = (situation, situation.tracker.ledger.get()?);
    let is_awaited = |stop: &&HostStop| {
        let is_out = stop.member(assessment).is_some_and(|member| !is_well(assessment, member));
        is_out && !stop.is_of(target.member) && stop.record.age(dated.their_time(now)) < policy.dead_after
    };
    situation.held_stops().next().or_else(|| dated.ledger.stops.iter().find(is_awaited)).map(|stop| &stop.record)
}
