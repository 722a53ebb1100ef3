//! A leader that commits nothing, and members whose work stands still. Neither shows in a role or in one probe.
//!
//! Finding one takes no session, but some client must be trying to write. With `srvr` alone, a hung log goes unseen
//! until writes stop, and many reads can hide a stall. A follower that passes none of its clients' writes on then looks
//! like `writes_stalled` while nobody else writes. The canary settles the last two cases.

use itertools::Itertools;
use litemap::LiteMap;

use super::progress::{Progress, Sample};
use super::queue::QueueProgress;
use super::since::Span;
use super::{AnyFinding, AnyKind, Assessment, Canary, FindingKind, Health, Member};
use crate::discover::Address;
use crate::probe::{Counters, Details, Zxid};

pub(super) const WRITES_STALLED: AnyKind = AnyKind {
    name: "writes_stalled",
    title: "The leader commits nothing",
    health: Health::Critical,
    advice: "Take a thread dump of the leader and check its disk, then restart it, so that another is elected.",
    released: None,
};

pub(super) const MEMBER_STALLED: AnyKind = AnyKind {
    name: "member_stalled",
    title: "A member's work stands still",
    health: Health::Degraded,
    advice: "Take a thread dump of it and check its disk, then restart it on its own data. Stop no other voter first.",
    released: Some(FindingKind::MemberStranded),
};

pub(super) const FOLLOWS_ANOTHER: AnyKind = AnyKind {
    name: "follows_another",
    title: "A member follows another leader",
    health: Health::Degraded,
    advice: "Check that its address belongs in this list, and that its server lines name this ensemble. If it is meant \
             to be here, its data is another's: keep a copy, and do not let it join on that data.",
    released: Some(FindingKind::DigestMismatch),
};

/// The progress of each member that serves.
#[derive(Clone, Debug, Default)]
pub(super) struct Stalls(pub LiteMap<Address, Progress>);

impl Stalls {
    pub fn advance(
        &self,
        assessment: &Assessment,
        details: &LiteMap<Address, Details>,
        counters: &LiteMap<Address, Counters>,
        canary: Option<&Canary>,
        span: Span,
    ) -> Self {
        let leader = assessment.leading_member().and_then(|leader| leader.zxid);
        let head = committed(leader, assessment.serving().filter(|it| !it.claims_to_lead()).filter_map(|it| it.zxid));
        let progress = |member: &Member| {
            let (address, zxid) = (&member.address, member.zxid?);
            let sample = Sample {
                role: member.role?,
                zxid,
                stats: &details.get(address)?.stats,
                counters: counters.get(address).copied().unwrap_or_default(),
                head: head?,
                canary_is_unanswered: canary.is_some_and(|canary| canary.is_unanswered(address)),
            };
            Some((address.clone(), Progress::advance(self.0.get(address), &sample, span)))
        };
        Self(assessment.serving().filter_map(progress).collect())
    }

    pub fn findings(&self, assessment: &Assessment, canary: Option<&Canary>) -> Vec<AnyFinding> {
        let writes = self.writes_stalled(assessment, canary);
        let stall = |member: &Member| {
            let progress = self.0.get(&member.address)?;
            let alone_unanswered = canary.is_some_and(|it| it.is_unanswered(&member.address) && it.any_committed());
            let unanswered = progress.leaves_unanswered() && (progress.outstanding_has_grown() || alone_unanswered);
            let signs = [
                (
                    progress.log.is_some_and(QueueProgress::is_stuck),
                    "writes nothing to its log, although transactions wait for it",
                ),
                (
                    progress.stays_behind() && !progress.follows_another(),
                    "applies none of the transactions that the others have committed",
                ),
                (unanswered && writes.is_none(), "leaves its clients' requests unanswered"),
            ];
            signs.into_iter().find(|(is_so, _)| *is_so).map(|(_, sign)| sign.to_owned())
        };
        let apart = |member: &Member| {
            let is_apart = self.0.get(&member.address)?.follows_another();
            is_apart.then(|| "has applied transactions that the leader has not, so it follows another".to_owned())
        };
        let members = [MEMBER_STALLED.for_each(assessment, stall), FOLLOWS_ANOTHER.for_each(assessment, apart)];
        [writes].into_iter().chain(members).flatten().collect()
    }

    fn writes_stalled(&self, assessment: &Assessment, canary: Option<&Canary>) -> Option<AnyFinding> {
        let leader = assessment.leading_member()?;
        let ours = || self.0.iter().filter(|(_, progress)| !progress.follows_another());
        if !ours().all(|(_, progress)| progress.is_still()) {
            return None;
        }
        // A leader with `leaderServes=no` says nothing.
        let queues = self.0.get(&leader.address).map_or([None; 3], |it| [it.prep, it.proposals, it.log]);
        let is_idle = queues.iter().all(|queue| queue.is_some_and(QueueProgress::is_empty));
        let (is_unprepared, is_unacknowledged) =
            (queues[0].is_some_and(QueueProgress::is_stuck), queues[1].is_some_and(QueueProgress::only_grows));
        let waits_for_leader = |(address, progress): (&Address, &Progress)| match *address == leader.address {
            true => progress.leaves_unanswered() && (!is_idle || progress.outstanding_has_grown()),
            // A follower that is behind has its own reason not to answer.
            false => progress.leaves_unanswered() && !is_idle && !progress.stays_behind(),
        };
        let is_queued = (is_unprepared || is_unacknowledged) && ours().any(|(_, it)| it.keeps_outstanding());
        let is_disproved = canary.is_some_and(|it| it.any_committed() && ours().any(|(at, _)| it.is_unanswered(at)));
        if !is_queued && (is_disproved || !ours().any(waits_for_leader)) {
            return None;
        }
        let cause = match (is_unprepared, is_unacknowledged) {
            (true, _) => " Its ProcessThread takes no more requests.",
            (false, true) => " Too few voters acknowledge its proposals.",
            (false, false) => "",
        };
        let log = if queues[2].is_some_and(QueueProgress::is_stuck) { " It writes nothing to its log." } else { "" };
        let message = format!("Requests wait, and the leader, {}, commits nothing.{cause}{log}", leader.label());
        Some(WRITES_STALLED.about(vec![leader.address.clone()], message))
    }
}

/// The latest transaction that is known to be this ensemble's. Followers apply only what the leader has committed,
/// which may be more than it has applied itself. One follower that is ahead of the rest may be another ensemble's.
fn committed(leader: Option<Zxid>, others: impl Iterator<Item = Zxid>) -> Option<Zxid> {
    // A leader with `leaderServes=no` shows no zxid.
    let Some(leader) = leader else { return others.max() };
    let others = others.sorted().collect_vec();
    let most_have = others.get(others.len().saturating_sub(1) / 2).copied();
    // In a later epoch they have another leader.
    most_have.filter(|theirs| theirs.epoch() <= leader.epoch()).max(Some(leader))
}
