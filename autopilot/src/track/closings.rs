//! Whether the leader keeps closing learners' connections. No word names the learner. Servers count them from 3.7 on.

use std::time::{Duration, Instant};

use zk_exporter::assess::Member;

const KEY: &str = "zk_cnt_socket_closing_time\t";
/// A learner that is turned away tries again at once, so a pause this long ends a series.
const PAUSE: Duration = Duration::from_secs(2);
/// More than the restarts of all members would make.
const MANY: u64 = 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Closings {
    /// The leader's count at the start of the series and at its last rise, each with its time.
    first: (u64, Instant),
    last: (u64, Instant),
}

impl Closings {
    pub fn advance(previous: Option<Self>, leader: &Member, now: Instant) -> Option<Self> {
        let count = leader.mntr()?.text.lines().find_map(|line| line.strip_prefix(KEY))?.parse::<f64>().ok()? as u64;
        Some(match previous {
            Some(series) if count > series.last.0 => Self { last: (count, now), ..series },
            Some(series) if count == series.last.0 && series.last.0 > series.first.0 && now < series.last.1 + PAUSE => {
                series
            }
            _ => Self { first: (count, now), last: (count, now) },
        })
    }

    pub fn since(self) -> Option<Instant> {
        (self.last.0 - self.first.0 >= MANY).then_some(self.first.1)
    }
}
