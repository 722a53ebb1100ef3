//! The whole status.

use std::time::Duration;

use jiff::Timestamp;
use zk_exporter::assess::{AnyFinding, Member};

use super::conditions::conditions;
use super::members::{member_status, stuck_pods};
use super::subject::Subject;
use super::{recovery, scaling, steps};
use crate::layers::crd::{EnsembleStatus, FindingStatus, NextStep, Waiting, proposal_status};
use crate::layers::k8s::layout::STOPPED;
use crate::layers::model::MemberList;
use crate::layers::report::Report;

/// Equal to the stored one if nothing has changed.
pub fn build_status(report: &Report, subject: &Subject<'_>, identity: &str, now: Timestamp) -> EnsembleStatus {
    let stored = subject.stored;
    let assessment = &*report.assessment;
    let members = report.spec.desired.as_ref().ok().map(|desired| &desired.members);
    let count = |number: usize| i32::try_from(number).unwrap_or(i32::MAX);

    let trusted = if report.notes.may_be_impostor { None } else { members };
    let voter_pods =
        trusted.and_then(|it| scaling::voter_pods(assessment, it)).unwrap_or_else(|| stored.voter_pods.clone());
    let unfit_volumes = trusted.map(|members| scaling::unfit_volumes(assessment, members)).unwrap_or_default();
    let spent_retirements = scaling::spent_retirements(report, subject);
    // A mistake in the spec, such as a misspelt retirement, must not open the guard.
    let (min_quorum_replicas, scale_target, scale_to_zero_loses_data) = match &report.spec.desired {
        Err(wait) if wait.reason != STOPPED => {
            (stored.min_quorum_replicas, stored.scale_target.clone(), stored.scale_to_zero_loses_data)
        }
        _ => (
            members.filter(|it| it.is_stateful_set()).map(|it| count(scaling::min_quorum_replicas(report, it))),
            members.and_then(MemberList::stateful_set).map(scaling::scale_target),
            members
                .and_then(MemberList::stateful_set)
                .is_some_and(|set| scaling::loses_data_at_zero(assessment, set, stored.scale_to_zero_loses_data)),
        ),
    };
    let timeline = subject.stores_timeline.then(|| report.timeline.update_of(&stored.timeline.json(), Duration::MAX));

    EnsembleStatus {
        observed_generation: report.spec.generation,
        holder: identity.to_owned(),
        quorum: assessment.quorum.to_string(),
        leader: assessment.leading_member().map(|leader| short_name(leader, members)),
        voters: count(assessment.voters),
        healthy_voters: count(assessment.healthy_voters),
        failure_tolerance: count(assessment.failure_tolerance),
        min_quorum_replicas,
        scale_target,
        scale_to_zero_loses_data,
        recovery: recovery::recovery(report, subject, &voter_pods),
        proposal: proposal_status(report, stored.proposal.as_ref(), now),
        outage_restarts: stored.outage_restarts.clone(),
        stops: stored.stops.clone(),
        stop_answer: stored.stop_answer.clone(),
        held_rollout: stored.held_rollout.clone(),
        config_version: assessment.config.as_ref().map(|config| config.version.to_string()),
        members: assessment.members.iter().map(|member| member_status(member, assessment, members, subject)).collect(),
        findings: (assessment.all_findings().iter().map(finding_status))
            .chain(members.and_then(MemberList::stateful_set).into_iter().flat_map(stuck_pods))
            .chain(demotions(report, stored))
            .chain(scaling::findings(report, &unfit_volumes))
            .chain(scaling::forgotten_retirements(&spent_retirements))
            .collect(),
        next_step: report.decision.step().map(|step| NextStep {
            step: step.kind.name.to_owned(),
            member: step.member.to_string(),
            message: step.description.clone(),
        }),
        waiting: report
            .decision
            .wait()
            .map(|it| Waiting { reason: it.reason.name.to_owned(), message: it.message.clone() }),
        recent_steps: steps::recent(report, &stored.recent_steps),
        timeline: timeline.flatten().map_or_else(|| stored.timeline.clone(), Into::into),
        due_steps: report.due.clone().map_or_else(|| stored.due_steps.clone(), Vec::from_iter),
        mode: report.spec.desired.as_ref().ok().map(|desired| desired.mode),
        history_id: report.ledger.as_ref().map(|ledger| ledger.history.clone()).or_else(|| stored.history_id.clone()),
        conditions: conditions(report, subject, now),
        spent_retirements,
        voter_pods,
        unfit_volumes,
    }
}

fn finding_status(AnyFinding { kind, message, advice, follows_from, .. }: &AnyFinding) -> FindingStatus {
    let cause = follows_from.map(|cause| format!(" It follows from {cause}.")).unwrap_or_default();
    FindingStatus { kind: kind.name.into(), message: format!("{message}{cause}"), advice: advice.clone() }
}

/// A replica that took over during the outage has seen no config, so it keeps what its predecessor said.
fn demotions(report: &Report, stored: &EnsembleStatus) -> Option<FindingStatus> {
    const KIND: &str = "voters_demoted";
    if report.assessment.config.is_none() && report.spec.desired.is_ok() {
        return stored.findings.iter().find(|finding| finding.kind == KIND).cloned();
    }
    let advice = "Keep the voters running on their own data. A demoted member gets its vote back once it serves, \
                  which it can do only beside a quorum.";
    Some(FindingStatus { kind: KIND.to_owned(), message: report.notes.demotions.clone()?, advice: advice.to_owned() })
}

/// A pod's name where there is one, to keep `kubectl get` narrow.
fn short_name(member: &Member, members: Option<&MemberList>) -> String {
    members.and_then(|members| members.entry(&member.address)?.pod_name()).unwrap_or_else(|| member.address.to_string())
}
