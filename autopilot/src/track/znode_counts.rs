//! Whether a member holds the leader's data, as far as the number of znodes tells. It needs no witness and no digests.
//!
//! Only the process that saw a difference remembers it. Before 3.6 there are no digests, so other data with the same
//! number of znodes passes for this ensemble's.

use std::collections::BTreeMap;

use zk_exporter::assess::{Member, Standing, Verdict};
use zk_exporter::membership::ServerId;

use super::leader::sole_leader;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// A server reads its zxid and counts its znodes at two moments, so one write can fall between them.
    SeenOnce,
    Confirmed,
}

/// Only an equal count at the leader's zxid clears a difference; no election or gap in observation does.
#[derive(Clone, Debug, Default)]
pub struct ZnodeCounts(BTreeMap<ServerId, (i128, Difference)>);

impl ZnodeCounts {
    pub(super) fn observe(&mut self, assessment: &Verdict) {
        let Ok(leader) = sole_leader(assessment) else { return };
        for (id, surplus) in assessment.members.iter().filter_map(|member| member.id.zip(znode_surplus(member, leader)))
        {
            let is_repeated = self.0.remove(&id).is_some_and(|(earlier, _)| earlier == surplus);
            if surplus != 0 {
                self.0.insert(id, (surplus, if is_repeated { Difference::Confirmed } else { Difference::SeenOnce }));
            }
        }
    }

    pub fn of(&self, id: ServerId) -> Option<Difference> {
        self.0.get(&id).map(|(_, difference)| *difference)
    }
}

/// How many more znodes it has than the leader. Unknown unless both answered at the same zxid, which under load is
/// seldom; so a vote does not wait for it.
pub fn znode_surplus(member: &Member, leader: &Member) -> Option<i128> {
    let is_comparable = member.standing == Standing::InQuorum && member.zxid?.is_level_with(leader.zxid?);
    is_comparable.then_some(i128::from(member.znodes?) - i128::from(leader.znodes?))
}
