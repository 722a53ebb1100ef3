//! A member's number of znodes, beside the leader's.

use zk_autopilot::layers::planner::manual_steps;
use zk_exporter::probe::{Probe, Zxid};

use crate::sketch::{Sketch, first_look};
use crate::story::{Story, listed};

const HOUR: u64 = 3600;

fn third_is_observer() -> Story {
    Story::new(Sketch::new(&[1, 2], &[3]), listed(&[1, 2, 3], &[], &[]))
}

fn one_more(probes: &mut [Probe]) {
    probes[2].srvr.as_mut().unwrap().znodes = Some(6);
}

#[test]
fn other_data_gets_no_vote_until_the_numbers_are_equal_at_one_zxid() {
    let mut story = third_is_observer();
    story.distort = |probes| one_more(probes);
    assert_eq!([story.run(0), story.run(0)], ["stabilizing", "foreign_data"]);

    story.distort = |_| {};
    story.world.lag.insert(3, 1);
    story.world.epoch += 1;
    story.skip(HOUR);
    assert_eq!(story.run(HOUR), "foreign_data");
    story.world.lag.clear();
    assert_eq!(story.run(HOUR), "0s promote 3, nothing_to_do");
}

#[test]
fn one_torn_reply_delays_a_vote_and_alarms_no_one() {
    let mut story = third_is_observer();
    story.distort = |probes| one_more(probes);
    story.run(0);
    story.world.lag.insert(3, 1);
    assert_eq!(story.run(HOUR), "stabilizing");
    story.distort = |_| {};
    story.world.lag.clear();
    assert_eq!(story.run(HOUR), "0s promote 3, nothing_to_do");
}

#[test]
fn one_torn_reply_does_not_leave_a_detached_member_out() {
    let mut story = Story::new(Sketch::new(&[1], &[2]), listed(&[1, 2], &[], &[]));
    story.distort = |probes| probes[1].srvr.as_mut().unwrap().role = zk_exporter::probe::Role::Observer;
    assert_eq!(story.run(10), "10s detach 2, stabilizing");
    story.distort = |probes| probes[1].srvr.as_mut().unwrap().znodes = Some(6);
    assert_eq!(story.run(0), "0s add 2, nothing_to_do");
}

#[test]
fn a_busy_member_that_is_never_seen_at_the_leaders_zxid_gets_its_vote() {
    let mut story = third_is_observer();
    story.world.lag.insert(3, 1);
    story.distort = |probes| one_more(probes);
    assert_eq!(story.run(HOUR), "10s promote 3, nothing_to_do");
}

#[test]
fn other_data_shows_although_nothing_has_been_written_since_an_election() {
    let mut story = third_is_observer();
    story.distort = |probes| {
        one_more(probes);
        probes[0].srvr.as_mut().unwrap().zxid = Some(Zxid(2 << 32));
    };
    assert_eq!(story.run(HOUR), "foreign_data");
}

#[test]
fn no_person_is_told_to_give_other_data_a_vote() {
    let mut probes = Sketch { version: 0, ..Sketch::new(&[1, 2], &[3]) }.probes(&[1, 2, 3]);
    let steps = |probes: &[Probe]| manual_steps(&first_look([probes.to_vec()]), &listed(&[1, 2, 3], &[], &[]), 3);
    assert!(steps(&probes)[0].contains("change the line of server 3"));
    one_more(&mut probes);
    assert_eq!(steps(&probes), Vec::<String>::new());
}
