//! What each member was last seen to hold, and for how long it has been in or out of the quorum.

use std::sync::Arc;
use std::time::{Duration, Instant};

use litemap::LiteMap;
use zk_exporter::assess::{Member, Quorum, Standing, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;
use zk_exporter::probe::Role;

use super::processes::Processes;
use super::timers::carry;
use crate::layers::model::{LastServed, MemberList};

#[derive(Clone, Debug, Default)]
pub struct MemberHistory {
    /// Without the configs, which are large and mostly alike.
    last_served: LiteMap<Address, LastServed>,
    configs: LiteMap<Address, Arc<Membership>>,
    versions: LiteMap<Address, String>,
    /// Where a member last said that it keeps its data. The pods of a StatefulSet are made from one template.
    pub data_dirs: Vec<String>,
    /// How long the last leader gave a member to catch up.
    pub init_limit: Option<Duration>,
    /// By the member, its process, and whether that serves a second ensemble rather than none.
    apart_since: LiteMap<(Address, String, bool), Instant>,
    /// By the member and its pod, whatever becomes of its processes.
    out_since: LiteMap<(Address, String), Instant>,
    well_since: LiteMap<Address, Instant>,
    /// By the UIDs of all pods.
    outage_since: LiteMap<Vec<String>, Instant>,
}

/// Whether there is a quorum, and the member is trusted or is an observer that is not stalled.
pub fn is_well(assessment: &Verdict, member: &Member) -> bool {
    assessment.quorum == Quorum::Held
        && match member.role {
            Some(Role::Observer) => member.standing == Standing::InQuorum && !assessment.is_stalled(member),
            _ => assessment.trusts(member),
        }
}

impl MemberHistory {
    pub(super) fn observe(&mut self, assessment: &Verdict, members: &MemberList, processes: &Processes, now: Instant) {
        let declared = || assessment.members.iter().filter(|member| members.entry(&member.address).is_some());
        self.last_served.retain(|address, _| members.entry(address).is_some());
        self.configs.retain(|address, _| members.entry(address).is_some());
        self.versions.retain(|address, _| members.entry(address).is_some());
        declared().filter(|member| member.role.is_some()).for_each(|member| self.note_serving(member, now));
        self.init_limit = assessment.init_limit().or(self.init_limit);

        // Without a quorum to join, no member is to blame for not serving.
        let beside_quorum = || declared().filter(|_| assessment.quorum == Quorum::Held);
        let apart = beside_quorum().filter(|it| matches!(it.standing, Standing::NotServing | Standing::SecondEnsemble));
        let apart = apart.filter_map(|it| {
            Some((it.address.clone(), processes.get(&it.address)?.clone(), it.standing == Standing::SecondEnsemble))
        });
        self.apart_since = carry(&self.apart_since, apart, now);

        let out = beside_quorum().filter(|member| member.role.is_none());
        let out = out.filter_map(|member| Some((member.address.clone(), members.pod(&member.address)?.uid.clone())));
        self.out_since = carry(&self.out_since, out, now);

        let well = declared().filter(|member| is_well(assessment, member));
        self.well_since = carry(&self.well_since, well.map(|it| it.address.clone()), now);

        let pods = members.stateful_set().into_iter().flat_map(|set| set.pods.values()).map(|pod| pod.uid.clone());
        let outage = (assessment.quorum != Quorum::Held).then(|| pods.collect());
        self.outage_since = carry(&self.outage_since, outage.into_iter(), now);
    }

    fn note_serving(&mut self, member: &Member, now: Instant) {
        // One word can fail by itself, which says nothing about the config.
        if let Some(config) = &member.config {
            let known = self.configs.values().find(|known| ***known == *config).cloned();
            self.configs.insert(member.address.clone(), known.unwrap_or_else(|| config.clone().into()));
        }
        let last_served =
            LastServed { role: member.role, config: None, zxid: member.zxid, znodes: member.znodes, at: now };
        self.last_served.insert(member.address.clone(), last_served);
        self.versions.extend(member.version.clone().map(|version| (member.address.clone(), version)));
        if let Some(conf) = member.conf()
            && member.standing == Standing::InQuorum
        {
            self.data_dirs.clone_from(&conf.data_dirs);
        }
    }

    pub(super) fn reset_timers(&mut self) {
        (self.apart_since, self.out_since, self.well_since, self.outage_since) = Default::default();
    }

    pub fn last_served(&self, address: &Address) -> Option<LastServed> {
        Some(LastServed { config: self.last_config(address).cloned(), ..*self.last_served.get(address)? })
    }

    /// The config with which it last served.
    pub fn last_config(&self, address: &Address) -> Option<&Membership> {
        self.configs.get(address).map(Arc::as_ref)
    }

    /// The ZooKeeper version with which it last served.
    pub fn version(&self, address: &Address) -> Option<&str> {
        self.versions.get(address).map(String::as_str)
    }

    /// Since when its present process has run beside a quorum without being part of it.
    pub fn apart_since(&self, address: &Address) -> Option<Instant> {
        self.apart_since.iter().find(|((member, ..), _)| member == address).map(|(_, since)| *since)
    }

    /// Since when its present pod has not served beside a quorum.
    pub fn out_since(&self, address: &Address) -> Option<Instant> {
        self.out_since.iter().find(|((member, _), _)| member == address).map(|(_, since)| *since)
    }

    /// Since when the present pods have had no quorum that we could see.
    pub fn outage_since(&self) -> Option<Instant> {
        self.outage_since.values().next().copied()
    }

    /// Since when it has been trusted, or has served as an observer that is not stalled.
    pub fn well_since(&self, address: &Address) -> Option<Instant> {
        self.well_since.get(address).copied()
    }
}
