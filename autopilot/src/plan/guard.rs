//! Makes every step, and refuses any that would cost the quorum, the tolerance or the floor.

use zk_exporter::assess::Member;
use zk_exporter::membership::{Seat, Server, ServerId};

use super::view::{Seated, View};
use super::{Plan, Step, StepKind, Wait, WaitReason};
use crate::orders::Intent;
use crate::switch::Guard;

/// A step before it has been checked.
pub(super) struct Draft<'a> {
    pub kind: StepKind,
    pub member: &'a Member,
    pub id: ServerId,
    pub joining: Vec<Server>,
    pub leaving: Vec<ServerId>,
    pub description: String,
}

impl<'a> Draft<'a> {
    /// Gives `member` this line.
    pub fn seat(kind: StepKind, member: &'a Member, line: Server, description: String) -> Self {
        Self { kind, member, id: line.id, joining: vec![line], leaving: Vec::new(), description }
    }

    pub fn unseat(kind: StepKind, seated: Seated<'a>, description: String) -> Self {
        let id = seated.server.id;
        Self { kind, member: seated.member, id, joining: Vec::new(), leaving: vec![id], description }
    }
}

pub(super) fn approve(view: &View<'_>, draft: Draft<'_>) -> Plan {
    let Draft { kind, member, id, joining, leaving, description } = draft;
    let mut result = view.config.clone();
    result.servers.retain(|id, _| !leaving.contains(id));
    result.servers.extend(joining.iter().map(|server| (server.id, server.clone())));

    let (old_voters, new_voters) = (view.config.voters(), result.voters());
    if !leaving.is_empty() || !old_voters.is_subset(&new_voters) {
        view.require_complete_view()?;
    }
    if new_voters.len() < old_voters.len() {
        require_floor(view, member, new_voters.len())?;
    }

    let healthy = view.healthy_voters();
    let enfranchised = joining.iter().filter(|server| server.seat == Seat::Voter).map(|server| server.id);
    let healthy_after = healthy.iter().copied().chain(enfranchised).collect();
    let cost = match (view.config.failure_tolerance(&healthy), result.failure_tolerance(&healthy_after)) {
        (None, _) => Some("we do not see a quorum of the present voters"),
        (_, None) => Some("it would leave no healthy quorum"),
        (before, after) if after < before && kind != StepKind::Drain => Some("it would lower the failure tolerance"),
        _ => None,
    };
    if let Some(cost) = cost.filter(|_| Guard::Tolerance.is_on()) {
        return Err(WaitReason::Unsafe.because(format!("Will not {kind} {}: {cost}.", member.label())));
    }
    let from_version = view.config.version;
    let member = member.address.clone();
    Ok(Step { kind, member, id, description, from_version, joining, leaving, result, eviction: None })
}

/// The fewest voters that a step may leave. A short list may be a mistake, so only a StatefulSet or a retirement can
/// declare fewer than `minVoters`.
pub(super) fn floor(view: &View<'_>) -> usize {
    let retiring = view.seated().any(|seated| seated.votes() && seated.intent() == Intent::Retired);
    let wanted = view.roster.wanted().count();
    if view.roster.is_stateful_set() || retiring { view.policy.min_voters.min(wanted) } else { view.policy.min_voters }
}

pub(super) fn require_floor(view: &View<'_>, member: &Member, voters_left: usize) -> Result<(), Wait> {
    let floor = floor(view);
    if voters_left >= floor || Guard::Floor.is_off() {
        return Ok(());
    }
    Err(WaitReason::VoterFloor.because(format!(
        "The vote of {} stays: taking it would leave fewer voters than the floor of {floor}.",
        member.label()
    )))
}
