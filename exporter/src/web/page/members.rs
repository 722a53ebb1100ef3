//! What each member answered, and why it did not.

use itertools::Itertools;
use maud::{Markup, html};

use crate::assess::{Member, Verdict};
use crate::check;

pub(super) fn render(assessment: &Verdict) -> Markup {
    html! {
        section #members {
            h2 { "Members" }
            div.scroll tabindex="0" {
                table {
                    thead { tr { @for column in check::COLUMNS { th { (column) } } th { "version" } } }
                    tbody {
                        @for member in &assessment.members {
                            tr {
                                @for cell in assessment.row(member) { td { (cell) } }
                                td { (member.version.as_deref().unwrap_or("-")) }
                            }
                        }
                    }
                }
            }
            ul.errors { @for member in &assessment.members { (errors(member)) } }
        }
    }
}

/// The words that failed alike share a line.
fn errors(member: &Member) -> Markup {
    let details = member.errors.values().map(|error| &error.detail).unique();
    html! {
        @for detail in details {
            @let words = member.errors.iter().filter(|(_, error)| error.detail == *detail).map(|(word, _)| word).join(", ");
            li { (member.address) " " span.quiet { "(" (words) ")" } ": " (detail) }
        }
    }
}
