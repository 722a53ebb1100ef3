use std::time::Duration;

use zk_autopilot::layers::model::{Intent, MemberList, Pravega};

use super::deployed;
use crate::sketch::Sketch;
use crate::sketch::State::Stranded;
use crate::story::Story;

fn pravega(world: Sketch, replicas: i64) -> Story {
    let mut story = deployed(world, replicas);
    let pravega =
        Pravega { replicas: replicas as u32, retains_volumes: true, promotes_within: Duration::from_secs(40) };
    story.redeploy(|set| set.pravega = Some(pravega));
    story
}

#[test]
fn a_retired_member_is_taken_out_of_the_config_since_its_pod_would_promote_an_observer() {
    let mut story = pravega(Sketch::new(&[1, 2, 3, 4, 5], &[]), 5);
    let mut entries = story.members.entries().to_vec();
    entries[3..].iter_mut().for_each(|entry| entry.intent = Intent::Retired);
    story.members = MemberList::new(entries).unwrap().with_stateful_set(story.members.stateful_set().unwrap().clone());
    assert_eq!(story.run(600), "0s drain 5, 10s drain 4, nothing_to_do");
    assert_eq!(story.world.config, [(1, true), (2, true), (3, true)].into());
}

#[test]
fn the_readiness_probe_gets_its_chance_to_promote_first() {
    assert_eq!(pravega(Sketch::new(&[1, 2], &[3]), 3).run(600), "40s promote 3, nothing_to_do");
}

#[test]
fn a_stale_cluster_size_is_reported_and_keeps_a_pod_that_would_leave_from_being_evicted() {
    let mut story = pravega(Sketch::new(&[1, 2, 3], &[]).with(Stranded, &[3]), 3);
    story.read_size("CLUSTER_SIZE=1");
    assert_eq!((story.run(600), story.notes().stale_size), ("stale_cluster_size".into(), Some(1)));
    story.read_size("CLUSTER_SIZE=3");
    assert_eq!((story.run(0), story.notes().stale_size), ("0s restart 3, not_dead_yet".into(), None));
}

#[test]
fn the_size_is_not_stale_while_the_operator_is_resizing() {
    let mut story = pravega(Sketch::new(&[1, 2, 3], &[]), 3);
    story.read_size("CLUSTER_SIZE=3");
    story.redeploy(|set| set.pravega.as_mut().unwrap().replicas = 5);
    assert_eq!(story.notes().stale_size, None);
    story.redeploy(|set| set.ordinals = 0..5);
    assert_eq!(story.notes().stale_size, None);
}
