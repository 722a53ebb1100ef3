//! Who leads, who only thinks so, and who serves a second ensemble.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Assessment, Member, Standing};
use crate::discover::Address;
use crate::membership::{Membership, Seat, Server};
use crate::probe::{Reason, Role, Word};

/// Marks deposed leaders and the members of other ensembles, and returns the leader of the ensemble that is left.
pub(super) fn settle(members: &mut [Member]) -> Option<Address> {
    for index in members.iter().positions(|it| is_deposed(it, members) || is_stepping_down(it, members)).collect_vec() {
        members[index].standing = Standing::Deposed;
    }
    let leader = serving(members).filter(|member| member.claims_to_lead()).max_by_key(|leader| {
        let camp = serving(members).filter(|member| may_follow(member, leader)).count();
        // A stray is still a voter in the real followers' config, so only the config that they hold tells them apart.
        let agrees = |member: &&Member| member.config.iter().zip(&leader.config).any(|(a, b)| a.agrees_with(b));
        (
            serving(members).filter(agrees).count(),
            camp,
            leader.config.as_ref().map(|config| config.voters().len()),
            std::cmp::Reverse(&leader.address),
        )
    })?;
    let address = leader.address.clone();
    let is_stranger = |member: &Member| !may_follow(member, leader) || lists_another_leader(member, leader, members);
    let strangers = members.iter().positions(|member| member.standing == Standing::InQuorum && is_stranger(member));
    for index in strangers.collect_vec() {
        members[index].standing = Standing::SecondEnsemble;
    }
    Some(address)
}

fn serving(members: &[Member]) -> impl Iterator<Item = &Member> {
    members.iter().filter(|member| member.standing == Standing::InQuorum)
}

/// No word tells whom a follower follows, but it can only follow a voter of its own config.
fn may_follow(member: &Member, leader: &Member) -> bool {
    if member.claims_to_lead() || leader.role == Some(Role::Standalone) {
        return member.address == leader.address;
    }
    let Some((config, id)) = member.config.as_ref().zip(leader.id) else { return true };
    let Some(listed) = config.servers.get(&id).filter(|server| server.seat == Seat::Voter) else { return false };
    // Static files may each call the leader something else. Dynamic configs are copies of one text.
    let own = leader.config.as_ref().and_then(|own| own.servers.get(&id));
    config.version.is_static() || own.is_none_or(|own| own.is_same_peer(listed))
}

/// Two static ensembles have the same ids. A follower whose file has other addresses for all of the leader's servers
/// is another ensemble's if the leader counts too few learners to have it among them.
fn lists_another_leader(member: &Member, leader: &Member, members: &[Member]) -> bool {
    let Some((theirs, ours)) = member.config.as_ref().zip(leader.config.as_ref()) else { return false };
    let is_shared = |server: &Server| {
        let is_named = |server: &Server| server.peers.iter().any(|peer| !peer.host.is_wildcard());
        let same = |other: &Server| is_named(server) && is_named(other) && other.is_same_peer(server);
        Some(server.id) != member.id && theirs.servers.get(&server.id).is_some_and(same)
    };
    let following = serving(members).filter(|member| member.role == Some(Role::Follower)).count();
    let is_uncounted = leader.mntr().and_then(|mntr| mntr.learners.connected).is_some_and(|count| count < following);
    member.role == Some(Role::Follower) && is_uncounted && !ours.servers.values().any(is_shared)
}

/// The members that serve one ensemble.
pub(crate) struct Side<'a> {
    pub leader: Option<&'a Member>,
    pub followers: Vec<&'a Member>,
}

/// The ensemble that the figures are of comes first, even if nobody serves it. No word tells whom a follower of
/// another follows: it is put under a leader that it may follow, best one with the same config.
pub(crate) fn sides(assessment: &Assessment) -> Vec<Side<'_>> {
    let leader = assessment.leading_member().filter(|leader| leader.standing == Standing::InQuorum);
    let followers = serving(&assessment.members).filter(|it| leader.is_none_or(|leader| leader.address != it.address));
    let strangers = assessment.members.iter().filter(|member| member.standing == Standing::SecondEnsemble);
    let (leaders, strays): (Vec<_>, Vec<_>) = strangers.partition(|member| member.claims_to_lead());
    let heads = leaders.iter().copied().map(Some).chain([None]);
    let mut others = heads.map(|leader| Side { leader, followers: Vec::new() }).collect_vec();
    for member in strays {
        let possible = leaders.iter().enumerate().filter(|(_, leader)| may_follow(member, leader));
        let best = possible.max_by_key(|(_, leader)| leader.config == member.config);
        others[best.map_or(leaders.len(), |(index, _)| index)].followers.push(member);
    }
    others.retain(|side| side.leader.is_some() || !side.followers.is_empty());
    [Side { leader, followers: followers.collect() }].into_iter().chain(others).collect()
}

/// A leader is deposed if a later epoch has begun among the voters that it needs. A later epoch alone shows nothing:
/// a member that bootstraps by itself raises its epoch with every restart.
fn is_deposed(leader: &Member, members: &[Member]) -> bool {
    let (Standing::InQuorum, Some(Role::Leader), Some(zxid), Some(config)) =
        (leader.standing, leader.role, leader.zxid, &leader.config)
    else {
        return false;
    };
    let later = serving(members).filter(|other| other.zxid.is_some_and(|other| other.epoch() > zxid.epoch()));
    later.filter_map(|other| other.config.as_ref()).any(|theirs| {
        let gone_over: BTreeSet<_> = serving(members)
            .filter(|member| member.address != leader.address)
            .filter(|member| member.config.as_ref().is_some_and(|held| held.agrees_with(theirs)))
            .filter_map(|member| theirs.servers.get(&member.id?))
            .filter(|server| config.servers.get(&server.id).is_some_and(|ours| ours.is_same_peer(server)))
            .map(|server| server.id)
            .collect();
        config.has_same_servers(theirs) || !config.is_quorum(&(&config.voters() - &gone_over))
    })
}

/// A deposed leader that notices in the middle of a probe says `leader` to one word, and declines or drops another,
/// which takes away the zxid or the config that [`is_deposed`] goes by.
fn is_stepping_down(leader: &Member, members: &[Member]) -> bool {
    let leads = |member: &Member| member.standing == Standing::InQuorum && member.role == Some(Role::Leader);
    let breaks_off = |member: &Member| {
        let mut errors = [Word::Srvr, Word::Conf].into_iter().filter_map(|word| member.errors.get(&word));
        errors.any(|error| matches!(error.reason, Reason::NotServing | Reason::Empty))
    };
    let is_later = |other: &Member| leader.zxid.map(|zxid| zxid.epoch()) < other.zxid.map(|zxid| zxid.epoch());
    leads(leader) && breaks_off(leader) && members.iter().any(|it| leads(it) && !breaks_off(it) && is_later(it))
}

/// A leader with `leaderServes=no` answers like a member without a quorum. Followers serve only while they have a
/// leader, so it is the one voter that neither follows nor refuses connections.
pub(super) fn infer_silent_leader(members: &mut [Member], config: &Membership) -> Option<Address> {
    serving(members).next()?;
    let ruled_out =
        |member: &Member| member.role.is_some() || member.errors.values().any(|error| error.reason == Reason::Refused);
    let id = config
        .voters()
        .into_iter()
        .filter(|id| !members.iter().any(|member| member.id == Some(*id) && ruled_out(member)))
        .exactly_one()
        .ok()?;
    let leader = members.iter_mut().find(|member| member.id == Some(id) && member.standing == Standing::NotServing)?;
    (leader.standing, leader.role) = (Standing::InQuorum, Some(Role::Leader));
    Some(leader.address.clone())
}
