//! What earlier probes showed and this one may not.

use std::collections::BTreeMap;

use super::Assessment;
use crate::discover::Address;
use crate::membership::{Membership, ServerId};

/// For how many probes a change of id is held against an address. One change is a replaced server; two within this
/// many probes are a load balancer.
const SUSPICION: u8 = 20;

#[derive(Clone, Debug, Default)]
pub struct Recollection {
    addresses: BTreeMap<Address, Past>,
    config: Option<Membership>,
    /// Why the config could not be read through a session.
    reading_failure: Option<String>,
}

#[derive(Clone, Copy, Debug)]
struct Past {
    id: ServerId,
    suspicion: u8,
}

impl Recollection {
    pub fn update(&mut self, assessment: &Assessment) {
        let remember = |member: &super::Member| {
            let past = self.addresses.get(&member.address);
            let id = member.reported_id().or(member.id).or(past.map(|past| past.id))?;
            let suspicion = match past {
                Some(past) if past.id != id => (past.suspicion + SUSPICION).min(3 * SUSPICION),
                _ => past.map_or(0, |past| past.suspicion.saturating_sub(1)),
            };
            Some((member.address.clone(), Past { id, suspicion }))
        };
        self.addresses = assessment.members.iter().filter(|member| member.declared).filter_map(remember).collect();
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
        if self.keeps_changing(address) { None } else { self.addresses.get(address).map(|past| past.id) }
    }

    pub fn keeps_changing(&self, address: &Address) -> bool {
        self.addresses.get(address).is_some_and(|past| past.suspicion > SUSPICION)
    }
}
