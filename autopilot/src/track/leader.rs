//! Whether there is one leader with one history, and whether most of the wanted members serve it.

use zk_exporter::assess::{AnyFinding, FindingKind, Member, Standing, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::membership::{Membership, majority};

use crate::layers::model::{Check, DeclaredMember, MemberList, Wait, WaitReason, require, wait_reasons};

wait_reasons! {
    /// No member says whether it serves.
    pub QUORUM_UNKNOWN: Blocked = "quorum_unknown";
    /// This process could not probe, as when it has no file descriptors left.
    pub PROBE_FAILED: Blocked = "probe_failed";
    /// No member serves writes, or the leader commits none. A new quorum is never forced.
    pub QUORUM_LOST: Blocked = "quorum_lost";
    /// Some member serves another ensemble.
    pub SECOND_ENSEMBLE: Blocked = "second_ensemble";
    /// Two members have one id, two addresses reach one server, or one address reaches several.
    pub DUPLICATE_MEMBER: Blocked = "duplicate_member";
    /// No leader is seen, or a deposed one still says that it leads.
    pub NO_SINGLE_LEADER: Blocked = "no_single_leader";
}

/// The findings under which there is not one leader with one history.
const FORBIDDING: [(FindingKind, WaitReason); 7] = [
    (FindingKind::SplitBrain, SECOND_ENSEMBLE),
    (FindingKind::QuorumLost, QUORUM_LOST),
    (FindingKind::QuorumUnknown, QUORUM_UNKNOWN),
    (FindingKind::DuplicateId, DUPLICATE_MEMBER),
    (FindingKind::DuplicateAddress, DUPLICATE_MEMBER),
    (FindingKind::AmbiguousAddress, DUPLICATE_MEMBER),
    (FindingKind::DeposedLeader, NO_SINGLE_LEADER),
];

/// The leader, if there is exactly one and it holds a quorum.
pub fn sole_leader(assessment: &Verdict) -> Result<&Member, Wait> {
    leader_beside(assessment, &[])
}

pub fn leader_beside<'a>(assessment: &'a Verdict, tolerated: &[FindingKind]) -> Result<&'a Member, Wait> {
    require_none_but(assessment, tolerated)?;
    assessment.leading_member().ok_or_else(|| {
        NO_SINGLE_LEADER.because(
            "Members follow a leader that we do not see. Check that it is declared and can be reached from here.",
        )
    })
}

/// Passes if the probe has worked, and none of the forbidding findings is there but the tolerated ones.
pub fn require_none_but(assessment: &Verdict, tolerated: &[FindingKind]) -> Result<(), Wait> {
    if let Some(failure) = &assessment.own_failure {
        return Err(PROBE_FAILED.because(failure));
    }
    for (kind, reason) in FORBIDDING {
        if let Some(finding) = assessment.any_finding(kind) {
            let AnyFinding { message, advice, .. } = assessment.cause_of(finding);
            require(Check::OneLeader, tolerated.contains(&kind), || reason.because(format!("{message} {advice}")))?;
        }
    }
    Ok(())
}

/// The config, if the one leader itself has just shown it.
pub fn settled_config(assessment: &Verdict) -> Option<&Membership> {
    sole_leader(assessment).ok()?.config.as_ref().filter(|config| !config.voters_only)
}

pub fn majority_serves(assessment: &Verdict, members: &MemberList) -> bool {
    most_serve(assessment, members.wanted())
}

pub fn most_serve<'a>(assessment: &Verdict, entries: impl Iterator<Item = &'a DeclaredMember> + Clone) -> bool {
    let members = entries.clone().filter_map(|entry| assessment.member_at(&entry.address));
    let doubtful = may_follow_another(assessment);
    let serves = |member: &&Member| member.standing == Standing::InQuorum && !doubtful.contains(&member.address);
    members.filter(serves).count() >= majority(entries.count())
}

/// Members with another config may follow a leader that we do not see, unless this one counts as many as serve.
fn may_follow_another(assessment: &Verdict) -> &[Address] {
    let serving = assessment.serving().count();
    let learners = assessment.leading_member().and_then(Member::mntr).map(|mntr| mntr.learners);
    let counted = learners.and_then(|it| Some(it.followers?.saturating_add(it.observers.unwrap_or(0))));
    match (assessment.finding(FindingKind::ConfigDivergent), counted) {
        (Some(divergent), Some(counted)) if counted < serving.saturating_sub(1) => &divergent.members,
        _ => &[],
    }
}
