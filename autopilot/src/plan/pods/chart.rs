//! What each pod's member was last seen to hold, and for how long it has been ailing.

use std::collections::BTreeMap;
use std::time::Instant;

use zk_exporter::assess::{Assessment, Quorum, Standing};
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;
use zk_exporter::probe::{Role, Zxid};

use crate::orders::Roster;
use crate::plan::memory::carry;

/// Only a member that serves tells these things.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Glimpse {
    pub role: Option<Role>,
    pub config: Option<Membership>,
    pub zxid: Option<Zxid>,
    pub znodes: Option<u64>,
    pub at: Instant,
}

/// A member, its pod's UID, its container's restarts, and whether it serves a second ensemble rather than none.
type Run = (Address, String, u32, bool);

#[derive(Clone, Debug, Default)]
pub struct Chart {
    glimpses: BTreeMap<Address, Glimpse>,
    apart_since: BTreeMap<Run, Instant>,
}

impl Chart {
    pub fn observe(&mut self, assessment: &Assessment, roster: &Roster, now: Instant) {
        let Some(deployment) = roster.deployment() else { return };
        self.glimpses.retain(|address, _| roster.entry(address).is_some());
        for member in assessment.members.iter().filter(|it| it.role.is_some() && roster.entry(&it.address).is_some()) {
            // One word can fail by itself, which says nothing about the config.
            let config = member.config.clone().or_else(|| self.glimpses.remove(&member.address)?.config);
            let glimpse = Glimpse { role: member.role, config, zxid: member.zxid, znodes: member.znodes, at: now };
            self.glimpses.insert(member.address.clone(), glimpse);
        }

        // Without a quorum to join, no member is to blame for not serving.
        let pods = deployment.pods.iter().filter(|_| assessment.quorum == Quorum::Held);
        let apart = pods.filter_map(|(address, pod)| {
            let standing = assessment.member_at(address)?.standing;
            matches!(standing, Standing::NotServing | Standing::SecondEnsemble)
                .then(|| (address.clone(), pod.uid.clone(), pod.restarts, standing == Standing::SecondEnsemble))
        });
        self.apart_since = carry(&self.apart_since, apart, now);
    }

    pub fn lose_sight(&mut self) {
        self.apart_since.clear();
    }

    pub fn glimpse(&self, address: &Address) -> Option<&Glimpse> {
        self.glimpses.get(address)
    }

    /// Since when its present process has run beside a quorum without being part of it.
    pub fn apart_since(&self, address: &Address) -> Option<Instant> {
        self.apart_since.iter().find(|((member, ..), _)| member == address).map(|(_, since)| *since)
    }
}
