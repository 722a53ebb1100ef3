//! What gives way when too much happens.

use zk_exporter::timeline::{Entry, Kind};

use super::{Observer, at, down, step, three};
use crate::sketch::Sketch;

const LIMIT: usize = 34_000;

/// An outage from 10 to 20, and the absence of server 2 from 30 to 40.
fn with_a_past() -> Observer {
    let mut observer = Observer::default();
    for (second, sketch) in [(0, three()), (10, down(&[2, 3])), (20, three()), (30, down(&[2])), (40, three())] {
        observer.probe(second, &sketch);
    }
    observer.timeline.record([step(15, "hung", "zk3:2181", "applied")]);
    observer
}

#[test]
fn a_member_that_flaps_for_days_pushes_nothing_else_out() {
    let mut observer = with_a_past();
    let past = observer.timeline.events();
    for round in 0..1000 {
        observer.probe(50 + 20 * round, &Sketch { epoch: round + 1, ..down(&[3]) });
        observer.timeline.record([step(55 + 20 * round, "restart", "zk3:2181", "applied")]);
        observer.probe(60 + 20 * round, &Sketch { epoch: round + 2, ..three() });
    }
    assert_eq!(observer.timeline.events()[..past.len()], past);
    assert_eq!(observer.incidents()[..3], ["10-20 quorum_lost", "30-40 member_down", "50-60 member_down"]);
    let incidents = observer.timeline.incidents();
    assert_eq!(Vec::from_iter(incidents.iter().map(|it| it.omitted)), [0, 0, 0, 995, 0, 0, 0]);
    assert_eq!(incidents[6].ended, Some(at(60 + 20 * 999)));
    assert!(observer.timeline.encode().to_string().len() < LIMIT / 2);
}

#[test]
fn flapping_within_one_long_incident_keeps_how_that_began() {
    let (mut observer, five) = (with_a_past(), |ids| Sketch::new(&[1, 2, 3, 4, 5], &[]).with(super::State::Down, ids));
    for round in 0..500 {
        observer.probe(50 + 20 * round, &five(&[4]));
        observer.probe(60 + 20 * round, &five(&[4, 5]));
    }
    assert_eq!(observer.incidents(), ["10-20 quorum_lost", "30-40 member_down", "50- member_down"]);
    let absences: Vec<_> = observer.messages(Kind::Member).into_iter().filter(|it| it.contains("Server 5")).collect();
    assert_eq!(absences.len(), 5);
    assert!(absences[1].ends_with("495 more like it came before, and are not kept."), "{absences:?}");
}

#[test]
fn a_members_blips_do_not_cost_the_record_of_its_long_outage_or_of_distinct_configs() {
    let mut observer = with_a_past();
    for (round, length) in (1..).zip([10, 900, 10, 10, 10, 10, 10, 10]) {
        let voters = Vec::from_iter(1..=3 + round as i64);
        let sketch = Sketch { version: 0x1_0000_0000 + round, ..Sketch::new(&voters, &[]) };
        observer.probe(1000 * round - 10, &sketch);
        observer.watch(1000 * round, 1000 * round + length - 10, &sketch.clone().with(super::State::Down, &[3]));
        observer.probe(1000 * round + length, &sketch);
    }
    assert!(observer.incidents().contains(&"2000-2900 member_down".to_owned()), "{:?}", observer.incidents());
    assert_eq!((observer.incidents().len(), observer.messages(Kind::Config).len()), (7, 9));
}

#[test]
fn an_incident_whose_outages_are_not_all_kept_gives_their_length_as_a_least() {
    let mut observer = with_a_past();
    for round in 0..20 {
        observer.probe(50 + 20 * round, &down(&[3]));
        observer.probe(60 + 20 * round, &down(&[2, 3]));
    }
    observer.probe(450, &three());
    let lengths = Vec::from_iter(observer.timeline.incidents().iter().map(|it| it.length_in_words()));
    assert_eq!(lengths[0], "It lasted 10s, 10s of that without a quorum.");
    assert_eq!(lengths[2], "It lasted 6m 40s, at least 50s of that without a quorum.");
}

#[test]
fn beyond_its_size_the_oldest_goes_and_the_present_stays() {
    let mut observer = with_a_past();
    observer.probe(50, &down(&[3]));
    let long = "\"\u{1b}é".repeat(100_000);
    for second in 51..400 {
        let entry = Entry::new(Kind::Step, at(second), "add", &format!("{second}{long}"), &long);
        observer.timeline.record([entry.done(&long, "failed")]);
    }
    let stored = observer.timeline.encode().to_string();
    assert!(stored.len() < LIMIT && !stored.contains("\\u001b"), "{}", stored.len());
    assert_eq!(observer.incidents(), ["50- member_down"]);
    assert_eq!(observer.timeline.entries(Kind::Step).next_back().unwrap().began, at(399));
    assert_eq!(observer.probe(60, &down(&[3])), []);
}

#[test]
fn many_short_gaps_do_not_hide_a_long_one() {
    let mut observer = Observer::default();
    observer.probe(0, &three());
    (0..200).for_each(|round| drop(observer.probe(7200 + 30 * round, &three())));
    let gaps = observer.messages(Kind::Gap);
    assert!(gaps.len() == 20 && gaps[0].contains("for 2h,"), "{gaps:?}");
}
