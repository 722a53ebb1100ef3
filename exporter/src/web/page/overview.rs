//! Several ensembles: a row for each that needs attention, and the names of the rest.

use itertools::Itertools;
use maud::{Markup, html};

use super::{EnsemblePanel, autopilot, words};
use crate::assess::{Health, Quorum};
use crate::timeline::Kind;

/// `1 critical, 2 degraded, 37 healthy`, of panels that are in order.
pub(super) fn summary(panels: &[EnsemblePanel]) -> String {
    let counts = counts(panels).map(|(count, health)| format!("{count} {health}")).join(", ");
    if panels.is_empty() { "No ensembles".to_owned() } else { counts }
}

fn counts(panels: &[EnsemblePanel]) -> impl Iterator<Item = (usize, Health)> {
    panels.iter().map(EnsemblePanel::health).dedup_with_count()
}

/// With a notice, an empty list need not mean that there are none.
pub(super) fn unknown() -> Markup {
    html! { h1 { "The ensembles are not known" } p { "None has been seen since this process started." } }
}

pub(super) fn render(panels: &[EnsemblePanel]) -> Markup {
    if panels.is_empty() {
        return html! { h1 { "No ensembles" } p { "There are none to watch. Any that is added appears here." } };
    }
    let (troubled, well): (Vec<_>, Vec<_>) = panels.iter().partition(|panel| panel.needs_attention());
    html! {
        div.title {
            h1 { (panels.len()) " ensembles" }
            @for (count, health) in counts(panels) {
                span.badge.(health) { (words::sign(health)) (count) " " (health) }
            }
        }
        section #attention {
            h2 { "Needing attention" }
            @if troubled.is_empty() { p.quiet { "None." } }
            ul.fleet { @for panel in troubled { (row(panel)) } }
        }
        section #well {
            h2 { "Healthy" }
            @if well.is_empty() { p.quiet { "None." } }
            ul.names { @for panel in well { li.healthy { (words::sign(Health::Healthy)) (link(panel)) (age(panel)) } } }
        }
    }
}

fn row(panel: &EnsemblePanel) -> Markup {
    let assessment = &panel.assessment;
    html! {
        li.card.(panel.health()) {
            div { (words::badge(panel.health())) }
            div {
                strong { (link(panel)) }
                div.quiet {
                    @if assessment.quorum == Quorum::Held {
                        (assessment.healthy_voters) " of " (assessment.voters) " voters, tolerance "
                        (assessment.failure_tolerance)
                    } @else { "quorum " (assessment.quorum) }
                    (age(panel))
                }
            }
            div {
                (assessment.all_findings().iter().map(|finding| finding.kind.title).join(" · "))
                @if let Some(incident) = panel.timeline.entries(Kind::Incident).rfind(|it| it.ended.is_none()) {
                    div.quiet { (words::since(&panel.timeline, incident.began)) }
                }
                @if let Some(state) = &panel.autopilot { div.quiet { "Autopilot: " (autopilot::brief(state)) } }
            }
        }
    }
}

fn link(panel: &EnsemblePanel) -> Markup {
    html! { a href=(words::query(&panel.name)) { (panel.name) } }
}

fn age(panel: &EnsemblePanel) -> Markup {
    html! { @if let Some(age) = words::age(panel) { " " mark { (age) } } }
}
