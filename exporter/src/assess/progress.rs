//! Whether one member's work moves from one probe to the next.

use std::time::{Duration, Instant};

use super::observations::Span;
use crate::probe::{Counters, Queue, Role, Stats, Zxid};

/// Work that has not moved for this long stands still. ZooKeeper itself warns of an fsync that takes as long.
const STILL: Duration = Duration::from_secs(1);

/// How often a member with outstanding requests is asked again within one probe.
pub(crate) const REPEATS: usize = 3;
/// What each of those adds to the member's count of the packets that it has sent.
const PACKETS_PER_SRVR: u64 = 2;

/// Since when something has been so at every probe.
#[derive(Clone, Copy, Debug, Default)]
struct Since {
    /// The end of the first of those probes, so that a slow reply adds nothing to the time.
    first: Option<Instant>,
    has_lasted: bool,
}

impl Since {
    fn advance(self, is_so: bool, span: Span) -> Self {
        let first = is_so.then(|| self.first.unwrap_or(span.end));
        Self { first, has_lasted: first.is_some_and(|first| span.start >= first + STILL) }
    }
}

/// A queue since a request last left it.
#[derive(Clone, Copy, Debug)]
pub(super) struct QueueProgress {
    first: Queue,
    now: Queue,
    waiting: Since,
    has_moved: bool,
}

impl QueueProgress {
    fn advance(earlier: Option<Self>, now: Option<Queue>, span: Span) -> Option<Self> {
        let now = now?;
        Some(match earlier.filter(|earlier| earlier.now.left == now.left && earlier.now.entered <= now.entered) {
            Some(earlier) => Self { now, waiting: earlier.waiting.advance(now.entered > now.left, span), ..earlier },
            None => {
                let waiting = Since::default().advance(now.entered > now.left, span);
                Self { first: now, now, waiting, has_moved: earlier.is_some() }
            }
        })
    }

    /// The difference alone may be an old one, so a request must have been seen to enter.
    fn has_grown(&self) -> bool {
        self.now.entered > self.first.entered.max(self.now.left)
    }
}

/// What [`Progress::advance`] needs of one probe of a member that serves.
pub(super) struct Sample<'a> {
    pub role: Role,
    pub zxid: Zxid,
    pub stats: &'a [Stats],
    pub counters: Counters,
    /// Whether it lacks a transaction that the ensemble has committed.
    pub is_behind: bool,
    /// The leader's zxid, if this member's is above it.
    pub ahead_of: Option<Zxid>,
    pub canary_is_unanswered: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Progress {
    role: Role,
    zxid: Zxid,
    has_moved: bool,
    still: Since,
    behind: Since,
    /// Its zxid when it was first seen ahead of the leader, which has not reached that since.
    ahead: Option<(Zxid, Since)>,
    outstanding: Since,
    /// How many requests were outstanding when that began, and how many are now.
    outstanding_counts: (u64, u64),
    is_unanswering: bool,
    pub prep: Option<QueueProgress>,
    pub log: Option<QueueProgress>,
    pub proposals: Option<QueueProgress>,
}

impl Progress {
    pub fn advance(earlier: Option<&Self>, sample: &Sample<'_>, span: Span) -> Self {
        let earlier = earlier.filter(|earlier| earlier.role == sample.role);
        let same = earlier.filter(|earlier| earlier.zxid == sample.zxid);
        let since = |of: fn(&Self) -> Since, is_so| same.map(of).unwrap_or_default().advance(is_so, span);
        let count = sample.stats.iter().map(|stats| stats.outstanding.unwrap_or(0)).min().unwrap_or(0);
        let waited = same.filter(|same| same.outstanding.first.is_some());
        let ahead = sample.ahead_of.map(|leader| {
            let lead = earlier.and_then(|earlier| earlier.ahead).filter(|(zxid, _)| *zxid > leader);
            let (zxid, since) = lead.unwrap_or((sample.zxid, Since::default()));
            (zxid, since.advance(true, span))
        });
        let queue =
            |of: fn(&Self) -> Option<QueueProgress>, now| QueueProgress::advance(earlier.and_then(of), now, span);
        let is_known = waited.is_some_and(|waited| waited.is_unanswering) || sample.canary_is_unanswered;
        Self {
            role: sample.role,
            zxid: sample.zxid,
            has_moved: earlier.is_some_and(|earlier| earlier.has_moved || earlier.zxid != sample.zxid),
            still: since(|it| it.still, true),
            behind: since(|it| it.behind, sample.is_behind),
            ahead,
            outstanding: since(|it| it.outstanding, count > 0),
            outstanding_counts: (waited.map_or(count, |waited| waited.outstanding_counts.0), count),
            is_unanswering: count > 0 && (is_known || answers_nothing(sample.stats)),
            prep: queue(|it| it.prep, sample.counters.prep),
            log: queue(|it| it.log, sample.counters.log),
            proposals: queue(|it| it.proposals, sample.counters.proposals),
        }
    }

    /// Whether requests that are outstanding at `zxid` may be those of the last probe, which only asking again tells.
    pub fn needs_repeats(&self, zxid: Zxid) -> bool {
        self.zxid == zxid && self.outstanding.first.is_some() && !self.is_unanswering
    }

    pub fn is_still(&self) -> bool {
        self.still.has_lasted
    }

    pub fn stays_behind(&self) -> bool {
        self.behind.has_lasted
    }

    pub fn stays_ahead(&self) -> bool {
        self.ahead.is_some_and(|(_, since)| since.has_lasted)
    }

    pub fn keeps_outstanding(&self) -> bool {
        self.outstanding.has_lasted
    }

    /// Whether its outstanding requests are the same ones all along, and no stream of reads.
    pub fn leaves_unanswered(&self) -> bool {
        self.keeps_outstanding() && self.is_unanswering
    }

    pub fn outstanding_has_grown(&self) -> bool {
        self.outstanding_counts.1 > self.outstanding_counts.0
    }

    pub fn has_outstanding(&self) -> bool {
        self.outstanding.first.is_some()
    }

    /// Whether work is waiting that has not been seen to move since we began to probe.
    pub fn is_in_doubt(&self) -> bool {
        let waits = self.has_outstanding() || self.behind.first.is_some();
        let has_grown = |queue: QueueProgress| !queue.has_moved && queue.has_grown();
        (waits && !self.has_moved) || self.log.is_some_and(has_grown) || self.leads_early()
    }

    /// Whether its log may have work waiting, or may only have an old difference between its counters.
    pub fn may_be_in_doubt(&self) -> bool {
        self.log.is_some_and(|log| !log.has_moved && log.waiting.first.is_some())
    }

    /// Under load any follower can seem ahead, having answered after the leader.
    fn leads_early(&self) -> bool {
        self.ahead.is_some_and(|(zxid, _)| !self.has_moved || zxid < self.zxid)
    }
}

/// Whether requests have waited in the queue, and none has left it.
pub(super) fn is_stuck(queue: Option<QueueProgress>) -> bool {
    queue.is_some_and(|queue| queue.waiting.has_lasted && queue.has_grown())
}

/// Whether the counters say that nothing is in the queue.
pub(super) fn is_empty(queue: Option<QueueProgress>) -> bool {
    queue.is_some_and(|queue| queue.waiting.first.is_none())
}

/// Reads keep requests outstanding too, beside a zxid that stands still. But they are answered all the while.
fn answers_nothing(stats: &[Stats]) -> bool {
    let [first, .., last] = stats else { return false };
    let own = PACKETS_PER_SRVR * stats.len() as u64;
    let answered = last.sent.zip(first.sent).map_or(0, |(last, first)| last.saturating_sub(first).saturating_sub(own));
    stats.len() > REPEATS && stats.iter().all(|it| it.zxid == first.zxid && it.outstanding > Some(answered))
}
