//! Counts the votes: whether there is a quorum, and how many failures it can take.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::identity::is_untied;
use super::placement::may_hide_quorum;
use super::{Assessment, Census, Member, Quorum, Standing};
use crate::membership::{Membership, ServerId, majority};
use crate::probe::Role;

struct Tally {
    voters: usize,
    healthy: usize,
    /// `None` where the healthy voters are no quorum.
    tolerance: Option<usize>,
    /// Whether the leader's count is too low for a quorum, whichever voters it means.
    too_few: bool,
}

pub(super) fn count_votes(assessment: &mut Assessment) {
    let Assessment { members, config, census, .. } = &*assessment;
    let leader = assessment.leading_member();
    let standalone = leader.is_some_and(|leader| leader.role == Some(Role::Standalone));
    let tally = match config {
        _ if standalone => Tally { voters: 1, healthy: 1, tolerance: Some(0), too_few: false },
        Some(config) if !is_untied(members) => by_config(members, config, *census, leader.and_then(|it| it.id)),
        _ => by_roles(members, config.as_ref(), *census),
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
        true => Quorum::Held,
        false if any(Standing::NotServing) && !may_hide_quorum(members, tally.voters) => Quorum::Lost,
        false => Quorum::Unknown,
    };
    assessment.voters = tally.voters;
    assessment.healthy_voters = tally.healthy;
    assessment.failure_tolerance = tally.tolerance.unwrap_or(0);
}

/// It acknowledges, and so holds the quorum up, but adds nothing to the tolerance.
fn is_distrusted(member: &Member) -> bool {
    member.is_following() && !member.is_trusted()
}

/// A voter that we cannot reach is healthy if the leader counts it, and one that we see is not if the leader does not.
/// Counts do not say who is meant, so the leader and the lightest voters are taken to be the healthy ones.
fn by_config(members: &[Member], config: &Membership, census: Option<Census>, leader: Option<ServerId>) -> Tally {
    let ids = |keep: fn(&Member) -> bool| -> BTreeSet<_> {
        members.iter().filter(|member| keep(member)).filter_map(|member| member.id).collect()
    };
    let (voters, seen) = (config.voters(), ids(Member::is_healthy_voter));
    let unseen = &voters - &ids(|member| !member.is_unseen());
    let lightest_first =
        |ids: &BTreeSet<_>| ids.iter().copied().sorted_by_key(|&id| (Some(id) != leader, config.weight(id)));
    let counted = census.map_or(seen.len(), |census| census.voters);
    let healthy: BTreeSet<_> = lightest_first(&seen).chain(lightest_first(&unseen)).take(counted).collect();
    // The AdminServer's view hides weights, with which a minority can be a quorum.
    let too_few = census.is_some()
        && !config.voters_only
        && config.smallest_quorum(leader, &(&seen | &unseen)).is_none_or(|needed| counted < needed);
    let trusted = &healthy - &ids(is_distrusted);
    Tally { voters: voters.len(), healthy: trusted.len(), tolerance: config.failure_tolerance(&trusted), too_few }
}

/// Without a config that can be tied to the members, every member that does not say `observer` is taken for a voter.
fn by_roles(members: &[Member], config: Option<&Membership>, census: Option<Census>) -> Tally {
    let serving = members.iter().filter(|member| member.standing == Standing::InQuorum);
    let reported =
        serving.filter_map(|member| member.mntr()?.quorum_size).max().or(config.map(|config| config.voters().len()));
    let could_vote = |member: &&Member| member.is_counted() && member.role != Some(Role::Observer);
    let seen = members.iter().filter(|member| member.is_following()).count();
    let counted = census.map_or(seen, |census| census.voters);
    let voters = reported.unwrap_or_else(|| members.iter().filter(could_vote).count().max(counted));
    let healthy = counted.min(voters).saturating_sub(members.iter().filter(|member| is_distrusted(member)).count());
    // A silent member may be an observer, and there may be weights, so the leader's word stands against this count.
    Tally { voters, healthy, tolerance: healthy.checked_sub(majority(voters)), too_few: false }
}
