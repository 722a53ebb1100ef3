//! Whether a quorum would remain if one member were stopped now.

use std::collections::BTreeSet;

use super::{Assessment, FindingKind, Member, Quorum};
use crate::membership::majority;

impl Assessment {
    /// Only the voters that we ourselves see in sync count, since the leader's count is stale by seconds. The error
    /// says why not.
    pub fn can_stop(&self, member: &Member) -> Result<(), String> {
        let doubts = [
            FindingKind::QuorumLost,
            FindingKind::SplitBrain,
            FindingKind::QuorumUnknown,
            FindingKind::DuplicateId,
            FindingKind::DeposedLeader,
        ];
        if let Some(finding) = doubts.into_iter().find_map(|kind| self.finding(kind)) {
            return Err(finding.message.clone());
        }
        if !member.is_counted() {
            return Err(format!("{} does not stand for one server of its own.", member.address));
        }
        let stays = |other: &&Member| other.address != member.address && other.is_trusted();
        let staying: Vec<_> = self.members.iter().filter(stays).collect();
        let ids: Option<BTreeSet<_>> = staying.iter().map(|member| member.id).collect();
        let (left, is_quorum) = match self.config.as_ref().zip(ids) {
            Some((config, ids)) => ((&ids & &config.voters()).len(), config.is_quorum(&ids)),
            None => (staying.len(), staying.len() >= majority(self.voters)),
        };
        // The leader may have dropped one of them already.
        let is_needed = self.has_vote(member) != Some(false) && member.is_trusted();
        let is_overcounted = left + usize::from(is_needed) > self.healthy_voters && self.failure_tolerance == 0;
        if self.quorum == Quorum::Held && is_quorum && !is_overcounted {
            return Ok(());
        }
        let mut why = format!("Without it we see {left} of {} voters in sync, which is no sure quorum.", self.voters);
        why.extend(self.finding(FindingKind::DigestMismatch).into_iter().flat_map(|finding| [" ", &finding.message]));
        Err(why)
    }
}
