//! Whether the leader keeps closing learners' connections. No word names the learner. Servers count them from 3.7 on.

use std::time::{Duration, Instant};

use zk_exporter::assess::Member;
use zk_exporter::probe::Reason;

const KEY: &str = "zk_cnt_socket_closing_time\t";
/// A learner that is turned away tries again at once, so a pause this long ends a series.
const PAUSE: Duration = Duration::from_secs(2);
/// More than the restarts of all members would make.
const MANY: u64 = 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Closings {
    /// The leader's count at the start of the series, and at its last rise.
    first: u64,
    last: u64,
    risen_at: Instant,
}

impl Closings {
    pub fn advance(previous: Option<Self>, leader: &Member, now: Instant) -> Option<Self> {
        let count = leader.mntr()?.text.lines().find_map(|line| line.strip_prefix(KEY))?.parse::<f64>().ok()? as u64;
        Some(match previous {
            Some(series) if count > series.last => Self { last: count, risen_at: now, ..series },
            Some(series) if count == series.last && count > series.first && now < series.risen_at + PAUSE => series,
            _ => Self { first: count, last: count, risen_at: now },
        })
    }

    /// Whether it may be this member that is turned away. Each time it drops its own connections, ours too.
    pub fn may_concern(self, member: &Member) -> bool {
        self.last - self.first >= MANY && (member.is_up() || fails_with(member, Reason::Empty))
    }
}

pub(super) fn is_stopped(member: &Member) -> bool {
    !member.is_up() && fails_with(member, Reason::Refused)
}

fn fails_with(member: &Member, reason: Reason) -> bool {
    member.errors.values().any(|error| error.reason == reason)
}
