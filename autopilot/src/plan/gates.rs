//! The conditions that every step needs, whichever member it concerns.

use zk_exporter::assess::{Assessment, FindingKind, Member, Standing};
use zk_exporter::probe::{Role, Word};

use super::view::View;
use super::{Situation, Wait, WaitReason, strays};
use crate::switch::Guard;

/// The findings under which there is not one leader with one history.
const FORBIDDING: [(FindingKind, WaitReason); 7] = [
    (FindingKind::SplitBrain, WaitReason::SecondEnsemble),
    (FindingKind::QuorumLost, WaitReason::QuorumLost),
    (FindingKind::QuorumUnknown, WaitReason::QuorumUnknown),
    (FindingKind::DuplicateId, WaitReason::DuplicateMember),
    (FindingKind::DuplicateAddress, WaitReason::DuplicateMember),
    (FindingKind::AmbiguousAddress, WaitReason::DuplicateMember),
    (FindingKind::DeposedLeader, WaitReason::NoSingleLeader),
];

fn forbid(assessment: &Assessment, kind: FindingKind, reason: WaitReason) -> Result<(), Wait> {
    assessment
        .finding(kind)
        .map_or(Ok(()), |finding| Err(reason.because(format!("{} {}", finding.message, finding.advice))))
}

/// The leader, if there is exactly one and it holds a quorum.
pub(super) fn sole_leader(assessment: &Assessment) -> Result<&Member, Wait> {
    leader_despite(assessment, None)
}

pub(super) fn leader_despite(assessment: &Assessment, tolerated: Option<FindingKind>) -> Result<&Member, Wait> {
    FORBIDDING
        .into_iter()
        .filter(|(kind, _)| Guard::OneLeader.is_on() && Some(*kind) != tolerated)
        .try_for_each(|(kind, reason)| forbid(assessment, kind, reason))?;
    assessment.leading_member().ok_or_else(|| {
        WaitReason::NoSingleLeader.because(
            "Members follow a leader that we do not see. Check that it is declared and can be reached from here.",
        )
    })
}

pub(super) fn pass(situation: Situation<'_>) -> Result<View<'_>, Wait> {
    pass_with(situation, sole_leader(situation.assessment)?, false)
}

/// For a rebuild alone. Beside a second ensemble, only a majority of the wanted members can show which is the real one.
pub(super) fn pass_beside_second_ensemble(situation: Situation<'_>) -> Result<View<'_>, Wait> {
    let Situation { assessment, roster, .. } = situation;
    if assessment.finding(FindingKind::SplitBrain).is_none() {
        return pass(situation);
    }
    let leader = leader_despite(assessment, Some(FindingKind::SplitBrain))?;
    let is_backed = strays::backed_leader(assessment, roster).is_some_and(|backed| backed.address == leader.address);
    if is_backed { pass_with(situation, leader, true) } else { Err(no_majority()) }
}

fn pass_with<'a>(situation: Situation<'a>, leader: &'a Member, is_backed: bool) -> Result<View<'a>, Wait> {
    let assessment = situation.assessment;
    if leader.is_keeper() {
        return Err(WaitReason::NotZookeeper.because("ClickHouse Keeper is observed, and never changed."));
    }
    if leader.role == Some(Role::Standalone) {
        return Err(WaitReason::Standalone.because(
            "The server runs standalone and has no config to repair. Set standaloneEnabled=false to let it grow.",
        ));
    }
    let config =
        leader.config.as_ref().filter(|config| !config.voters_only).ok_or_else(|| unreadable(leader, Word::Conf))?;
    if config.version.is_static() {
        return Err(reconfig_disabled());
    }
    if config.weights.is_some() {
        return Err(WaitReason::WeightedQuorum
            .because("The config has group and weight lines. Such an ensemble is observed, and never changed."));
    }
    let census = assessment.census.ok_or_else(|| unreadable(leader, Word::Mntr))?;
    // A second ensemble has another config, of course.
    let is_apart = |address| assessment.member_at(address).is_some_and(|it| it.standing == Standing::SecondEnsemble);
    let divergent = assessment.finding(FindingKind::ConfigDivergent).map_or(&[][..], |finding| &finding.members);
    if Guard::OneConfig.is_on() && !(is_backed && divergent.iter().all(is_apart)) {
        forbid(assessment, FindingKind::ConfigDivergent, WaitReason::ConfigsDiffer)?;
    }
    if !is_backed && !situation.memory.has_claim_on(config) && Guard::Claim.is_on() {
        return Err(no_majority());
    }
    if leader.id.is_some_and(|id| situation.memory.is_still_foreign(id)) && Guard::ForeignLeader.is_on() {
        return Err(WaitReason::ForeignData.because(format!(
            "The leader, {}, has served another history, and no majority of the wanted members has the same data. \
             Find out which members hold the right data before anything else.",
            leader.label()
        )));
    }
    let view = View { situation, leader, config, census };
    if census.voters < view.healthy_voters().len() {
        return Err(WaitReason::ViewIncomplete
            .because("The leader counts fewer voters than say that they follow it. One of them is about to notice."));
    }
    Ok(view)
}

fn unreadable(leader: &Member, word: Word) -> Wait {
    let cause = leader.errors.get(&word).map_or("the reply lacks what we need", |error| &error.detail);
    WaitReason::LeaderUnreadable.because(format!(
        "Cannot use {word} of the leader, {}: {cause}. Repair needs ZooKeeper 3.5 or later, conf and mntr in \
         4lw.commands.whitelist, and a leader that serves clients.",
        leader.label()
    ))
}

pub(crate) fn reconfig_disabled() -> Wait {
    WaitReason::ReconfigDisabled
        .because("Reconfig is disabled, so the ensemble is only observed. Set reconfigEnabled=true on every member.")
}

pub(super) fn no_majority() -> Wait {
    WaitReason::NoMajority.because(
        "No majority of the wanted members serves this ensemble, so it may not be the real one. Start the others, or \
         correct the list.",
    )
}
