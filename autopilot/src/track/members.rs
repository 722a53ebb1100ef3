//! What each member was last seen to hold, and for how long it has run outside the quorum.

use std::collections::BTreeMap;
use std::time::Instant;

use zk_exporter::assess::{Quorum, Standing, Verdict};
use zk_exporter::discover::Address;

use super::timers::carry;
use crate::layers::model::{LastServed, MemberList};

/// A member, its pod's UID, its container's restarts, and whether it serves a second ensemble rather than none.
type Run = (Address, String, u32, bool);

#[derive(Clone, Debug, Default)]
pub struct MemberHistory {
    last_served: BTreeMap<Address, LastServed>,
    apart_since: BTreeMap<Run, Instant>,
}

impl MemberHistory {
    pub fn observe(&mut self, assessment: &Verdict, members: &MemberList, now: Instant) {
        let Some(set) = members.stateful_set() else { return };
        self.last_served.retain(|address, _| members.entry(address).is_some());
        for member in assessment.members.iter().filter(|it| it.role.is_some() && members.entry(&it.address).is_some()) {
            // One word can fail by itself, which says nothing about the config.
            let config = member.config.clone().or_else(|| self.last_served.remove(&member.address)?.config);
            let last_served =
                LastServed { role: member.role, config, zxid: member.zxid, znodes: member.znodes, at: now };
            self.last_served.insert(member.address.clone(), last_served);
        }

        // Without a quorum to join, no member is to blame for not serving.
        let is_held = assessment.quorum == Quorum::Held;
        let apart = set.pods.iter().filter_map(|(address, pod)| {
            let standing = assessment.member_at(address)?.standing;
            (is_held && matches!(standing, Standing::NotServing | Standing::SecondEnsemble))
                .then(|| (address.clone(), pod.uid.clone(), pod.restarts, standing == Standing::SecondEnsemble))
        });
        self.apart_since = carry(&self.apart_since, apart, now);
    }

    pub fn reset_timers(&mut self) {
        self.apart_since.clear();
    }

    pub fn last_served(&self, address: &Address) -> Option<&LastServed> {
        self.last_served.get(address)
    }

    /// Since when its present process has run beside a quorum without being part of it.
    pub fn apart_since(&self, address: &Address) -> Option<Instant> {
        self.apart_since.iter().find(|((member, ..), _)| member == address).map(|(_, since)| *since)
    }
}
