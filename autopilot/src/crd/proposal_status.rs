//! A proposal as the status, or a host's state file, shows it.

use std::time::Duration;

use jiff::Timestamp;
use zk_exporter::discover::Address;
use zk_exporter::probe::Reason;

use super::proposal::{Evidence, ProposalStatus};
use crate::layers::model::{LastServed, Proposal, fingerprint_of};
use crate::layers::report::Report;

/// A probe that came too late changes no fact, so it does not void an approval. No step is taken on such a probe.
pub fn proposal_status(report: &Report, stored: Option<&ProposalStatus>, now: Timestamp) -> Option<ProposalStatus> {
    let was_late = |stored: &ProposalStatus| {
        let member = report.assessment.members.iter().find(|member| member.address.to_string() == stored.member);
        // A member that is frozen is late at every probe.
        stored.cause != Proposal::HUNG
            && member.is_some_and(|member| member.errors.values().any(|error| error.reason == Reason::Timeout))
    };
    match (&report.notes.proposal, stored) {
        _ if report.spec.desired.as_ref().is_ok_and(|desired| desired.is_recovering()) => None,
        (Some(proposal), Some(stored)) if proposal.pod == stored.pod && was_late(stored) => Some(stored.clone()),
        (Some(proposal), _) => Some(describe(proposal, stored, now)),
        (None, _) => stored.filter(|stored| report.notes.is_blind || was_late(stored)).cloned(),
    }
}

/// What a person is reading stays as it is while the facts do. If the same facts arise again later, they get another
/// id, so that an approval that was left lying about approves nothing.
fn describe(proposal: &Proposal, stored: Option<&ProposalStatus>, now: Timestamp) -> ProposalStatus {
    if let Some(stored) = stored.filter(|stored| fingerprint_of(&stored.id) == proposal.fingerprint) {
        return stored.clone();
    }
    ProposalStatus {
        id: format!("{}-{:x}", proposal.fingerprint, now.as_millisecond()),
        pod: proposal.pod.clone(),
        member: proposal.member.to_string(),
        cause: proposal.cause.to_string(),
        message: proposal.message.clone(),
        set_aside: proposal.set_aside.clone(),
        claims: proposal.claims.clone(),
        evidence: proposal.evidence.iter().map(|(member, seen)| evidence(member, seen.as_ref(), now)).collect(),
    }
}

fn evidence(member: &Address, seen: Option<&(LastServed, Duration)>, now: Timestamp) -> Evidence {
    let member = member.to_string();
    let Some((last_served, age)) = seen else { return Evidence { member, ..Evidence::default() } };
    Evidence {
        member,
        role: last_served.role.map(|role| role.to_string()),
        config_version: last_served.config.as_ref().map(|config| config.version.to_string()),
        voters: last_served.config.iter().flat_map(|config| config.voters()).map(|id| id.0).collect(),
        zxid: last_served.zxid.map(|zxid| zxid.to_string()),
        znodes: last_served.znodes.and_then(|count| count.try_into().ok()),
        seen: now.checked_sub(*age).ok().map(|time| format!("{time:.0}")),
    }
}
