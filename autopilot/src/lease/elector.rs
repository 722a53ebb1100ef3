//! The election as a state machine. It reads no clock and no socket.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::layers::model::{Check, require};

pub fn lease_name(resource: &str) -> String {
    format!("zk-autopilot-{resource}")
}

/// Of the Lease that holds an ensemble's alerts. Nobody is elected by it.
pub fn alerts_lease_name(resource: &str) -> String {
    format!("zk-alerts-{resource}")
}

/// What a Lease says. Its times come from another machine's clock, so they are compared for equality and never read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub holder: Option<String>,
    pub duration: Duration,
    pub acquired: Option<Timestamp>,
    pub renewed: Option<Timestamp>,
    pub transitions: i32,
}

/// The time for which the Lease is certainly ours. It is a deadline, not a flag, so it ends even if whatever should
/// renew it hangs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tenure {
    pub acts_from: Instant,
    pub until: Instant,
    /// The earliest that a standby can take over.
    pub expires: Instant,
}

impl Tenure {
    pub fn holds(&self, now: Instant) -> bool {
        now < self.until
    }
}

#[derive(Debug)]
pub struct Elector {
    identity: String,
    duration: Duration,
    /// The record, and since when we have seen it unchanged.
    seen: Option<(Record, Instant)>,
    bid: Option<Bid>,
}

/// Our latest bid. Its time tells our record from that of another process with the same identity.
#[derive(Clone, Copy, Debug)]
struct Bid {
    acquired: Timestamp,
    acts_from: Instant,
}

impl Elector {
    pub fn new(identity: String, duration: Duration) -> Self {
        Self { identity, duration, seen: None, bid: None }
    }

    /// How long after sending a renewal a holder goes on. The rest of the duration is for a step in flight.
    pub fn acting_time(duration: Duration) -> Duration {
        if Check::ActingTime.passes(false) { duration * 2 } else { duration * 2 / 3 }
    }

    /// Takes in the Lease as it was just read. Returns the record to write over exactly that version, or else the
    /// time at which the other holder's Lease runs out.
    pub fn consider(&mut self, found: Option<&Record>, now: Instant, wall: Timestamp) -> Result<Record, Instant> {
        let (bid, transitions) = match found {
            Some(record) => match self.bid {
                Some(bid) if self.is_ours(record) => (bid, record.transitions),
                _ => {
                    let free_at = self.free_at(record, now);
                    require(Check::LeaseWait, now >= free_at, || free_at)?;
                    (Bid { acquired: wall, acts_from: now }, record.transitions.saturating_add(1))
                }
            },
            None if Check::RemadeLease.passes(false) => (Bid { acquired: wall, acts_from: now }, 0),
            // It may have been deleted under a holder who has not noticed.
            None => {
                let longest = self.seen.iter().map(|(record, _)| record.duration).fold(self.duration, Duration::max);
                (Bid { acquired: wall, acts_from: now + Self::acting_time(longest) }, 0)
            }
        };
        self.bid = Some(bid);
        let (holder, acquired) = (Some(self.identity.clone()), Some(bid.acquired));
        Ok(Record { holder, duration: self.duration, acquired, renewed: Some(wall), transitions })
    }

    /// The tenure that a successful write gives. It counts from before the write was sent, since a standby may have
    /// seen it long before the reply came.
    pub fn won(&self, sent_at: Instant) -> Option<Tenure> {
        self.bid.map(|bid| Tenure {
            acts_from: bid.acts_from,
            until: sent_at + Self::acting_time(self.duration),
            expires: sent_at + self.duration,
        })
    }

    /// The record that hands the Lease over at once, if it is ours to hand over. A Lease that we made is kept until
    /// any holder of a deleted one has stopped, since a successor would not know to wait.
    pub fn resign(&self, found: &Record, now: Instant) -> Option<Record> {
        let settled = self.bid.is_some_and(|bid| now >= bid.acts_from);
        (settled && self.is_ours(found)).then(|| Record { holder: None, ..found.clone() })
    }

    pub(crate) fn has_bid(&self) -> bool {
        self.bid.is_some()
    }

    pub fn is_ours(&self, record: &Record) -> bool {
        record.holder.as_ref() == Some(&self.identity)
            && self.bid.is_some_and(|bid| record.acquired == Some(bid.acquired))
    }

    /// Takes in another's record, and gives the time at which it runs out unless it changes.
    pub(crate) fn free_at(&mut self, record: &Record, now: Instant) -> Instant {
        let since = self.seen.take().filter(|(seen, _)| seen == record).map_or(now, |(_, since)| since);
        self.seen = Some((record.clone(), since));
        if record.holder.is_some() { since + record.duration } else { now }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DURATION: Duration = Duration::from_secs(15);

    struct Clock(Instant);

    impl Clock {
        fn at(&self, seconds: u64) -> Instant {
            self.0 + Duration::from_secs(seconds)
        }
    }

    fn setup(rival: &str) -> (Clock, Elector, Elector, Record) {
        let clock = Clock(Instant::now());
        let mut first = Elector::new("a".into(), DURATION);
        let record = first.consider(None, clock.at(0), wall(1000)).unwrap();
        (clock, first, Elector::new(rival.into(), DURATION), record)
    }

    fn wall(seconds: i64) -> Timestamp {
        Timestamp::from_second(seconds).unwrap()
    }

    #[test]
    fn a_standby_times_the_lease_itself_whatever_the_clocks_say() {
        let (clock, _, mut standby, record) = setup("b");
        assert_eq!(standby.consider(Some(&record), clock.at(5), wall(999_999)), Err(clock.at(20)));
        assert_eq!(standby.consider(Some(&record), clock.at(19), wall(999_999)), Err(clock.at(20)));
        let taken = standby.consider(Some(&record), clock.at(20), wall(0)).unwrap();
        assert_eq!((taken.holder.as_deref(), taken.transitions), (Some("b"), 1));
    }

    #[test]
    fn a_renewal_restarts_the_standbys_timer() {
        let (clock, mut holder, mut standby, record) = setup("b");
        standby.consider(Some(&record), clock.at(0), wall(0)).unwrap_err();
        let renewed = holder.consider(Some(&record), clock.at(14), wall(1014)).unwrap();
        assert_eq!(standby.consider(Some(&renewed), clock.at(15), wall(0)), Err(clock.at(30)));
    }

    #[test]
    fn the_holder_stops_well_before_a_standby_can_start() {
        let (clock, holder, ..) = setup("b");
        let tenure = holder.won(clock.at(0)).unwrap();
        assert!(tenure.holds(clock.at(9)) && !tenure.holds(clock.at(10)));
    }

    #[test]
    fn a_standby_honours_the_holders_duration_not_its_own() {
        let (clock, _, _, record) = setup("b");
        let mut hasty = Elector::new("b".into(), Duration::from_secs(3));
        assert_eq!(hasty.consider(Some(&record), clock.at(0), wall(0)), Err(clock.at(15)));
    }

    #[test]
    fn a_second_process_with_the_same_identity_is_a_standby() {
        let (clock, _, mut twin, record) = setup("a");
        assert_eq!(twin.consider(Some(&record), clock.at(1), wall(1001)), Err(clock.at(16)));
        assert_eq!(twin.resign(&record, clock.at(12)), None);
    }

    #[test]
    fn whoever_recreates_a_deleted_lease_acts_only_after_the_old_holder_has_stopped() {
        let (clock, holder, mut standby, _) = setup("b");
        let made = standby.consider(None, clock.at(21), wall(0)).unwrap();
        assert!(standby.won(clock.at(21)).unwrap().acts_from >= holder.won(clock.at(21)).unwrap().until);
        assert_eq!(standby.resign(&made, clock.at(22)), None);
    }

    #[test]
    fn a_lease_that_was_given_up_is_taken_at_once() {
        let (clock, holder, mut standby, record) = setup("b");
        let free = holder.resign(&record, clock.at(10)).unwrap();
        standby.consider(Some(&free), clock.at(10), wall(0)).unwrap();
        assert_eq!(standby.won(clock.at(10)).unwrap().acts_from, clock.at(10));
    }
}
