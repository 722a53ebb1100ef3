//! Restarts, failovers, and several observers of one ensemble.

use std::time::Duration;

use proptest::prelude::*;
use serde_json::Value;
use zk_exporter::timeline::{Kind, Timeline};

use super::{Observer, at, down, step, three};
use crate::parsers::seeded;
use crate::sketch::{Sketch, State};

#[test]
fn an_incident_that_spans_a_restart_is_one_and_the_time_between_is_a_gap() {
    let mut first = Observer::default();
    first.watch(0, 20, &three());
    first.watch(30, 50, &down(&[3]));
    // The successor may read what is stored before its first probe, or only later.
    for reads_first in [true, false] {
        let mut second = Observer::default();
        second.timeline.merge(if reads_first { first.stored() } else { Timeline::default() });
        second.watch(55, 75, &down(&[3]));
        second.timeline.merge(first.stored());
        assert_eq!(second.timeline.finding_since("member_down"), Some(at(30)));
        second.probe(80, &three());
        assert_eq!(second.incidents(), ["30-80 member_down"]);
        assert_eq!([Kind::Gap, Kind::Election, Kind::Config].map(|kind| second.messages(kind).len()), [1; 3]);
    }
}

#[test]
fn what_ended_during_a_gap_ends_with_the_first_probe_after_it() {
    let (mut first, mut second) = (Observer::default(), Observer::default());
    first.watch(0, 20, &down(&[3]));
    second.watch(500, 600, &three());
    second.timeline.merge(first.stored());
    assert_eq!(second.incidents(), ["0-500 member_down"]);
    assert!(second.timeline.incidents()[0].has_gaps);
}

#[test]
fn a_quiet_holder_that_renewed_its_lease_until_a_standby_started_leaves_no_gap() {
    let (mut holder, mut standby) = (Observer::default(), Observer::default());
    holder.probe(0, &three());
    let stored = holder.timeline.encode();
    holder.watch(10, 9000, &three());
    assert_eq!(holder.timeline.update_of(&stored, Duration::MAX), None);
    assert!(holder.timeline.update_of(&stored, Duration::from_secs(3600)).is_some());

    standby.watch(8990, 9020, &three());
    let mut stored = Timeline::decode(&stored).unwrap();
    stored.unchanged_until(at(9000));
    standby.timeline.merge(stored);
    assert_eq!((standby.messages(Kind::Gap).len(), standby.timeline.history().observed_since), (0, Some(at(0))));
}

#[test]
fn a_step_whose_result_was_not_known_takes_the_result_that_another_has_learnt() {
    let [mut one, mut other] = [(); 2].map(|()| Observer::default());
    one.timeline.record([step(5, "stop", "zk1:2181", "unknown")]);
    other.timeline.record([step(5, "stop", "zk1:2181", "applied")]);
    let before = one.stored();
    one.timeline.merge(other.stored());
    other.timeline.merge(before);
    assert_eq!([one, other].map(|it| it.messages(Kind::Step)), [["Applied: Do it. By a."]; 2]);
}

#[test]
fn an_observer_that_is_cut_off_is_named_and_does_not_overrule_one_that_sees() {
    let [mut blind, mut seeing] =
        ["a", "b"].map(|name| Observer { timeline: Timeline::of_observer(name), ..Observer::default() });
    let hidden = three().with(State::Hidden, &[1, 2, 3]);
    for (second, one, other) in [
        (0, three(), three()),
        (10, hidden.clone(), three()),
        (20, three(), three()),
        (30, hidden, down(&[3])),
        (40, three(), three()),
    ] {
        blind.probe(second, &one);
        seeing.probe(second, &other);
    }
    blind.timeline.merge(seeing.stored());
    assert_eq!(blind.incidents(), ["10-20 quorum_unknown", "30-40 member_down"]);
    let cause = blind.timeline.incidents()[0].cause_in_words();
    assert!(cause.ends_with("Seen by a. A fault in the observer's own network looks the same."), "{cause}");
}

#[test]
fn a_clock_that_was_far_ahead_keeps_no_incident_open() {
    let (mut ahead, mut observer) = (Observer::default(), Observer::default());
    ahead.probe(100, &down(&[3]));
    ahead.probe(1_000_000, &down(&[3]));
    observer.watch(110, 200, &three());
    let stored = observer.timeline.update_of(&ahead.timeline.encode(), Duration::MAX).unwrap();
    let stored = Timeline::decode(&stored).unwrap();
    assert_eq!((stored.incidents()[0].ended, stored.observed_until()), (Some(at(110)), Some(at(200))));
}

fn state(number: u8, epoch: u64) -> Sketch {
    Sketch { epoch, ..down([&[][..], &[], &[3], &[2], &[2, 3]][usize::from(number)]) }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    /// Three observers, each of which may miss a probe, start afresh, or exchange its timeline with the store.
    #[test]
    fn a_store_that_is_brought_up_to_date_needs_no_second_write(
        rounds in prop::collection::vec((0..5u8, any::<bool>(), [0..8u8, 0..8u8, 0..8u8]), 1..60),
    ) {
        let (mut observers, mut store, mut epoch) = ([(); 3].map(|()| Observer::default()), Value::Null, 1);
        for (round, (number, elects, acts)) in (0..).zip(rounds) {
            epoch += u64::from(elects);
            for (offset, (observer, act)) in (0..).zip(observers.iter_mut().zip(acts)) {
                match act {
                    0 => continue,
                    1 => *observer = Observer::default(),
                    _ => {}
                }
                observer.probe(15 * round + offset, &state(number, epoch));
                if act < 5 {
                    observer.timeline.merge(Timeline::decode(&store).unwrap());
                    store = observer.timeline.update_of(&store, Duration::MAX).unwrap_or(store);
                    prop_assert_eq!(observer.timeline.update_of(&store, Duration::MAX), None);
                }
                let incidents = observer.timeline.incidents();
                prop_assert_eq!(incidents.last().is_some_and(|it| it.ended.is_none()), number > 1);
                prop_assert!(incidents.windows(2).all(|it| it[0].ended.is_some_and(|end| end <= it[1].began)));
            }
        }
    }
}
