//! Which process each member has, where the platform shows that.

use litemap::LiteMap;
use zk_exporter::discover::Address;

use crate::layers::model::{LocalMember, MemberList};

/// No later process of a member has the same value.
pub(super) type Processes = LiteMap<Address, String>;

pub(super) fn processes(members: &MemberList, local: Option<&LocalMember>) -> Processes {
    let pods = members.stateful_set().into_iter().flat_map(|set| &set.pods);
    let own = local.and_then(|local| Some((local.address.clone(), local.process.as_ref()?.uid.clone())));
    pods.map(|(address, pod)| (address.clone(), format!("{} {}", pod.uid, pod.restarts))).chain(own).collect()
}
