//! What will hurt later, and what could not be seen.

use maud::{Markup, html};

use super::words;
use crate::audit::Audit;

pub(super) fn render(audit: &Audit) -> Markup {
    html! {
        section #risks {
            h2 { "Risks" }
            @if audit.risks.is_empty() {
                p.quiet { @if audit.absent.is_empty() { "Nothing could be checked." } @else { "None found." } }
            }
            @for risk in &audit.risks {
                article.card {
                    h3 { (risk.title) " " code.quiet { (risk.kind) } }
                    p { (words::prose(&risk.evidence)) }
                    p { strong { "What to do: " } (words::prose(risk.cure)) }
                }
            }
            div.card.quiet {
                h3 { "Could not see" }
                @for unseen in &audit.unseen {
                    p {
                        (words::prose(&unseen.sentence())) " " (words::prose(unseen.remedy))
                        @for kind in &unseen.kinds { " " code.quiet { (kind) } }
                    }
                }
            }
        }
    }
}
