//! The findings in plain words, each with its advice.

use maud::{Markup, html};

use super::words;
use crate::assess::{AnyFinding, Health};
use crate::timeline::Timeline;

pub(super) fn render(findings: &[AnyFinding], timeline: &Timeline) -> Markup {
    html! {
        section #findings {
            h2 { "Findings" }
            @if findings.is_empty() { p.quiet { "Nothing is wrong." } }
            @for AnyFinding { kind, message, advice, follows_from, .. } in findings {
                @let health = Some(kind.health).filter(|health| *health != Health::Healthy);
                @let class = health.map_or("note".to_owned(), |health| health.to_string());
                article.card.(class).follows[follows_from.is_some()] {
                    h3 {
                        @if let Some(health) = health { (words::sign(health)) } @else { "Note: " }
                        (kind.title) " " code.quiet { (kind.name) }
                    }
                    p { (message) }
                    @if let Some(began) = timeline.finding_since(kind.name) { p.quiet { (words::since(timeline, began)) } }
                    @if let Some(cause) = follows_from { p.quiet { "It follows from " code { (cause) } "." } }
                    p { strong { "What to do: " } (words::prose(advice)) }
                }
            }
        }
    }
}
