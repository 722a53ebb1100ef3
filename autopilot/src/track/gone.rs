//! The members that a person has called gone in a recovery, and whether they have come back.

use std::collections::BTreeSet;

use zk_exporter::assess::{Member, Standing, Verdict};
use zk_exporter::discover::Address;

use super::leader::sole_leader;
use super::members::is_well;

#[derive(Clone, Debug, Default)]
pub(super) struct Gone {
    /// Of the last leader that was alone. A recovery has put it far above any that the gone members can reach.
    epoch: u64,
    /// Those on record that have served this history since.
    pub cleared: BTreeSet<String>,
}

impl Gone {
    pub fn contains(&self, recorded: &BTreeSet<String>, address: &Address) -> bool {
        entries_for(recorded, address).any(|entry| !self.cleared.contains(entry))
    }

    /// Those that answer, and do not serve this ensemble. The verdict takes them for the ensemble if they are the most.
    pub fn observe<'a>(&mut self, recorded: &BTreeSet<String>, assessment: &'a Verdict) -> Vec<&'a Member> {
        self.cleared.retain(|address| recorded.contains(address));
        let has_returned = |member: &&Member| match member.standing {
            Standing::NotServing | Standing::SecondEnsemble | Standing::Deposed => true,
            Standing::InQuorum => assessment.leading_member().is_some_and(|leader| self.is_behind(leader)),
            _ => false,
        };
        let gone = assessment.members.iter().filter(|member| self.contains(recorded, &member.address));
        let (returned, others): (Vec<_>, Vec<_>) = gone.partition(has_returned);
        if let Ok(leader) = sole_leader(assessment)
            && returned.iter().all(|member| member.role.is_none())
        {
            self.epoch = leader.zxid.map_or(self.epoch, |zxid| zxid.epoch());
            let is_back = |member: &&Member| is_well(assessment, member) && member.znodes == leader.znodes;
            let back = others.into_iter().filter(is_back);
            self.cleared.extend(back.flat_map(|member| entries_for(recorded, &member.address)).cloned());
        }
        returned
    }

    pub fn is_behind(&self, leader: &Member) -> bool {
        leader.zxid.is_some_and(|zxid| zxid.epoch() < self.epoch)
    }
}

/// The person may have left the domain off the name.
fn entries_for<'a>(recorded: &'a BTreeSet<String>, address: &'a Address) -> impl Iterator<Item = &'a String> {
    let is_same = |gone: Address| gone.port == address.port && gone.host.resembles(&address.host);
    recorded.iter().filter(move |entry| entry.parse().is_ok_and(is_same))
}
