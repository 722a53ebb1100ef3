use std::time::{Duration, Instant};

use jiff::Timestamp;
use proptest::prelude::*;
use zk_autopilot::layers::alerts::Notice;
use zk_autopilot::layers::alerts::Status::{self, Firing, Resolved};
use zk_autopilot::layers::alerts::{AlertLog, AlertTimers, MAX_ALERTS, MEMORY};

const TTL: Duration = Duration::from_secs(100);

struct Keeper {
    log: AlertLog,
    timers: AlertTimers,
    now: Instant,
}

impl Keeper {
    fn new() -> Self {
        Self { log: AlertLog::default(), timers: AlertTimers::new(TTL), now: Instant::now() }
    }

    /// Whether an alert is firing afterwards.
    fn hear(&mut self, alert: usize, start: i64, status: Status) -> bool {
        let starts_at = Timestamp::from_second(start).unwrap();
        let notice = Notice { fingerprint: format!("{alert:064x}"), starts_at, status };
        self.log = self.timers.revise(&self.log, &[notice], self.now);
        self.timers.observe(&self.log, Some(self.now), self.now);
        self.wait(Duration::ZERO)
    }

    fn wait(&mut self, time: Duration) -> bool {
        self.now += time;
        self.timers.is_firing(self.now)
    }
}

#[test]
fn a_resolution_outranks_its_own_firing_for_a_time_and_never_a_later_one() {
    let mut keeper = Keeper::new();
    assert!(keeper.hear(1, 10, Firing) && !keeper.hear(1, 10, Resolved));
    assert!(!keeper.hear(1, 10, Firing) && !keeper.hear(1, 9, Firing));
    assert!(keeper.hear(1, 11, Firing) && keeper.hear(1, 10, Resolved) && !keeper.hear(1, 11, Resolved));
    keeper.wait(MEMORY / 2);
    assert!(!keeper.hear(1, 11, Resolved) && !keeper.hear(1, 11, Firing));
    keeper.wait(MEMORY / 2);
    assert!(keeper.hear(1, 11, Firing));
}

#[test]
fn an_alert_that_one_prometheus_resolves_and_another_still_fires_permits_steps_at_every_repeat() {
    // Prometheus sends a resolution again for 15 minutes, so Alertmanager goes back and forth.
    let group_interval = Duration::from_secs(30);
    for start in [9, 10, 11] {
        let mut keeper = Keeper::new();
        keeper.hear(1, 10, Firing);
        for round in 0..15 {
            keeper.hear(1, 10, Resolved);
            keeper.wait(group_interval);
            assert!(keeper.hear(1, start, Firing), "start {start}, round {round}");
            keeper.wait(group_interval);
        }
    }
}

#[test]
fn a_lapsed_firing_stays_in_the_log_for_a_reader_with_a_longer_ttl() {
    let (mut keeper, mut reader) = (Keeper::new(), AlertTimers::new(3 * TTL));
    let start = keeper.now;
    keeper.hear(1, 0, Firing);
    reader.observe(&keeper.log, Some(start), start);
    assert!(!keeper.wait(2 * TTL) && !keeper.hear(2, 0, Resolved));
    reader.observe(&keeper.log, Some(start), keeper.now);
    assert!(reader.is_firing(keeper.now));
}

#[test]
fn only_its_own_repeat_prolongs_an_alert() {
    let mut keeper = Keeper::new();
    keeper.hear(1, 0, Firing);
    assert!(keeper.wait(TTL / 2) && keeper.hear(1, 0, Firing) && keeper.wait(TTL / 2));
    assert!(keeper.hear(2, 0, Firing) && keeper.hear(2, 0, Resolved));
    assert!(!keeper.wait(TTL / 2));
}

#[test]
fn a_flood_of_alerts_fits_in_a_lease_and_its_resolutions_end_no_other() {
    let mut keeper = Keeper::new();
    keeper.hear(0, 0, Firing);
    assert!((1..=3 * MAX_ALERTS).all(|alert| keeper.hear(alert, 0, Resolved)));
    assert!((1..=3 * MAX_ALERTS).all(|alert| keeper.hear(alert, 1, Firing)));
    assert!(serde_json::to_string(&keeper.log).unwrap().len() < 40 << 10);
}

#[test]
fn a_reader_gives_no_time_to_an_entry_of_unknown_age_and_no_more_to_one_that_it_sees_late() {
    let (mut keeper, mut reader) = (Keeper::new(), AlertTimers::new(TTL));
    let start = keeper.now;
    keeper.hear(1, 0, Firing);
    reader.observe(&keeper.log, None, start);
    assert!(!reader.observe(&keeper.log, Some(start), start) && !reader.is_firing(start));
    keeper.hear(1, 0, Firing);
    assert!(reader.observe(&keeper.log, Some(start), start + TTL / 2));
    assert!(reader.is_firing(start + TTL / 2) && !reader.is_firing(start + TTL));
}

fn notice() -> impl Strategy<Value = (usize, i64, Status)> {
    (0..3usize, 0..3i64, prop::sample::select(vec![Firing, Resolved]))
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn in_any_order_an_alert_fires_until_it_or_a_later_firing_has_resolved(notices in prop::collection::vec(notice(), 0..20)) {
        let mut keeper = Keeper::new();
        for (count, &(alert, start, status)) in (1..).zip(&notices) {
            let heard = &notices[..count];
            let is_over = |alert, start| heard.iter().any(|it| it.0 == alert && it.1 >= start && it.2 == Resolved);
            let expected = heard.iter().any(|&(alert, start, _)| !is_over(alert, start));
            prop_assert_eq!(keeper.hear(alert, start, status), expected);
        }
        let stored = serde_json::to_string(&keeper.log).unwrap();
        prop_assert_eq!(serde_json::from_str::<AlertLog>(&stored).unwrap(), keeper.log);
    }

    #[test]
    fn no_reader_has_a_permission_that_the_writer_has_lost(
        events in prop::collection::vec((notice(), 0..80u64, any::<bool>()), 0..40),
    ) {
        let (mut keeper, mut reader, mut last_read, mut last_firing) = (Keeper::new(), AlertTimers::new(TTL), None, None);
        for ((alert, start, status), pause, reads) in events {
            keeper.hear(alert, start, status);
            last_firing = (status == Firing).then_some(keeper.now).or(last_firing);
            let is_firing = keeper.wait(Duration::from_secs(pause));
            prop_assert!(!is_firing || last_firing.is_some_and(|time| keeper.now < time + TTL));
            if reads {
                reader.observe(&keeper.log, last_read.replace(keeper.now), keeper.now);
                prop_assert!(is_firing || !reader.is_firing(keeper.now));
            }
        }
    }
}
