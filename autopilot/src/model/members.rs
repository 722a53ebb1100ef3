//! The declared members, and what each is meant to be.

use itertools::Itertools;
use std::sync::Arc;

use zk_exporter::discover::{Address, Dial, Origin, Target};
use zk_exporter::membership::ServerId;

use super::stateful_set::{Pod, Pravega, StatefulSetState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Voter,
    Observer,
    /// To lose its vote now, and its place in the config once it has stopped.
    Retired,
    /// A pod outside the StatefulSet's replicas.
    Unwanted,
}

impl Intent {
    pub fn is_wanted(self) -> bool {
        matches!(self, Self::Voter | Self::Observer)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodState {
    /// Within the replicas, so it is made again if it is missing.
    Replica,
    /// Outside the replicas, and still there.
    Leaving,
    /// Outside the replicas and deleted. It is known only as this server of the config.
    Gone(ServerId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredMember {
    /// The declared name. A new server line uses it, and never the address that is dialled.
    pub address: Address,
    pub dial: Dial,
    pub intent: Intent,
    /// Present for the members of a StatefulSet.
    pub pod: Option<PodState>,
}

impl DeclaredMember {
    /// A pod's name is the first label of its address.
    pub fn pod_name(&self) -> Option<String> {
        self.pod.and(self.address.host.to_string().split('.').next().map(str::to_owned))
    }

    pub fn ordinal(&self) -> Option<u32> {
        self.pod_name()?.rsplit_once('-')?.1.parse().ok()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemberList {
    entries: Arc<[DeclaredMember]>,
    set: Option<Arc<StatefulSetState>>,
}

impl MemberList {
    pub fn new(entries: Vec<DeclaredMember>) -> Result<Self, String> {
        if !entries.iter().any(|entry| entry.intent == Intent::Voter) {
            return Err("every member is retired or an observer; leave at least one to vote".to_owned());
        }
        Ok(Self { entries: entries.into(), set: None })
    }

    pub fn with_stateful_set(self, set: StatefulSetState) -> Self {
        Self { set: Some(Arc::new(set)), ..self }
    }

    pub fn stateful_set(&self) -> Option<&StatefulSetState> {
        self.set.as_deref()
    }

    pub fn pod(&self, address: &Address) -> Option<&Pod> {
        self.set.as_ref()?.pods.get(address)
    }

    pub fn pravega(&self) -> Option<&Pravega> {
        self.set.as_ref()?.pravega.as_ref()
    }

    /// Observers and retired members need not be among `members` too.
    pub fn from_lists(members: &[Address], observers: &[Address], retired: &[Address]) -> Result<Self, String> {
        let entry = |address: &Address| {
            let intent = match (retired.contains(address), observers.contains(address)) {
                (true, _) => Intent::Retired,
                (false, true) => Intent::Observer,
                (false, false) => Intent::Voter,
            };
            DeclaredMember { address: address.clone(), dial: Dial::ByName, intent, pod: None }
        };
        Self::new(members.iter().chain(observers).chain(retired).unique().map(entry).collect())
    }

    pub fn entries(&self) -> &[DeclaredMember] {
        &self.entries
    }

    pub fn wanted(&self) -> impl Iterator<Item = &DeclaredMember> + Clone {
        self.entries.iter().filter(|entry| entry.intent.is_wanted())
    }

    pub fn wanted_voters(&self) -> impl Iterator<Item = &DeclaredMember> {
        self.entries.iter().filter(|entry| entry.intent == Intent::Voter)
    }

    pub fn entry(&self, address: &Address) -> Option<&DeclaredMember> {
        self.entries.iter().find(|entry| &entry.address == address)
    }

    pub fn is_stateful_set(&self) -> bool {
        self.entries.iter().any(|entry| entry.pod.is_some())
    }

    /// The flags that declare it, in one order whatever order they were given in.
    pub fn as_flags(&self) -> String {
        let flag = |(name, intent)| {
            let named = self.entries.iter().filter(|entry| entry.intent == intent).map(|entry| &entry.address);
            Some(named.sorted().join(","))
                .filter(|list| !list.is_empty())
                .map(|list| format!("--{name} {}", quoted(&list)))
        };
        [("members", Intent::Voter), ("observers", Intent::Observer), ("retire", Intent::Retired)]
            .into_iter()
            .filter_map(flag)
            .join(" ")
    }

    pub fn targets(&self) -> Vec<Target> {
        let offset = self.stateful_set().and_then(|set| set.id_offset);
        let target = |entry: &DeclaredMember| Target {
            places: self.pod(&entry.address).map(Pod::places).unwrap_or_default(),
            is_vouched_for: self.pod(&entry.address).is_some_and(|pod| pod.ready && !pod.terminating),
            dial: entry.dial,
            origin: match entry.pod {
                Some(PodState::Gone(id)) => Origin::Config(id),
                _ => Origin::Declared,
            },
            expects_vote: entry.intent == Intent::Voter,
            expected_id: entry.ordinal().zip(offset).map(|(ordinal, offset)| ServerId(i64::from(ordinal) + offset)),
            address: entry.address.clone(),
        };
        self.entries.iter().map(target).collect()
    }
}

/// Addresses need quoting in a shell only for the brackets of IPv6.
pub fn quoted(list: &str) -> String {
    if list.contains('[') { format!("'{list}'") } else { list.to_owned() }
}
