//! The findings in plain words, each with its advice.

use maud::{Markup, html};

use super::words;
use crate::assess::{Finding, FindingKind, Health};

pub(super) fn render(findings: &[Finding]) -> Markup {
    html! {
        section #findings {
            h2 { "Findings" }
            @if findings.is_empty() { p.quiet { "Nothing is wrong." } }
            @for Finding { kind, message, advice, .. } in findings {
                @let health = Some(kind.health()).filter(|health| *health != Health::Healthy);
                article.card.(health.map_or("note".to_owned(), |health| health.to_string())) {
                    h3 {
                        @if let Some(health) = health { (words::sign(health)) } @else { "Note: " }
                        (title(*kind)) " " code.quiet { (kind) }
                    }
                    p { (message) }
                    p { strong { "What to do: " } (words::prose(advice)) }
                }
            }
        }
    }
}

pub(super) fn title(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::QuorumLost => "The quorum is lost",
        FindingKind::SplitBrain => "There is a second ensemble",
        FindingKind::QuorumUnknown => "No member says whether it serves",
        FindingKind::DuplicateId => "Two servers have one id",
        FindingKind::DigestMismatch => "A member's data differs",
        FindingKind::DeposedLeader => "An old leader still says that it leads",
        FindingKind::ConfigDivergent => "The members' configs differ",
        FindingKind::MemberNotVoting => "A member has no vote",
        FindingKind::MemberDown => "A member is down",
        FindingKind::MemberStranded => "A member runs and has not joined",
        FindingKind::NoFailureTolerance => "No voter can be spared",
        FindingKind::ViewIncomplete => "The leader's count differs from ours",
        FindingKind::DuplicateAddress => "A member is listed twice",
        FindingKind::AmbiguousAddress => "An address reaches several servers",
        FindingKind::EvenVoters => "The number of voters is even",
        FindingKind::MixedVersions => "The members run different versions",
        FindingKind::CommandRefused => "A member refuses a command",
        FindingKind::MembershipUnknown => "Who votes is not known",
        FindingKind::SharedFailureDomain => "One node or zone can take the quorum with it",
    }
}
