//! Whether a quorum would remain if one member were stopped now.

use std::collections::BTreeSet;

use super::identity::is_untied;
use super::queue::QueueProgress;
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
        if let Some(why) = self.dispute(member) {
            return Err(format!("It may hold the only good copy of the data. {why}"));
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
        // Only the leader's count tells a member that has stopped from one that refuses us alone.
        let is_uncounted = self.census.map(|census| census.unseen_voters == 0);
        let is_out = match member.standing {
            Standing::NotServing => is_uncounted != Some(false),
            _ => is_refused && is_uncounted == Some(true),
        };
        // A leader with `leaderServes=no` says that it does not serve.
        is_out && self.leader.is_some()
    }

    /// Whether the other trusted voters are a quorum, by each one's own config. [`Self::can_stop`] also minds the state
    /// of the ensemble and of the member's data.
    pub fn leaves_quorum(&self, member: &Member) -> Result<(), String> {
        let stays = |other: &&Member| other.address != member.address && self.trusts(other);
        let log_is_in_doubt = |other: &&Member| self.log_of(other).is_some_and(QueueProgress::stays_in_doubt);
        let (doubted, staying): (Vec<_>, Vec<_>) = self.members.iter().filter(stays).partition(log_is_in_doubt);
        self.hold_quorum(member, &staying).map_err(|why| match doubted.first() {
            Some(doubted) => format!(
                "{why} Transactions seem to wait for the log of {}, and no write has shown that it moves. --canary \
                 sends one.",
                doubted.label()
            ),
            None => why,
        })?;
        self.may_hold_other_lists(member, &staying).map_or(Ok(()), |why| Err(why.to_owned()))
    }

    /// Without `conf`, a static ensemble that is being resized shows only in the number of voters that each member
    /// reports, or in a follower that the one config which we have read does not list.
    fn may_hold_other_lists(&self, member: &Member, staying: &[&Member]) -> Option<&'static str> {
        let is_dynamic = self.config.as_ref().is_some_and(|config| !config.version.is_static());
        if is_dynamic || staying.iter().all(|other| other.config.is_some()) {
            return None;
        }
        let sizes: Option<BTreeSet<_>> = staying.iter().map(|other| other.mntr()?.quorum_size).collect();
        let is_too_large = |size: &usize| *size != self.voters && staying.len() < majority(*size);
        let is_doubtful = match sizes {
            Some(sizes) => sizes.iter().any(is_too_large) || (member.claims_to_lead() && sizes.len() > 1),
            None => member.claims_to_lead() && staying.iter().any(|other| self.has_vote(other) == Some(false)),
        };
        is_doubtful.then_some(
            "The others seem to list different voters, and without conf we cannot tell whether enough would vote \
             together.",
        )
    }

    fn hold_quorum(&self, member: &Member, staying: &[&Member]) -> Result<(), String> {
        let too_few = |left: usize| {
            Err(format!("Without it we see {left} of {} voters in sync, which is no sure quorum.", self.voters))
        };
        // The leader may have dropped one of them already, and without ids it alone knows how many of them vote.
        let is_needed = self.has_vote(member) != Some(false) && self.trusts(member);
        let counted = self.healthy_voters.saturating_sub(is_needed.into());
        let (Some(config), false) = (&self.config, is_untied(&self.members)) else {
            // While a static ensemble grows, the leader counts by its own list, and `voters` is the longest.
            let leaders = self.leading_member().and_then(|leader| leader.mntr()?.quorum_size).unwrap_or(self.voters);
            let is_enough = staying.len() >= majority(self.voters) && counted >= majority(leaders);
            return if is_enough { Ok(()) } else { too_few(staying.len().min(counted)) };
        };
        let voters = &staying.iter().filter_map(|member| member.id).collect::<BTreeSet<_>>() & &config.voters();
        // One that does not show its config is taken to hold the committed one.
        let survivors: Survivors<'_> =
            staying.iter().filter_map(|it| Some((it.id?, it.config.as_ref().unwrap_or(config)))).collect();
        let leader = staying.iter().find(|other| other.claims_to_lead()).and_then(|leader| leader.id);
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
