//! The conditions of a status.

use itertools::Itertools;
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use zk_exporter::assess::{FindingKind, Health, Quorum};

use super::reconfigurable::reconfigurable;
use super::repairable::repairable;
use super::subject::Subject;
use super::verdict::{Verdict, unknown, verdict};
use crate::layers::model::{Mode, WaitKind};
use crate::layers::planner::Decision;
use crate::layers::report::{Report, blocking};

/// A condition keeps its time for as long as it keeps its status.
pub(super) fn conditions(report: &Report, subject: &Subject<'_>, now: Timestamp) -> Vec<Condition> {
    let stored = &subject.stored.conditions;
    let condition = |(type_, (truth, reason, message)): (&str, Verdict)| {
        let status = truth.map_or("Unknown", |truth| if truth { "True" } else { "False" });
        let unchanged = stored.iter().find(|stored| stored.type_ == type_ && stored.status == status);
        Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: camel_case(&reason),
            message,
            observed_generation: report.spec.generation,
            last_transition_time: unchanged.map_or(Time(now), |stored| stored.last_transition_time.clone()),
        }
    };
    let verdicts = [
        ("Quorum", quorum(report)),
        ("ConfigConsistent", config_consistent(report)),
        ("Healthy", healthy(report)),
        ("Repairable", repairable(report, subject)),
        ("Reconfigurable", reconfigurable(report, subject)),
        ("Repairing", repairing(report)),
        ("Blocked", blocked(report)),
    ];
    let guarded = subject.guard.as_ref().map(|guard| ("Guarded", verdict(guard.is_up, guard.reason, &guard.message)));
    verdicts.into_iter().chain(guarded).map(condition).collect()
}

fn quorum(report: &Report) -> Verdict {
    let assessment = &report.assessment;
    match assessment.any_finding(FindingKind::QuorumLost) {
        Some(lost) => verdict(false, lost.kind.name, &assessment.cause_of(lost).message),
        None if assessment.quorum == Quorum::Held => verdict(true, "quorum_held", assessment.headline()),
        None => unknown(report),
    }
}

fn config_consistent(report: &Report) -> Verdict {
    let assessment = &report.assessment;
    let faults = [FindingKind::SplitBrain, FindingKind::ConfigDivergent, FindingKind::MemberNotVoting];
    match faults.into_iter().find_map(|kind| assessment.finding(kind)) {
        Some(fault) => verdict(false, fault.kind, &fault.message),
        None if assessment.members.iter().all(|member| member.config.is_none()) => unknown(report),
        None => verdict(true, "configs_agree", "Every serving member holds the same config, and has its place in it."),
    }
}

fn healthy(report: &Report) -> Verdict {
    let findings = report.assessment.all_findings();
    let faults = findings.iter().filter(|finding| finding.kind.health != Health::Healthy);
    match faults.clone().next() {
        _ if report.assessment.quorum == Quorum::Unknown => unknown(report),
        Some(assumed) if faults.clone().all(|fault| fault.kind.health == Health::Unknown) => {
            (None, assumed.kind.name.to_owned(), assumed.message.clone())
        }
        Some(gravest) => verdict(false, gravest.kind.name, faults.map(|fault| &fault.message).join(" ")),
        None => verdict(true, "healthy", "Nothing is wrong."),
    }
}

fn repairing(report: &Report) -> Verdict {
    let may_repair = report.spec.desired.as_ref().is_ok_and(|desired| desired.mode != Mode::Observe);
    match &report.decision {
        Decision::Act(step) => verdict(true, step.kind.name, &step.description),
        Decision::Wait { wait, next: Some(step) } if may_repair && wait.reason.kind == WaitKind::Pending => {
            verdict(true, step.kind.name, &step.description)
        }
        Decision::Wait { wait, .. } => verdict(false, wait.reason.name, &wait.message),
    }
}

fn blocked(report: &Report) -> Verdict {
    match blocking(&report.assessment, &report.decision) {
        Some(wait) => verdict(true, wait.reason.name, &wait.message),
        None => verdict(false, "not_blocked", "Nothing stands in the way of a step."),
    }
}

/// Kubernetes spells reasons `LikeThis`.
pub fn camel_case(snake_case: &str) -> String {
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect::<String>()
    };
    snake_case.split('_').map(capitalise).collect()
}
