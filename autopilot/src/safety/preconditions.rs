//! Rule 2: one leader and one history, and for a reconfig a dynamic config that all hold.

use zk_exporter::assess::{AnyFinding, FindingKind, Member, Standing, Verdict};
use zk_exporter::membership::Membership;
use zk_exporter::probe::{Role, Word};

use super::view::View;
use crate::layers::model::{Check, Wait, require, wait_reasons};
use crate::layers::track::{Situation, backed_leader, leader_beside};

wait_reasons! {
    /// The server runs alone, without a dynamic config.
    pub STANDALONE: Unrepairable = "standalone";
    /// The servers are ClickHouse Keepers.
    pub NOT_ZOOKEEPER: Unrepairable = "not_zookeeper";
    /// The leader does not answer both `conf` and `mntr`.
    pub LEADER_UNREADABLE: Unrepairable = "leader_unreadable";
    /// `reconfigEnabled` is off.
    pub RECONFIG_DISABLED: Unrepairable = "reconfig_disabled";
    /// The quorum is weighted, so the tolerance of a step cannot be judged by counting.
    pub WEIGHTED_QUORUM: Unrepairable = "weighted_quorum";
    /// The server lines have a secure client address, which a reconfig of ours would drop.
    pub SECURE_CLIENT_LINES: Unrepairable = "secure_client_lines";
    /// A member that serves holds another config than the leader.
    pub CONFIGS_DIFFER: Blocked = "configs_differ";
    /// Too few of the wanted members serve this ensemble to be sure that it is the real one.
    pub NO_MAJORITY: Blocked = "no_majority";
    /// A member has served another history or shown other data than the leader, and has not shown this one's since.
    pub FOREIGN_DATA: Blocked = "foreign_data";
    /// The leader's count differs from what we see.
    pub VIEW_INCOMPLETE: Blocked = "view_incomplete";
    /// The step would leave no healthy quorum or lower the failure tolerance, or cannot be fenced.
    pub UNSAFE: Blocked = "unsafe";
}

/// What an action on a member needs beside a quorum. It takes neither `conf` nor `mntr`.
pub fn with_leader<'a>(situation: Situation<'a>, beside: &[FindingKind]) -> Result<&'a Member, Wait> {
    let (leader, is_split) = real_leader(situation, beside)?;
    // A leader that would tell whom it counts, and has not this time, may count the very member.
    if leader.errors.get(&Word::Mntr).is_some_and(|error| !error.is_from_zookeeper()) {
        return Err(unreadable(leader, Word::Mntr));
    }
    require_own_history(situation, leader)?;
    require_one_config(situation, beside, is_split)?;
    Ok(leader)
}

pub fn with_dynamic_config<'a>(situation: Situation<'a>, beside: &[FindingKind]) -> Result<View<'a>, Wait> {
    let Situation { assessment, members, tracker, .. } = situation;
    let (leader, is_split) = real_leader(situation, beside)?;
    if let Some(wait) = members.stateful_set().and_then(|set| set.static_deployer.clone()) {
        return Err(wait);
    }
    let config =
        leader.config.as_ref().filter(|config| !config.voters_only).ok_or_else(|| unreadable(leader, Word::Conf))?;
    require_changeable(assessment, config)?;
    let census = assessment.census.ok_or_else(|| unreadable(leader, Word::Mntr))?;
    require(Check::Claim, is_split || tracker.has_claim_on(config), no_majority)?;
    require_own_history(situation, leader)?;
    let view = View { situation, leader, config };
    if census.voters < view.following_voters().len() {
        return Err(VIEW_INCOMPLETE
            .because("The leader counts fewer voters than say that they follow it. One of them is about to notice."));
    }
    require_one_config(situation, beside, is_split)?;
    Ok(view)
}

/// The leader, and whether there is a second ensemble beside it.
fn real_leader<'a>(situation: Situation<'a>, beside: &[FindingKind]) -> Result<(&'a Member, bool), Wait> {
    let Situation { assessment, members, .. } = situation;
    // Members that were called gone are never the real ensemble, however many they are.
    let beside = if situation.tracker.is_led_by_gone(assessment) { &[] } else { beside };
    let leader = leader_beside(assessment, beside)?;
    // Beside a second ensemble, only a majority of the wanted members can show which is the real one.
    let is_split = beside.contains(&FindingKind::SplitBrain) && assessment.finding(FindingKind::SplitBrain).is_some();
    if is_split && backed_leader(assessment, members).is_none_or(|backed| backed.address != leader.address) {
        return Err(no_majority());
    }
    require_ensemble(leader)?;
    Ok((leader, is_split))
}

pub(super) fn require_ensemble(leader: &Member) -> Result<(), Wait> {
    if leader.is_keeper() {
        return Err(NOT_ZOOKEEPER.because("ClickHouse Keeper is observed, and never changed."));
    }
    if leader.role == Some(Role::Standalone) {
        return Err(STANDALONE.because(
            "The server runs standalone and has no config to repair. Set standaloneEnabled=false to let it grow.",
        ));
    }
    Ok(())
}

pub fn require_changeable(assessment: &Verdict, config: &Membership) -> Result<(), Wait> {
    match config.weights {
        _ if config.version.is_static() => Err(reconfig_disabled()),
        Some(_) => Err(WEIGHTED_QUORUM.because("The config has group and weight lines, so it is never changed.")),
        None if assessment.has_secure_client_lines() => Err(SECURE_CLIENT_LINES.because(
            "The server lines have a secure client address, which a reconfig of ours would drop. Such a config is \
             never changed.",
        )),
        None => Ok(()),
    }
}

fn require_own_history(situation: Situation<'_>, leader: &Member) -> Result<(), Wait> {
    require(Check::ForeignLeader, !leader.id.is_some_and(|id| situation.tracker.is_still_foreign(id)), || {
        FOREIGN_DATA.because(format!(
            "The leader, {}, has served another history, and no majority of the wanted members has the same data. \
             Find out which members hold the right data before anything else.",
            leader.label()
        ))
    })
}

fn require_one_config(
    Situation { assessment, .. }: Situation<'_>,
    beside: &[FindingKind],
    is_split: bool,
) -> Result<(), Wait> {
    let Some(AnyFinding { members, message, advice, .. }) = assessment.any_finding(FindingKind::ConfigDivergent) else {
        return Ok(());
    };
    // A second ensemble has another config, of course.
    let is_apart = |address| assessment.member_at(address).is_some_and(|it| it.standing == Standing::SecondEnsemble);
    let is_tolerated = beside.contains(&FindingKind::ConfigDivergent) || (is_split && members.iter().all(is_apart));
    require(Check::OneConfig, is_tolerated, || CONFIGS_DIFFER.because(format!("{message} {advice}")))
}

fn unreadable(leader: &Member, word: Word) -> Wait {
    let cause = leader.errors.get(&word).map_or("the reply lacks what we need", |error| &error.detail);
    LEADER_UNREADABLE.because(format!(
        "Cannot use {word} of the leader, {}: {cause}. A reconfig needs ZooKeeper 3.5 or later, conf and mntr in \
         4lw.commands.whitelist, and a leader that serves clients.",
        leader.label()
    ))
}

pub fn reconfig_disabled() -> Wait {
    RECONFIG_DISABLED.because(
        "Reconfig is disabled, so the membership is never changed. Set reconfigEnabled=true on every member for that.",
    )
}

pub(super) fn no_majority() -> Wait {
    NO_MAJORITY.because(
        "No majority of the wanted members serves this ensemble, so it may not be the real one. Start the others, or \
         correct the list. If they cannot start or join, run `zk-autopilot recover`.",
    )
}
