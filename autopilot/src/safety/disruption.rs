//! What the disruption guard says to the eviction or the deletion of a member's pod.

use std::time::Duration;

use zk_exporter::assess::{Member, Quorum, Standing, Verdict};
use zk_exporter::probe::Reason;
use zk_exporter::process::duration::show;

use super::maintenance::{Maintenance, OpenStop};
use crate::layers::model::{MemberList, Policy};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ruling {
    /// Nothing that counts is stopped, so no record is taken.
    Pass,
    /// Perhaps with a warning.
    Admit(Option<String>),
    Refuse(String),
}

#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Disruption<'a> {
    pub member: &'a Member,
    /// Whether the StatefulSet itself deletes the pod.
    pub is_rollout: bool,
    /// For how long the present pods have had no quorum.
    pub outage: Duration,
    pub policy: &'a Policy,
}

impl<'a> Disruption<'a> {
    pub fn new(member: &'a Member, is_rollout: bool, outage: Duration, policy: &'a Policy) -> Self {
        Self { member, is_rollout, outage, policy }
    }
}

/// Whether pods are Ready and no member says how it is, which may be a fault of our own network.
pub fn is_blind(assessment: &Verdict, members: &MemberList) -> bool {
    let is_silent = assessment.members.iter().all(|member| member.is_unseen());
    let any_ready = members.stateful_set().is_some_and(|set| set.pods.values().any(|pod| pod.ready));
    assessment.own_failure.is_some() || (is_silent && any_ready)
}

pub fn rule(maintenance: Maintenance<'_>, disruption: Disruption<'_>) -> Ruling {
    let (Maintenance { assessment, members, .. }, member) = (maintenance, disruption.member);
    let is_drained = members.entry(&member.address).is_some_and(|entry| !entry.intent.is_wanted())
        && assessment.votes(member) == Some(false);
    if is_drained || !runs(assessment, members, member) {
        return Ruling::Pass;
    }
    if assessment.quorum != Quorum::Held {
        return in_outage(maintenance, disruption).map_or_else(Ruling::Refuse, |warning| Ruling::Admit(Some(warning)));
    }
    match maintenance.may_stop(member) {
        Ok(()) => Ruling::Admit(None),
        Err(refusal) if refusal.is_indispensable && maintenance.never_spares_a_voter() => {
            let warning = "This ensemble can never spare this voter, so writes stop until the pod is back.";
            Ruling::Admit(Some(warning.to_owned()))
        }
        Err(refusal) => Ruling::Refuse(refusal.message),
    }
}

/// False for a pod that is pending, has ended, is terminating already, or is on a lost node.
fn runs(assessment: &Verdict, members: &MemberList, member: &Member) -> bool {
    let Some((set, pod)) = members.stateful_set().and_then(|set| Some((set, set.pods.get(&member.address)?))) else {
        return false;
    };
    // A pod that was not Ready when its node died gets no mark. A live node would refuse or accept the connection.
    let is_silent = !member.is_frozen() && member.errors.values().all(|error| error.reason != Reason::Refused);
    let is_unmarked = is_silent && !pod.ready && assessment.quorum != Quorum::Held;
    let is_lost = member.standing == Standing::Down && (set.unreachable.contains(&member.address) || is_unmarked);
    pod.ip.is_some() && !pod.terminating && !is_lost
}

/// A rollout could be the cure, and an ensemble of one or two would otherwise hold its node for ever.
fn in_outage(maintenance: Maintenance<'_>, disruption: Disruption<'_>) -> Result<String, String> {
    let (Maintenance { assessment, members, .. }, Disruption { member, outage, policy, .. }) =
        (maintenance, disruption);
    maintenance.require_undisputed(member)?;
    if !disruption.is_rollout && !maintenance.never_spares_a_voter() {
        return Err("There is no quorum, and any member may be needed to restore one.".to_owned());
    }
    if outage < policy.hung_timer() {
        return Err(format!(
            "There is no quorum. Pods go one at a time, each after {} without one.",
            show(policy.hung_timer())
        ));
    }
    let is_awaited = |stop: &&OpenStop| {
        let Some(other) = assessment.members.iter().find(|it| stop.record.is_of(&it.address)) else { return false };
        match members.pod(&other.address) {
            Some(pod) if stop.record.uid.as_ref() == Some(&pod.uid) => {
                members.stateful_set().is_some_and(|set| !set.stuck.contains(&other.address))
            }
            _ => !other.is_up() && outage < policy.dead_after,
        }
    };
    maintenance.other_stops(member).find(is_awaited).map_or(Ok(()), |stop| Err(maintenance.awaiting(stop)))?;
    Ok("There is no quorum. The pod goes, since the outage has lasted and a new pod may end it.".to_owned())
}
