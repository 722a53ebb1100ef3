//! The finding that a case calls for.

use crate::watch::{Finding, Probe};

#[must_use]
pub struct Expect {
    kinds: Vec<&'static str>,
    pub members: Vec<u32>,
    may_name_others: bool,
    needs_lost_quorum: bool,
    pub cause: &'static [&'static str],
}

impl Expect {
    /// A finding of this kind, about any members. Any of the phrases in `cause` stands for the true cause.
    pub fn new(kind: &'static str, cause: &'static [&'static str]) -> Self {
        Self { kinds: vec![kind], members: Vec::new(), may_name_others: true, needs_lost_quorum: false, cause }
    }

    /// For a state that two kinds describe truly.
    pub fn or(mut self, kind: &'static str) -> Self {
        self.kinds.push(kind);
        self
    }

    /// It must name these members, and blame no other.
    pub fn on(self, members: &[u32]) -> Self {
        Self { members: members.to_vec(), may_name_others: false, ..self }
    }

    /// It must name these members, and may name those that they differ from.
    pub fn including(self, members: &[u32]) -> Self {
        Self { members: members.to_vec(), may_name_others: true, ..self }
    }

    pub fn with_quorum_lost(self) -> Self {
        Self { needs_lost_quorum: true, ..self }
    }

    /// `addresses` are those of [`Expect::members`].
    pub fn found_in<'a>(&self, probe: &'a Probe, addresses: &[String]) -> Option<&'a Finding> {
        let fits = |finding: &&Finding| {
            self.kinds.contains(&finding.kind.as_str())
                && addresses.iter().all(|address| finding.members.contains(address))
                && (self.may_name_others || finding.members.len() == addresses.len())
        };
        probe.findings.iter().find(fits).filter(|_| !self.needs_lost_quorum || probe.quorum == "lost")
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;

    fn is_met(expect: Expect, kind: &str, members: &[&str]) -> bool {
        let members = members.iter().map(ToString::to_string).collect();
        let (now, findings) = (Instant::now(), vec![Finding { kind: kind.into(), members, ..Finding::default() }]);
        expect.found_in(&Probe { began: now, ended: now, quorum: "held".into(), findings }, &["a".into()]).is_some()
    }

    #[test]
    fn another_kind_another_member_or_another_verdict_is_a_miss() {
        let down = || Expect::new("member_down", &[]);
        assert!(is_met(down().on(&[1]), "member_down", &["a"]));
        assert!(is_met(down().including(&[1]), "member_down", &["a", "b"]));
        assert!(!is_met(down().on(&[1]), "member_stranded", &["a"]));
        assert!(!is_met(down().on(&[1]), "member_down", &["b"]));
        assert!(!is_met(down().on(&[1]), "member_down", &["a", "b"]));
        assert!(!is_met(down().on(&[1]).with_quorum_lost(), "member_down", &["a"]));
    }
}
