//! What a roll tells the person who runs it, and how it knows an earlier run of itself.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;
use zk_exporter::process::{self, Failure, duration};

use super::order::Turn;
use crate::layers::cli::terminal::{failure, printable};

/// A roll that began longer ago than this is not carried on.
const RESUMABLE: SignedDuration = SignedDuration::from_hours(24);

pub const ALLOW_OUTAGE: &str = "Every voter is well, so waiting will not help. To accept that writes stop until it is \
                                back, give --allow-outage.";

pub fn is_resumable(since: Timestamp, now: Timestamp) -> bool {
    now.duration_since(since) < RESUMABLE
}

pub fn say(text: &str) -> Result<(), Failure> {
    process::print(&format!("{}\n", printable(text)))
}

pub fn say_resuming(since: Timestamp, left: usize, total: usize) -> Result<(), Failure> {
    say(&format!("Carrying on the roll of {since:.0}, with {left} of {total} to go. --from-start would begin again."))
}

pub fn say_turn(done: usize, total: usize, name: &str, turn: Turn) -> Result<(), Failure> {
    say(&format!("[{}/{total}] {name}, {turn}", done + 1))
}

/// One wait of `--wait`, which says why it lasts whenever that changes.
pub struct Patience {
    limit: Duration,
    began: Instant,
    last: String,
}

impl Patience {
    pub fn new(limit: Duration) -> Self {
        Self { limit, began: Instant::now(), last: String::new() }
    }

    pub fn elapsed(&self) -> String {
        format!("{:.1?}", self.began.elapsed())
    }

    /// Fails with the reason and `advice` once the time is over.
    pub async fn wait(&mut self, why: &str, pause: Duration, advice: &str) -> Result<(), Failure> {
        if self.began.elapsed() >= self.limit {
            return Err(failure(&format!("gave up after {}. {why} {advice}", duration::show(self.limit))));
        }
        if self.last != why {
            say(&format!("  {why}"))?;
            why.clone_into(&mut self.last);
        }
        tokio::time::sleep(pause).await;
        Ok(())
    }
}
