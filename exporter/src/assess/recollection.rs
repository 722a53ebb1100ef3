//! What earlier probes showed and this one may not.

use std::sync::Arc;

use litemap::LiteMap;

use super::verdict::Trends;
use super::{Assessment, Member, Verdict};
use crate::discover::Address;
use crate::membership::{Membership, ServerId};
use crate::probe::{Role, Zxid};

/// For how many probes a change of id is held against an address. One change is a replaced server; two within this
/// many probes are a load balancer.
const SUSPICION: u8 = 20;

#[derive(Clone, Debug, Default)]
pub struct Recollection {
    addresses: LiteMap<Address, Past>,
    config: Option<Membership>,
    /// Why the config could not be read through a session.
    reading_failure: Option<String>,
    pub(super) trends: Arc<Trends>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Past {
    id: Option<ServerId>,
    suspicion: u8,
    /// The last zxid at which it led, and whether it has said `follower` since.
    led: Option<(Zxid, bool)>,
}

impl Past {
    fn advance(self, member: &Member) -> Self {
        let id = member.reported_id().or(member.id).or(self.id);
        let led = match (member.role, member.zxid) {
            (Some(Role::Leader), Some(zxid)) => Some((zxid, false)),
            (Some(Role::Follower), _) => self.led.map(|(zxid, _)| (zxid, true)),
            _ => self.led,
        };
        // No server leads twice in one epoch. That tells where no id does. Keeper's zxids have no epoch.
        let leads_again = member.reported_id().is_none()
            && !member.is_keeper()
            && match (self.led, led) {
                (Some((old, true)), Some((new, false))) => old.epoch() == new.epoch() && old <= new,
                _ => false,
            };
        let suspicion = match self.id.is_some() && self.id != id {
            _ if leads_again => 3 * SUSPICION,
            true => (self.suspicion + SUSPICION).min(3 * SUSPICION),
            false => self.suspicion.saturating_sub(1),
        };
        Self { id, suspicion, led }
    }
}

impl Recollection {
    /// Like [`Self::update`], and keeps what the next verdict is compared with. Our own failure changes nothing.
    pub fn keep(&mut self, verdict: &Verdict) {
        if verdict.own_failure.is_none() {
            self.update(verdict);
            self.trends = verdict.trends.clone();
        }
    }

    /// Whether only further replies can tell if the requests that a member has outstanding at `zxid` are stuck.
    pub(crate) fn awaits_answers(&self, member: &Address, zxid: Zxid) -> bool {
        self.trends.stalls.0.get(member).is_some_and(|progress| progress.needs_repeats(zxid))
    }

    /// Makes waiting work count as doubtful again until it has been seen to move.
    pub(crate) fn forget_progress(&mut self) {
        Arc::make_mut(&mut self.trends).stalls = Default::default();
    }

    pub(crate) fn doubts_data(&self, member: &Address) -> bool {
        self.trends.data.needs_repeats(member)
    }

    pub fn update(&mut self, assessment: &Assessment) {
        let remember = |member: &Member| {
            (member.address.clone(), self.addresses.get(&member.address).copied().unwrap_or_default().advance(member))
        };
        self.addresses = assessment.members.iter().filter(|member| member.declared).map(remember).collect();
        self.config.clone_from(&assessment.config);
    }

    /// Takes in a config that was read through a session, or why it could not be.
    pub fn take_reading(&mut self, reading: Result<Membership, String>) {
        self.reading_failure = reading.as_ref().err().cloned();
        self.config = reading.ok().or(self.config.take());
    }

    pub fn config(&self) -> Option<&Membership> {
        self.config.as_ref()
    }

    pub(super) fn reading_failure(&self) -> Option<&str> {
        self.reading_failure.as_deref()
    }

    pub fn id_at(&self, address: &Address) -> Option<ServerId> {
        if self.keeps_changing(address) { None } else { self.addresses.get(address)?.id }
    }

    pub fn keeps_changing(&self, address: &Address) -> bool {
        self.addresses.get(address).is_some_and(|past| past.suspicion > SUSPICION)
    }
}
