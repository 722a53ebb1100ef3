//! The timers that run only as long as one leader with one history is seen without a break.

use std::collections::BTreeSet;
use std::time::Instant;

use litemap::LiteMap;
use zk_exporter::assess::{Member, Standing, TOLERATED_LAG, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::membership::{Seat, Server, ServerId};
use zk_exporter::probe::Zxid;

use super::closings::{Closings, is_stopped};
use super::leader::sole_leader;
use crate::layers::model::Check;

/// A leader and its epoch. A history cannot change within one.
pub(super) type Term = Option<(ServerId, u64)>;

pub(super) fn term_of(leader: &Member) -> Term {
    leader.id.zip(leader.zxid.map(|zxid| zxid.epoch()))
}

#[derive(Clone, Debug, Default)]
pub(super) struct Timers {
    /// Two histories can be in the same epoch, but not under the same leader.
    pub term: Term,
    leader_zxid: Option<Zxid>,
    pub in_sync_since: LiteMap<ServerId, Instant>,
    pub silent_since: LiteMap<ServerId, Instant>,
    /// Those that have had as many znodes as the leader at some probe since they came into sync with it.
    pub matched: BTreeSet<ServerId>,
    /// By the name of its kind, and the member that it names.
    pub finding_since: LiteMap<(&'static str, Address), Instant>,
    pub closings: Option<Closings>,
    /// It outlasts a pause in the closings, so that a member which retries slowly is not taken for a new case.
    pub turned_away_since: LiteMap<ServerId, Instant>,
}

impl Timers {
    pub fn advance(&self, assessment: &Verdict, now: Instant) -> Option<Self> {
        let leader = sole_leader(assessment).ok()?;
        let (config, census) = (leader.config.as_ref()?, assessment.census?);

        let caught_up = |member: &&Member| {
            let has_earlier_head = member.zxid.zip(self.leader_zxid).is_some_and(|(zxid, head)| zxid >= head);
            !member.has_digest_mismatch()
                && member.config.as_ref().is_some_and(|config| !config.voters_only)
                && member.lag.is_some_and(|lag| Check::InSync.passes(lag <= TOLERATED_LAG || has_earlier_head))
        };
        let uncounted = |server: &&Server| {
            let unseen = if server.seat == Seat::Voter { census.unseen_voters } else { census.unseen_observers };
            Check::LeaderCount.passes(unseen == 0)
                && assessment.member_with(server.id).is_none_or(|member| member.standing != Standing::InQuorum)
        };
        let in_sync = || assessment.members.iter().filter(caught_up);
        let term = term_of(leader);
        let matches = |member: &&Member| {
            member.id.is_some_and(|id| term == self.term && self.matched.contains(&id))
                || (member.znodes.is_some() && member.znodes == leader.znodes)
        };
        let findings = assessment.all_findings();
        let named = findings.iter().flat_map(|it| it.members.iter().map(|member| (it.kind.name, member.clone())));
        let silent = || config.servers.values().filter(uncounted).map(|server| server.id);
        let closings = Closings::advance(if term == self.term { self.closings } else { None }, leader, now);
        let is_turned_away = |&id: &ServerId| {
            assessment.member_with(id).is_some_and(|member| match self.turned_away_since.contains_key(&id) {
                true => member.standing != Standing::InQuorum && !is_stopped(member),
                false => silent().any(|it| it == id) && closings.is_some_and(|it| it.may_concern(member)),
            })
        };
        Some(Self {
            finding_since: carry(&self.finding_since, named, now),
            closings,
            turned_away_since: carry(
                &self.turned_away_since,
                config.servers.keys().copied().filter(is_turned_away),
                now,
            ),
            matched: in_sync().filter(matches).filter_map(|member| member.id).collect(),
            term,
            leader_zxid: leader.zxid,
            in_sync_since: carry(&self.in_sync_since, in_sync().filter_map(|member| member.id), now),
            silent_since: carry(&self.silent_since, silent(), now),
        })
    }
}

/// Keeps the timers of `keys`, starts those that are new, and drops the rest.
pub(super) fn carry<K: Ord>(
    timers: &LiteMap<K, Instant>,
    keys: impl Iterator<Item = K>,
    now: Instant,
) -> LiteMap<K, Instant> {
    keys.map(|key| {
        let since = timers.get(&key).copied().unwrap_or(now);
        (key, since)
    })
    .collect()
}
