//! What has happened, newest first. An incident is one card, with its events under it.

use maud::{Markup, html};

use super::words;
use crate::timeline::{Event, Incident, Kind, Timeline};

pub(super) fn render(timeline: &Timeline) -> Markup {
    let history = timeline.history();
    html! {
        section #timeline {
            h2 { "Timeline" }
            div.scroll.tall tabindex="0" {
                @for (incident, events) in history.by_incident().into_iter().rev() {
                    @let events = rows(events.into_iter().rev());
                    @match incident {
                        Some(incident) => (card(incident, events)),
                        None => (events),
                    }
                }
                p.quiet {
                    @match history.observed_since {
                        Some(first) => { "The first probe on record was at " (words::time(first)) "." }
                        None => "Nothing has been observed yet.",
                    }
                }
            }
        }
    }
}

/// A line for the top of the page.
pub(super) fn last_incident(timeline: &Timeline) -> Markup {
    html! {
        @if let Some(incident) = timeline.entries(Kind::Incident).next_back() {
            p {
                @match incident.ended {
                    Some(ended) => { "The last incident ended at " (words::time(ended)) ". " }
                    None => { "This incident began at " (timeline.since_in_words(incident.began)) ". " }
                }
                a href="#timeline" { "See what happened" }
            }
        }
    }
}

fn card(incident: &Incident, events: Markup) -> Markup {
    html! {
        article.card.incident.(incident.health) {
            h3 { (words::sign(incident.health)) "Incident: " (incident.title) }
            dl.facts {
                dt { "Began" } dd { (words::time(incident.began)) ". " (incident.length_in_words()) }
                dt { "Cause" } dd { (incident.cause_in_words()) }
                dt { "Done" } dd { (incident.steps_in_words()) }
                @if let Some(repeats) = incident.repeats_in_words() { dt { "Repeats" } dd { (repeats) } }
            }
            (events)
        }
    }
}

fn rows<'a>(events: impl Iterator<Item = &'a Event>) -> Markup {
    html! {
        ul.events {
            @for event in events {
                li.gap[event.kind == Kind::Gap] {
                    span.quiet { (words::time(event.time)) }
                    code.quiet { (event.label()) }
                    span { (words::prose(&event.in_words())) }
                }
            }
        }
    }
}
