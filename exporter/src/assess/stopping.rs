//! Whether a quorum would remain if one member were stopped now.

use std::collections::BTreeSet;

use super::identity::is_untied;
use super::{Assessment, FindingKind, Health, Member, Quorum, Standing, Verdict};
use crate::membership::{Survivors, majority};
use crate::probe::{Reason, Word};

const DOUBTS: [FindingKind; 5] = [
    FindingKind::QuorumLost,
    FindingKind::SplitBrain,
    FindingKind::QuorumUnknown,
    FindingKind::DuplicateId,
    FindingKind::DeposedLeader,
];

impl Assessment {
    /// See [`Verdict::can_stop`].
    pub fn can_stop(&self, member: &Member) -> Result<(), String> {
        Verdict::from(self.clone()).can_stop(member)
    }
}

impl Verdict {
    /// Only the trusted voters that we ourselves see count, since the leader's count is stale by seconds. The error
    /// says why not.
    pub fn can_stop(&self, member: &Member) -> Result<(), String> {
        if let Some(finding) = DOUBTS.into_iter().find_map(|kind| self.any_finding(kind)) {
            return Err(self.cause_of(finding).message.clone());
        }
        if !member.is_counted() {
            return Err(format!("{} does not stand for one server of its own.", member.address));
        }
        if let Some(finding) = self.dispute(member) {
            return Err(format!("It may hold the only good copy of the data. {}", finding.message));
        }
        if self.quorum != Quorum::Held {
            return Err("No quorum is seen.".to_owned());
        }
        if self.is_out_of_the_quorum(member) {
            return Ok(());
        }
        if self.voters_are_assumed() {
            return Err("Who votes is not known, so the others may be no quorum. Allow conf or mntr, or say with \
                        --members-are-voters that the list is the voters."
                .to_owned());
        }
        self.leaves_quorum(member).map_err(|why| {
            let doubted =
                self.members.iter().filter(|it| it.address != member.address && it.is_following() && !self.trusts(it));
            let doubted: Vec<_> = doubted.map(|member| &member.address).collect();
            let reasons = self.all_findings().iter().filter(|finding| {
                finding.kind.health > Health::Healthy && finding.members.iter().any(|it| doubted.contains(&it))
            });
            reasons.fold(why, |why, finding| format!("{why} {}", finding.message))
        })
    }

    /// Whether the quorum is held without it already.
    fn is_out_of_the_quorum(&self, member: &Member) -> bool {
        let is_refused = member.errors.get(&Word::Srvr).is_some_and(|error| error.reason == Reason::Refused);
        // The leader's count tells a member that has stopped from one whose client port is another.
        let is_uncounted = self.census.is_none_or(|census| census.unseen_voters == 0);
        let is_out = member.standing == Standing::NotServing || (member.standing == Standing::Down && is_refused);
        // A leader with `leaderServes=no` says that it does not serve.
        is_out && is_uncounted && self.leader.is_some()
    }

    fn leaves_quorum(&self, member: &Member) -> Result<(), String> {
        let stays = |other: &&Member| other.address != member.address && self.trusts(other);
        let staying: Vec<_> = self.members.iter().filter(stays).collect();
        let too_few = |left: usize| {
            Err(format!("Without it we see {left} of {} voters in sync, which is no sure quorum.", self.voters))
        };
        // The leader may have dropped one of them already, and without ids it alone knows how many of them vote.
        let is_needed = self.has_vote(member) != Some(false) && self.trusts(member);
        let counted = self.healthy_voters.saturating_sub(is_needed.into());
        let (Some(config), false) = (&self.config, is_untied(&self.members)) else {
            let left = staying.len().min(counted);
            return if left >= majority(self.voters) { Ok(()) } else { too_few(left) };
        };
        let voters = &staying.iter().filter_map(|member| member.id).collect::<BTreeSet<_>>() & &config.voters();
        // One that does not show its config is taken to hold the committed one.
        let survivors: Survivors<'_> =
            staying.iter().filter_map(|it| Some((it.id?, it.config.as_ref().unwrap_or(config)))).collect();
        let leader = self.leading_member().filter(stays).and_then(|leader| leader.id);
        let is_overcounted = voters.len() > counted && self.failure_tolerance == 0;
        if survivors.hold_quorum(leader) && !is_overcounted {
            return Ok(());
        }
        match survivors.without_quorum(leader).and_then(|id| self.member_with(id)) {
            Some(short) if config.is_quorum(&voters) && !is_overcounted => Err(format!(
                "The others hold different configs, and by that of {}, with voters {}, too few would vote together.",
                short.label(),
                short.config.as_ref().unwrap_or(config).summary(),
            )),
            _ => too_few(voters.len().min(counted)),
        }
    }
}
