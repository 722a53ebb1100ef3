//! What will hurt an ensemble later, and what could not be seen. Only [`access_control`] uses a socket.

pub(crate) mod access_control;
mod evidence;
mod figures;
mod gap;
mod metric;
mod release;
mod rule;
mod rules;
mod text;
mod units;

use std::time::SystemTime;

use itertools::Itertools;
use serde::Serialize;

pub(crate) use figures::Figures;
pub(crate) use metric::{FAMILIES, record};
pub use release::{exits_on_empty_log, may_lose_writes};
pub(crate) use rules::RULES;

use crate::assess::Verdict;
use crate::discover::Address;
use access_control::Reading;
use evidence::Evidence;
use gap::Gap;
use rule::{Outcome, Rule};

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// Worst first, and at most one of each kind.
    pub risks: Vec<Risk>,
    pub unseen: Vec<Unseen>,
    /// The kinds that were checked wherever they could arise, and found nowhere.
    pub absent: Vec<&'static str>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Risk {
    pub kind: &'static str,
    pub title: &'static str,
    /// Empty for a risk of the whole ensemble.
    pub members: Vec<Address>,
    /// Printable: whatever it quotes from a server is escaped.
    pub evidence: String,
    pub cure: &'static str,
}

/// One reason why something could not be checked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unseen {
    /// Empty for what no kind covers.
    pub kinds: Vec<&'static str>,
    /// Empty where the reason holds for the whole ensemble.
    pub members: Vec<Address>,
    pub reason: &'static str,
    /// How to make it visible.
    pub remedy: &'static str,
}

/// The audit as far as the probes show it.
pub fn of(verdict: &Verdict, now: SystemTime) -> Audit {
    with_reading(verdict, None, now)
}

/// `reading` is what a session showed, if one was tried.
pub(crate) fn with_reading(verdict: &Verdict, reading: Option<&Reading>, now: SystemTime) -> Audit {
    let evidence = Evidence::gather(verdict, reading, now);
    let mut audit = Audit::default();
    RULES.iter().for_each(|rule| audit.apply(rule, &evidence));
    gap::NEVER_SHOWN.iter().for_each(|gap| _ = audit.entry(gap));
    audit
}

impl Audit {
    /// The exit code of `zk-exporter audit`: 0 with no risk, 1 with some, and 3 if nothing could be checked.
    pub fn exit_code(&self) -> u8 {
        match (self.risks.is_empty(), self.absent.is_empty()) {
            (false, _) => 1,
            (true, false) => 0,
            (true, true) => 3,
        }
    }

    fn apply(&mut self, rule: &Rule, evidence: &Evidence) {
        let outcomes = rule.outcomes(evidence);
        // Members with the same evidence share one sentence.
        let mut found: Vec<(String, Vec<&Address>)> = Vec::new();
        let mut is_all_seen = true;
        for (member, outcome) in outcomes {
            match outcome {
                Ok(Outcome::Absent) => {}
                Ok(Outcome::Present(text)) => match found.iter_mut().find(|(other, _)| *other == text) {
                    Some((_, members)) => members.extend(member),
                    None => found.push((text, member.into_iter().collect())),
                },
                Err(gap) => {
                    is_all_seen = false;
                    let Unseen { kinds, members, .. } = self.entry(gap);
                    kinds.extend((!kinds.contains(&rule.kind)).then_some(rule.kind));
                    members.extend(member.filter(|member| !members.contains(member)).cloned());
                }
            }
        }
        if !found.is_empty() {
            let members = found.iter().flat_map(|(_, members)| members).map(|&member| member.clone()).collect();
            let Rule { kind, title, cure, .. } = *rule;
            let evidence = found.iter().map(|(text, members)| text::about(members, text)).join(" ");
            self.risks.push(Risk { kind, title, members, evidence, cure });
        } else if is_all_seen {
            self.absent.push(rule.kind);
        }
    }

    fn entry(&mut self, &Gap { reason, remedy }: &Gap) -> &mut Unseen {
        let index = self.unseen.iter().position(|unseen| unseen.reason == reason).unwrap_or_else(|| {
            self.unseen.push(Unseen { kinds: Vec::new(), members: Vec::new(), reason, remedy });
            self.unseen.len() - 1
        });
        &mut self.unseen[index]
    }
}

impl Verdict {
    /// About how many bytes a snapshot of the leader's tree takes, by its `mntr`.
    pub fn snapshot_size(&self) -> Option<u64> {
        Some(Figures::read(&self.leading_member()?.mntr()?.text).snapshot_size()? as u64)
    }
}
