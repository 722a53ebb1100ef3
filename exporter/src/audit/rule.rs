//! The shape of a rule: one kind of risk, and how it is judged.

use super::evidence::{Evidence, Server};
use super::gap::{self, Gap};
use crate::discover::Address;

pub(crate) struct Rule {
    pub kind: &'static str,
    pub title: &'static str,
    /// When it is reported, for the reference.
    pub when: &'static str,
    pub cure: &'static str,
    pub(super) judge: Judge,
}

pub(super) enum Judge {
    EachServer(fn(&Server) -> Judgement),
    Ensemble(fn(&Evidence) -> Judgement),
}

/// The error is why the rule could not tell.
pub(super) type Judgement = Result<Outcome, &'static Gap>;

pub(super) enum Outcome {
    Absent,
    /// With the evidence.
    Present(String),
}

/// The evidence is worded only when it is needed, since every scrape runs every rule.
pub(super) fn present_if(is_present: bool, evidence: impl FnOnce() -> String) -> Judgement {
    Ok(if is_present { Outcome::Present(evidence()) } else { Outcome::Absent })
}

impl Rule {
    pub(super) fn outcomes<'a>(&self, evidence: &'a Evidence) -> Vec<(Option<&'a Address>, Judgement)> {
        match self.judge {
            _ if evidence.verdict.own_failure.is_some() => vec![(None, Err(&gap::OWN_FAILURE))],
            Judge::EachServer(_) if evidence.servers.is_empty() => vec![(None, Err(&gap::NO_ANSWER))],
            Judge::EachServer(judge) => {
                evidence.servers.iter().map(|server| (Some(&server.member.address), judge(server))).collect()
            }
            Judge::Ensemble(judge) => vec![(None, judge(evidence))],
        }
    }
}
