//! Counts the votes: whether there is a quorum, and how many failures it can take.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::identity::is_untied;
use super::placement::may_hide_quorum;
use super::{Assessment, Census, Member, Quorum, Standing};
use crate::discover::Address;
use crate::membership::{Membership, majority};
use crate::probe::{Mntr, Role};

/// What is known beyond the replies of one probe.
pub(super) struct Evidence<'a> {
    pub distrusted: &'a BTreeSet<Address>,
    pub writes_stalled: bool,
    pub members_are_voters: bool,
}

impl Evidence<'_> {
    /// It acknowledges, and so may hold the quorum up, but adds nothing to the tolerance.
    fn distrusts(&self, member: &Member) -> bool {
        member.is_following() && (!member.is_trusted() || self.distrusted.contains(&member.address))
    }

    pub fn assumes_voters(&self, assessment: &Assessment) -> bool {
        !self.members_are_voters && !votes_are_known(assessment)
    }
}

/// Whether a config tells which of the members vote, or the leader tells how many of them do.
pub(super) fn votes_are_known(assessment: &Assessment) -> bool {
    let tells = |leader: &Member| {
        let counts = |mntr: &Mntr| mntr.quorum_size.is_some() && mntr.learners.non_voting_followers.is_some();
        leader.role == Some(Role::Standalone) || leader.mntr().is_some_and(counts)
    };
    (assessment.config.is_some() && !is_untied(&assessment.members)) || assessment.leading_member().is_some_and(tells)
}

struct Tally {
    voters: usize,
    healthy: usize,
    /// `None` where the healthy voters are no quorum.
    tolerance: Option<usize>,
    /// Whether the leader's count is too low for a quorum, whichever voters it means.
    too_few: bool,
}

pub(super) fn count_votes(assessment: &mut Assessment, evidence: &Evidence<'_>) {
    let Assessment { members, config, census, .. } = &*assessment;
    let leader = assessment.leading_member();
    let standalone = leader.is_some_and(|leader| leader.role == Some(Role::Standalone));
    let tally = match config {
        _ if standalone => Tally { voters: 1, healthy: 1, tolerance: Some(0), too_few: false },
        Some(config) if !is_untied(members) => by_config(members, config, *census, leader, evidence),
        _ => by_roles(members, config.as_ref(), *census, evidence),
    };
    // An address that reaches several servers is in no count, but what one of them said still tells.
    let shown = |member: &Member| match member.standing {
        Standing::Ambiguous => Standing::by_replies(member.role, &member.errors),
        standing => standing,
    };
    let any = |standing| members.iter().any(|member| shown(member) == standing);
    assessment.quorum = match any(Standing::InQuorum) {
        // The leader has lost its followers, and will notice at its next tick.
        true if tally.too_few => Quorum::Lost,
        true if evidence.writes_stalled => Quorum::Lost,
        true => Quorum::Held,
        false if any(Standing::NotServing) && !may_hide_quorum(members, tally.voters) => Quorum::Lost,
        false => Quorum::Unknown,
    };
    assessment.voters = tally.voters;
    assessment.healthy_voters = tally.healthy;
    let is_sure = assessment.quorum == Quorum::Held && !evidence.assumes_voters(assessment);
    assessment.failure_tolerance = if is_sure { tally.tolerance.unwrap_or(0) } else { 0 };
}

/// With `oraclePath`, which came with 3.8 and which no word shows, a leader is a quorum of two voters by itself.
/// Without it, such a leader steps down within a tick.
fn may_have_oracle(config: &Membership, leader: Option<&Member>) -> bool {
    config.voters().len() == 2 && config.weights.is_none() && leader.is_some_and(|it| it.minor_version() >= Some(8))
}

/// A voter that we cannot reach is healthy if the leader counts it, and one that we see is not if the leader does not.
/// Counts do not say who is meant, so the leader and the lightest voters are taken to be the healthy ones.
fn by_config(
    members: &[Member],
    config: &Membership,
    census: Option<Census>,
    leader: Option<&Member>,
    evidence: &Evidence<'_>,
) -> Tally {
    let (has_oracle, leader) = (may_have_oracle(config, leader), leader.and_then(|leader| leader.id));
    let ids = |keep: &dyn Fn(&Member) -> bool| -> BTreeSet<_> {
        members.iter().filter(|member| keep(member)).filter_map(|member| member.id).collect()
    };
    let (voters, seen) = (config.voters(), ids(&Member::is_healthy_voter));
    let unseen = &voters - &ids(&|member| !member.is_unseen());
    let lightest_first =
        |ids: &BTreeSet<_>| ids.iter().copied().sorted_by_key(|&id| (Some(id) != leader, config.weight(id)));
    let counted = census.map_or(seen.len(), |census| census.voters);
    let healthy: BTreeSet<_> = lightest_first(&seen).chain(lightest_first(&unseen)).take(counted).collect();
    // The AdminServer's view hides weights, with which a minority can be a quorum.
    let too_few = census.is_some()
        && !config.voters_only
        && !has_oracle
        && config.smallest_quorum(leader, &(&seen | &unseen)).is_none_or(|needed| counted < needed);
    let trusted = &healthy - &ids(&|member| evidence.distrusts(member));
    Tally { voters: voters.len(), healthy: trusted.len(), tolerance: config.failure_tolerance(&trusted), too_few }
}

/// Without a config that can be tied to the members, every member that does not say `observer` is taken for a voter.
fn by_roles(members: &[Member], config: Option<&Membership>, census: Option<Census>, evidence: &Evidence<'_>) -> Tally {
    let serving = members.iter().filter(|member| member.standing == Standing::InQuorum);
    let reported =
        serving.filter_map(|member| member.mntr()?.quorum_size).max().or(config.map(|config| config.voters().len()));
    let could_vote = |member: &&Member| member.is_counted() && member.role != Some(Role::Observer);
    let seen = members.iter().filter(|member| member.is_following()).count();
    let counted = census.map_or(seen, |census| census.voters);
    let voters = reported.unwrap_or_else(|| members.iter().filter(could_vote).count().max(counted));
    let healthy =
        counted.min(voters).saturating_sub(members.iter().filter(|member| evidence.distrusts(member)).count());
    // A silent member may be an observer, and there may be weights, so the leader's word stands against this count.
    Tally { voters, healthy, tolerance: healthy.checked_sub(majority(voters)), too_few: false }
}
