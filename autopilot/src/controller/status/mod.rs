//! A report as a status. Nothing here does I/O or reads a clock.

mod conditions;
mod members;
mod proposal;
mod readiness;
mod recovery;
mod scaling;
mod steps;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use jiff::Timestamp;
use zk_exporter::assess::Member;
use zk_exporter::discover::Address;

pub use conditions::camel_case;
use conditions::conditions;
pub use members::is_ailing;

use crate::orders::Roster;
use crate::plan::WaitReason;
use crate::report::Report;
use crate::resource::{EnsembleStatus, FindingStatus, NextStep, Waiting};

/// The resource as it is now, which may be newer than the one that a report was made from.
pub struct Subject<'a> {
    pub name: &'a str,
    pub generation: Option<i64>,
    pub retire: &'a [String],
    pub stored: &'a EnsembleStatus,
    /// What the names of ailing pods resolve to.
    pub names: BTreeMap<Address, Vec<IpAddr>>,
    /// Whether the resource asks for restarts, and the API server says that we may not evict.
    pub lacks_grant: bool,
    pub lease_duration: Duration,
}

/// Equal to the stored one if nothing has changed.
pub fn status(report: &Report, subject: &Subject<'_>, identity: &str, now: Timestamp) -> EnsembleStatus {
    let stored = subject.stored;
    let assessment = &*report.assessment;
    let roster = report.brief.orders.as_ref().ok().map(|orders| &orders.roster);
    let count = |number: usize| i32::try_from(number).unwrap_or(i32::MAX);

    let trusted = roster.filter(|_| !report.notes.may_be_impostor);
    let voter_pods =
        trusted.and_then(|it| scaling::voter_pods(assessment, it)).unwrap_or_else(|| stored.voter_pods.clone());
    let unfit_volumes = trusted.map(|roster| scaling::unfit_volumes(assessment, roster)).unwrap_or_default();
    let spent_retirements = scaling::spent_retirements(report, subject);
    // A mistake in the spec, such as a misspelt retirement, must not open the guard.
    let (min_quorum_replicas, scale_target) = match &report.brief.orders {
        Err(wait) if wait.reason != WaitReason::Stopped => (stored.min_quorum_replicas, stored.scale_target.clone()),
        _ => (
            roster.filter(|it| it.is_stateful_set()).map(|it| count(scaling::min_quorum_replicas(report, it))),
            roster.and_then(Roster::deployment).map(scaling::scale_target),
        ),
    };

    EnsembleStatus {
        observed_generation: report.brief.generation,
        holder: identity.to_owned(),
        quorum: assessment.quorum.to_string(),
        leader: assessment.leading_member().map(|leader| short_name(leader, roster)),
        voters: count(assessment.voters),
        healthy_voters: count(assessment.healthy_voters),
        failure_tolerance: count(assessment.failure_tolerance),
        min_quorum_replicas,
        scale_target,
        recovery: recovery::recovery(report, subject, &voter_pods),
        proposal: proposal::status(report, stored.proposal.as_ref(), now),
        config_version: assessment.config.as_ref().map(|config| config.version.to_string()),
        members: assessment.members.iter().map(|member| members::status(member, roster, subject)).collect(),
        findings: (assessment.findings.iter())
            .map(|it| FindingStatus {
                kind: it.kind.to_string(),
                message: it.message.clone(),
                advice: it.advice.into(),
            })
            .chain(scaling::findings(report, &unfit_volumes))
            .chain(scaling::forgotten_retirements(&spent_retirements))
            .collect(),
        next_step: report.decision.step().map(|step| NextStep {
            step: step.kind.to_string(),
            member: step.member.to_string(),
            message: step.description.clone(),
        }),
        waiting: report
            .decision
            .wait()
            .map(|it| Waiting { reason: it.reason.to_string(), message: it.message.clone() }),
        recent_steps: steps::recent(report, &stored.recent_steps),
        due_steps: report.due.clone().map_or_else(|| stored.due_steps.clone(), Vec::from_iter),
        mode: report.brief.orders.as_ref().ok().map(|orders| orders.mode),
        history_id: report.ledger.as_ref().map(|ledger| ledger.history.clone()).or_else(|| stored.history_id.clone()),
        conditions: conditions(report, subject, now),
        spent_retirements,
        voter_pods,
        unfit_volumes,
    }
}

/// A pod's name where there is one, to keep `kubectl get` narrow.
fn short_name(member: &Member, roster: Option<&Roster>) -> String {
    roster.and_then(|roster| roster.entry(&member.address)?.pod_name()).unwrap_or_else(|| member.address.to_string())
}
