//! What a verdict says of one member, for a program that may go on to restart it.

use std::time::Duration;

use super::addresses::unresolved;
use super::history::HISTORY_LOST;
use super::queue::QueueProgress;
use super::stalls::{MEMBER_STALLED, WRITES_STALLED};
use super::{AnyKind, Member, Verdict};
use crate::discover::Host;

impl Verdict {
    /// Whether it leads and commits nothing.
    pub fn stalls_writes(&self, member: &Member) -> bool {
        self.names_member(WRITES_STALLED, member)
    }

    /// Whether it stalls all writes, or its own log or commits stand still.
    pub fn is_stalled(&self, member: &Member) -> bool {
        self.stalls_writes(member) || self.names_member(MEMBER_STALLED, member)
    }

    /// Whether it writes nothing to its log, although transactions wait for that.
    pub fn has_stalled_log(&self, member: &Member) -> bool {
        self.log_of(member).is_some_and(QueueProgress::is_stuck)
    }

    /// Whether the leader commits nothing because too few voters acknowledge its proposals.
    pub fn lacks_acknowledgements(&self) -> bool {
        let leader = self.leading_member().filter(|leader| self.stalls_writes(leader));
        leader.and_then(|leader| self.trends.stalls.0.get(&leader.address)?.proposals).is_some_and(|it| it.only_grows())
    }

    /// Whether work waits on some member, so that a probe a second later may find a stall which this one has not.
    pub fn may_soon_stall(&self) -> bool {
        self.trends.stalls.0.values().any(|progress| progress.has_new_wait())
    }

    /// Whether transactions have begun to wait for its log. One probe does not tell that from load.
    pub fn log_may_soon_stall(&self, member: &Member) -> bool {
        self.log_of(member).is_some_and(QueueProgress::has_new_wait)
    }

    /// Whether its data is known to be other than the leader's.
    pub fn has_other_data(&self, member: &Member) -> bool {
        self.trends.data.differs(member, self) || member.has_digest_mismatch()
    }

    pub fn has_lost_history(&self) -> bool {
        self.any_finding(HISTORY_LOST).is_some()
    }

    /// Whether it may hold a history that the members which serve have lost.
    pub fn holds_lost_history(&self, member: &Member) -> bool {
        self.names_member(HISTORY_LOST, member)
    }

    /// The name in its server line, if that does not resolve from here. Names are looked up only while some member
    /// runs without serving.
    pub fn unresolved_name(&self, member: &Member) -> Option<&Host> {
        let config = self.config.as_ref()?;
        let lost = unresolved(config, &self.names);
        config.servers.get(&member.id?)?.peers.iter().map(|peer| &peer.host).find(|host| lost.contains(host))
    }

    /// How long a leader gives a member to catch up: `initLimit` ticks, as the leader's `conf` has them.
    pub fn init_limit(&self) -> Option<Duration> {
        let details = self.details(self.leading_member()?);
        let number = |key| details.setting(key)?.parse::<u32>().ok();
        Some(Duration::from_millis(number("tickTime")?.saturating_mul(number("initLimit")?).into()))
    }

    pub(super) fn log_of(&self, member: &Member) -> Option<QueueProgress> {
        self.trends.stalls.0.get(&member.address)?.log
    }

    fn names_member(&self, kind: AnyKind, member: &Member) -> bool {
        self.any_finding(kind).is_some_and(|finding| finding.members.contains(&member.address))
    }
}
