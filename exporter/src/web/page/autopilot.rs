//! What the autopilot will do, why it waits, and what it has done.

use maud::{Markup, html};

use super::{Autopilot, EnsemblePanel, PastStep, Rebuild, Waiting, words};
use crate::timeline::outcome_in_words;

pub(super) fn render(autopilot: &Autopilot, panel: &EnsemblePanel) -> Markup {
    let Autopilot { mode, lease_held, next_step, waiting, proposal, stale_cluster_size, .. } = autopilot;
    let is_blocked = waiting.as_ref().is_some_and(|waiting| waiting.blocked);
    html! {
        section #autopilot {
            h2 { "Autopilot" }
            dl.card.facts.degraded[is_blocked] {
                @if let Some(waiting) = waiting {
                    dt { (heading(waiting)) }
                    dd {
                        (words::prose(&waiting.message)) " " code.quiet { (waiting.reason) }
                        @if let Some(wait) = panel.wait() { div.quiet { (wait.in_words(waiting.idle)) } }
                    }
                }
                @if let Some(step) = next_step {
                    dt { @if waiting.is_some() { "Next step" } @else { "Doing now" } }
                    dd { (step.message) }
                }
                @if let Some(size) = stale_cluster_size {
                    dt { "Note" }
                    dd { "pravega's " code { "CLUSTER_SIZE" } " is " (size) ", which is not the number of replicas." }
                }
                dt { "Mode" }
                dd { (mode.as_deref().unwrap_or("Not known")) (meaning_of_mode(mode.as_deref())) }
                @if let Some(held) = lease_held {
                    dt { "Lease" }
                    dd { (lease(*held, panel.holder.as_deref())) }
                }
            }
            @if let Some(proposal) = proposal { (rebuild(proposal)) }
        }
    }
}

/// For the overview.
pub(super) fn brief(autopilot: &Autopilot) -> Markup {
    html! {
        @match (&autopilot.proposal, &autopilot.waiting, &autopilot.next_step) {
            (Some(proposal), ..) => { "A rebuild of " (proposal.pod) " needs approval." }
            (None, Some(waiting), _) => { (heading(waiting)) ". " (words::prose(&waiting.message)) }
            (None, None, Some(step)) => { (step.message) }
            (None, None, None) => { "It has not looked yet." }
        }
    }
}

fn heading(waiting: &Waiting) -> &'static str {
    match waiting {
        Waiting { blocked: true, .. } => "Blocked",
        Waiting { idle: true, .. } => "Idle",
        _ => "Waiting",
    }
}

fn meaning_of_mode(mode: Option<&str>) -> &'static str {
    match mode {
        Some("Observe") => ": it shows what it would do, and changes nothing.",
        Some("OnAlert") => ": it takes steps while an alert fires.",
        Some("Repair") => ": it takes each step when that is due.",
        _ => "",
    }
}

fn lease(is_held: bool, holder: Option<&str>) -> Markup {
    html! {
        @match holder {
            _ if is_held => "Held by this replica.",
            Some(holder) => { "Not held by this replica, which shows the last report of the holder, " strong { (holder) } "." }
            None => "Not held by this replica, and no other has reported. Until one holds it, no step is taken.",
        }
    }
}

fn rebuild(Rebuild { pod, message, set_aside, claims, command }: &Rebuild) -> Markup {
    html! {
        article.card.degraded {
            h3 { "A rebuild of " (pod) " needs approval" }
            dl.facts {
                dt { "Why" } dd { (message) }
                dt { "Writes set aside" } dd { (set_aside) }
                @if !claims.is_empty() {
                    dt { "Claims replaced" } dd { (claims.join(", ")) ". The volumes are retained." }
                }
                dt { "To review and approve" } dd { code { (command) } }
            }
        }
    }
}

pub(super) fn recent_steps(steps: &[PastStep]) -> Markup {
    html! {
        section #steps {
            h2 { "Recent steps" }
            @if steps.is_empty() {
                p.quiet { "This process knows of none. " code { "zk-autopilot history" } " shows any on record." }
            } @else {
                ul.card.events {
                    @for PastStep { time, outcome, message, by, .. } in steps {
                        li {
                            time.quiet datetime=(time) { (time.replace('T', " ").replace('Z', " UTC")) }
                            @let words = outcome_in_words(outcome);
                            span { @if ["applied", "would"].contains(outcome) { (words) } @else { mark { (words) } } }
                            span { (message) " " span.quiet { "By " (by) "." } }
                        }
                    }
                }
            }
        }
    }
}
