//! One ensemble: the verdict first, then the cause, then the evidence.

use std::time::SystemTime;

use maud::{Markup, html};

use super::{EnsemblePanel, autopilot, configs, findings, members, picture, risks, timeline, words};
use crate::assess::{Assessment, FindingKind, Quorum, Verdict};
use crate::audit;

pub(super) fn render(panel: &EnsemblePanel, now: SystemTime) -> Markup {
    let EnsemblePanel { name, assessment, autopilot, .. } = panel;
    let is_probed = !assessment.members.is_empty();
    html! {
        div.card.verdict.(panel.health()) {
            div.title { h1 { (name) } (words::badge(panel.health())) }
            p { (meaning(assessment)) @if let Some(age) = words::age(panel) { " " mark { (age) } } }
            @if is_probed { (figures(assessment)) }
            (timeline::last_incident(&panel.timeline))
            @if let Some(canary) = &assessment.canary { p #canary { (canary.summary()) } }
        }
        div.columns {
            div {
                @if is_probed { (findings::render(assessment.all_findings(), &panel.timeline)) }
                @if let Some(state) = autopilot { (autopilot::render(state, panel)) }
            }
            @if is_probed { (picture::render(assessment)) }
        }
        (timeline::render(&panel.timeline))
        @if is_probed { (configs::render(assessment)) (members::render(assessment)) }
        @if let Some(state) = autopilot { (autopilot::recent_steps(&state.recent_steps)) }
        @if is_probed { (risks::render(&audit::of(assessment, now))) }
    }
}

/// What the verdict means for the ensemble's clients.
fn meaning(assessment: &Verdict) -> String {
    if let Some(failure) = &assessment.own_failure {
        return failure.clone();
    }
    let is_split = assessment.finding(FindingKind::SplitBrain).is_some();
    match (assessment.quorum, assessment.failure_tolerance) {
        _ if assessment.members.is_empty() => "No member has been probed.".into(),
        _ if is_split => "Clients may see different data, depending on the member that they reach.".into(),
        _ if assessment.nothing_listens() => {
            "Nothing listens at any member's address. If those are right, the ensemble is down.".into()
        }
        (Quorum::Unknown, _) => "No member says whether it serves, so the state is not known from here.".into(),
        (Quorum::Lost, _) => "It takes no writes.".into(),
        _ if assessment.voters_are_assumed() => {
            "It takes writes. Who votes is not known, so no voter is known to be spare.".into()
        }
        (Quorum::Held, 0) => "It takes writes, and one more failure can stop it.".into(),
        (Quorum::Held, 1) => "It takes writes, and can lose any one voter.".into(),
        (Quorum::Held, spare) => format!("It takes writes, and can lose any {spare} voters."),
    }
}

fn figures(assessment: &Verdict) -> Markup {
    let Assessment { quorum, voters, healthy_voters, failure_tolerance, leader, .. } = &**assessment;
    let is_assumed = assessment.voters_are_assumed();
    html! {
        dl.figures {
            div { dt { "Quorum" } dd { (quorum) } }
            @if *quorum == Quorum::Held {
                div {
                    dt { "Healthy voters" @if is_assumed { " (assumed)" } }
                    dd { (healthy_voters) " of " (voters) }
                }
                div { dt { "Failure tolerance" } dd { @if is_assumed { "not known" } @else { (failure_tolerance) } } }
            }
            div { dt { "Leader" } dd { @if let Some(leader) = leader { (leader) } @else { "none seen" } } }
        }
    }
}
