use std::time::Duration;

use zk_exporter::probe::{Probe, Word};

use super::deployed;
use crate::sketch::Sketch;
use crate::sketch::State::{Down, Hidden, Serving, Stranded};
use crate::story::Story;

/// Seen serving, with `hung` on and nothing else.
fn watched() -> Story {
    let mut story = deployed(Sketch { version: 0, ..Sketch::new(&[1, 2, 3], &[]) }, 3);
    story.consents.settings = ["hung".to_owned()].into();
    story.policy.dead_after = Duration::from_secs(600);
    assert_eq!(story.run(5), "reconfig_disabled");
    story
}

/// Member 3 takes connections, and answers none.
#[expect(clippy::ptr_arg, reason = "the signature of `Story::distort`")]
fn third_is_silent(probes: &mut Vec<Probe>) {
    let silent = Sketch::new(&[3], &[]).with(Hidden, &[3]).probe_as(3, "zk3");
    probes[2] = Probe { reached: Some(([10, 0, 0, 3], 2181).into()), ..silent };
}

fn freeze_third(story: &mut Story) {
    story.world.set(Down, &[3]);
    story.distort = third_is_silent;
}

#[test]
fn a_frozen_member_gets_the_short_timer_and_its_next_process_the_long_one() {
    let mut story = watched();
    freeze_third(&mut story);
    assert_eq!(story.run(3600), "30s hung 3, 630s hung 3, needs_person");
}

#[test]
fn with_hung_off_it_says_so() {
    let mut story = watched();
    story.consents.settings.clear();
    freeze_third(&mut story);
    assert_eq!(story.run(3600), "hung_off");
}

#[test]
fn a_member_that_is_silent_to_us_alone_is_not_restarted() {
    let mut story = watched();
    story.distort = third_is_silent;
    assert_eq!(story.run(3600), "view_incomplete");
}

#[test]
fn it_needs_neither_conf_nor_mntr_once_it_knows_the_ids_and_the_data_directory() {
    let mut story = watched();
    story.world.whitelist = vec![Word::Srvr];
    freeze_third(&mut story);
    assert!(story.run(60).starts_with("30s hung 3"));
}

#[test]
fn an_election_is_blamed_on_a_member_only_where_it_needs_every_one_that_runs() {
    let mut story = watched();
    story.world.set(Stranded, &[1, 2, 3]);
    assert_eq!((story.run(3600), story.notes().proposal), ("quorum_lost".into(), None));

    // The sketch is of 3.9.3, which can lose writes.
    story.world.set(Down, &[3]);
    assert_eq!(story.run(3600), "approval");
    assert_eq!(story.notes().proposal.map(|it| (it.pod, it.cause)), Some(("zk-0".into(), "hung")));
    story.approve();
    assert_eq!(story.look().map(|step| (step.kind.name, step.id.0)), Ok(("hung", 1)));
    story.world.set(Serving, &[1, 2]);
    assert_eq!((story.run(0), story.notes().proposal), ("member_not_ready".into(), None));
}

/// Ten transactions have left the queue of member 3's log.
#[expect(clippy::ptr_arg, reason = "the signature of `Story::distort`")]
fn third_has_queued<const COUNT: u32>(probes: &mut Vec<Probe>) {
    let sketch = Sketch { version: 0, ..Sketch::new(&[1, 2, 3], &[]) };
    let counters = format!("zk_sync_processor_request_queued\t{COUNT}\nzk_sync_processor_queue_time_ms_count\t10\n");
    let reply = |word| Ok(sketch.reply(3, word)? + if word == Word::Mntr { &counters } else { "" });
    probes[2] = Probe::from_replies(probes[2].target.clone(), reply);
}

#[test]
fn a_member_that_is_dropped_after_the_first_sign_of_a_stalled_log_gets_the_short_timer() {
    let last_probes = [third_has_queued::<10>, third_has_queued::<15>];
    for (last_probe, is_restarted) in last_probes.into_iter().zip([false, true]) {
        let mut story = watched();
        for distort in [third_has_queued::<10>, last_probe] {
            story.distort = distort;
            story.run(0);
        }
        story.distort = |_| {};
        story.world.set(Stranded, &[3]);
        let told = story.run(60);
        assert_eq!(told.starts_with("30s hung 3"), is_restarted, "{told}");
    }
}

#[test]
fn a_follower_that_falls_behind_is_hung_only_while_its_leader_keeps_it() {
    for (state, is_restarted) in [(Serving, true), (Stranded, false)] {
        let mut story = watched();
        story.world.lag.insert(3, 5);
        story.run(10);
        story.world.set(state, &[3]);
        let told = story.run(60);
        assert_eq!(told.contains("hung 3"), is_restarted, "{told}");
    }
}
