//! Puts each finding under the one that explains it.

use std::cmp::Reverse;

use super::AnyFinding;

/// How the members of a finding and of its cause must be related.
#[derive(Clone, Copy)]
enum When {
    Always,
    /// The cause names every member that the finding does.
    SameMembers,
}

/// A finding, and what it can follow from, the likeliest first. A cause never has its own finding as a cause.
const CAUSES: &[(&str, &[&str], When)] = &[
    ("quorum_lost", &["writes_stalled"], When::Always),
    ("member_stalled", &["writes_stalled"], When::Always),
    ("history_lost", &["split_brain"], When::Always),
    ("config_divergent", &["split_brain"], When::Always),
    ("digest_mismatch", &["data_divergent"], When::SameMembers),
    ("member_down", &["connections_rejected", "history_lost"], When::SameMembers),
    ("member_down", &["writes_stalled", "quorum_lost", "quorum_unknown"], When::Always),
    ("member_stranded", &["history_lost", "split_brain", "peer_address_unusable"], When::SameMembers),
    ("member_not_voting", &["duplicate_id"], When::SameMembers),
    ("view_incomplete", &["quorum_lost", "member_down", "member_stranded", "ambiguous_address"], When::Always),
    ("membership_unknown", &["ambiguous_address", "command_refused"], When::Always),
    (
        "no_failure_tolerance",
        &[
            "split_brain",
            "data_divergent",
            "digest_mismatch",
            "member_stalled",
            "follows_another",
            "member_down",
            "member_stranded",
            "member_not_voting",
            "deposed_leader",
            "duplicate_id",
            "ambiguous_address",
        ],
        When::Always,
    ),
];

/// The gravest cause first, and after each cause what follows from it.
pub(super) fn arrange(mut findings: Vec<AnyFinding>) -> Vec<AnyFinding> {
    let causes: Vec<_> = findings.iter().map(|finding| cause(finding, &findings)).collect();
    findings.iter_mut().zip(causes).for_each(|(finding, cause)| finding.follows_from = cause);
    findings.sort_by_key(|finding| Reverse(finding.kind.health));
    let mut arranged = Vec::with_capacity(findings.len());
    append(None, &findings, &mut arranged);
    arranged
}

fn cause(finding: &AnyFinding, all: &[AnyFinding]) -> Option<&'static str> {
    CAUSES.iter().filter(|(kind, ..)| *kind == finding.kind.name).find_map(|(_, causes, when)| {
        let explains = |cause: &AnyFinding| match when {
            When::Always => true,
            When::SameMembers => finding.members.iter().all(|member| cause.members.contains(member)),
        };
        causes.iter().copied().find(|name| all.iter().any(|cause| cause.kind.name == *name && explains(cause)))
    })
}

fn append(cause: Option<&str>, findings: &[AnyFinding], arranged: &mut Vec<AnyFinding>) {
    for finding in findings.iter().filter(|finding| finding.follows_from == cause) {
        // Two findings have one kind where one stands in for a later kind.
        let is_first = arranged.iter().all(|earlier| earlier.kind.name != finding.kind.name);
        arranged.push(finding.clone());
        if is_first {
            append(Some(finding.kind.name), findings, arranged);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::AnyKind;

    #[test]
    fn every_cause_is_a_kind_and_no_finding_is_lost_under_them() {
        let all: Vec<_> = AnyKind::all().map(|kind| kind.about(Vec::new(), String::new())).collect();
        for name in CAUSES.iter().flat_map(|(kind, causes, _)| causes.iter().chain([kind])) {
            assert!(all.iter().any(|finding| finding.kind.name == *name), "{name}");
        }
        for absent in 0..all.len() {
            let some = [&all[..absent], &all[absent + 1..]].concat();
            assert_eq!(arrange(some).len(), all.len() - 1);
        }
    }
}
