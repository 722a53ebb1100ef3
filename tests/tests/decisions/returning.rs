//! Members that we have removed, and that are wanted again.

use std::time::Duration;

use zk_autopilot::layers::model::PodState;
use zk_exporter::membership::ServerId;

use crate::sketch::Sketch;
use crate::sketch::State::{Down, Serving};
use crate::story::{Story, listed, stateful_set};

const HOUR: u64 = 3600;

fn scaled_down_to(replicas: i64) -> Story {
    let gone: Vec<_> = (replicas + 1..=5).collect();
    let pods: Vec<_> = gone.iter().map(|&id| (id, PodState::Gone(ServerId(id)))).collect();
    let mut story = Story::new(Sketch::new(&[1, 2, 3, 4, 5], &[]), stateful_set(5, &[]));
    story.run(0);
    for &id in gone.iter().rev() {
        story.world.set(Down, &[id]);
        story.members = stateful_set(id - 1, &pods[(id - replicas - 1) as usize..]);
        story.run(60);
    }
    story.members = stateful_set(replicas, &[]);
    assert_eq!(story.run(HOUR), "nothing_to_do");
    story
}

#[test]
fn a_pod_has_its_place_again_before_it_starts_also_under_a_successor() {
    let mut story = scaled_down_to(3);
    story.restart();
    story.members = stateful_set(5, &[]);
    assert_eq!(story.run(HOUR), "0s add 4, 0s add 5, member_not_ready");
    assert_eq!(story.world.voters(), [1, 2, 3]);
    story.world.set(Serving, &[4, 5]);
    assert_eq!(story.run(HOUR), "10s promote 4, 20s promote 5, nothing_to_do");
}

#[test]
fn one_that_has_served_another_history_or_has_other_ports_does_not_get_its_old_line() {
    let mut story = scaled_down_to(4);
    story.members = stateful_set(5, &[]);
    story.ledger.foreign.insert(ServerId(5));
    assert_eq!(story.run(HOUR), "member_not_ready");

    story.ledger.foreign.clear();
    story.world.set(Serving, &[5]);
    story.distort = |probes| probes[4].conf.as_mut().unwrap().peer_ports = Some((2999, 3999));
    story.look().unwrap_err();
    assert!(story.forecast().unwrap().action.changes().0[0].to_string().contains("zk5:2999:3999:participant"));
}

#[test]
fn a_pod_does_not_get_its_old_line_once_the_others_have_another_shape_or_port() {
    for client in ["127.0.0.1:2181", "0.0.0.0:2182"] {
        let mut story = scaled_down_to(4);
        story.members = stateful_set(5, &[]);
        let removed = story.ledger.steps.iter_mut().find_map(|step| step.removed.as_mut()).unwrap();
        *removed = removed.replace("0.0.0.0:2181", client);
        assert_eq!(story.run(HOUR), "member_not_ready");
    }
}

#[test]
fn one_that_was_removed_for_being_dead_gets_its_place_when_it_serves_and_not_before() {
    let mut story = Story::new(Sketch::new(&[1, 2, 3, 4, 5], &[]).with(Down, &[3]), listed(&[1, 2, 3, 4, 5], &[], &[]));
    story.policy.remove_after = Some(Duration::from_secs(1800));
    assert_eq!(story.run(HOUR), "1800s remove 3, member_not_ready");
    story.world.set(Serving, &[3]);
    assert_eq!(story.run(HOUR), "0s add 3, 10s promote 3, nothing_to_do");
}
