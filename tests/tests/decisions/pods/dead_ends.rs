//! When the status says to run `recover`, and what the planner does meanwhile.

use zk_autopilot::layers::model::{Exit, RECOVERING};
use zk_autopilot::layers::planner::{DeadEnd, Decision};

use super::deployed;
use super::rebuild::rogue;
use crate::sketch::Sketch;
use crate::sketch::State::{Down, Serving};

#[test]
fn a_lost_quorum_is_a_dead_end_after_dead_after_and_a_split_or_a_lost_history_at_once() {
    let mut story = deployed(Sketch::new(&[1, 2, 3], &[]).with(Down, &[2, 3]), 3);
    story.run(55);
    assert_eq!(story.notes().dead_end, None);
    story.run(5);
    assert_eq!(story.notes().dead_end, Some(DeadEnd::QuorumLost));
    story.world.set(Serving, &[2]);
    story.run(600);
    assert_eq!(story.notes().dead_end, None);
    story.miss_ledger();
    _ = story.look();
    assert_eq!(story.notes().dead_end, Some(DeadEnd::HistoryLost));

    let mut story = rogue();
    _ = story.look();
    assert_eq!(story.notes().dead_end, Some(DeadEnd::SplitBrain));
}

#[test]
fn three_one_three_on_old_volumes_is_a_dead_end_and_a_scale_up_under_way_is_none() {
    let mut story = deployed(Sketch::new(&[1], &[]).with(Down, &[2, 3]), 3);
    story.run(30);
    assert_eq!(story.notes().dead_end, None);
    story.edit_pod(2, |pod| (pod.restarts, pod.last_exit) = (2, Some(Exit { code: 1, unlisted: true, reason: None })));
    _ = story.look();
    story.approve();
    let wait = story.look().unwrap_err();
    assert!(wait.reason.name == "no_majority" && wait.message.contains("`zk-autopilot recover`"), "{wait:?}");
    assert_eq!(story.notes().dead_end, Some(DeadEnd::NoMajority));
}

#[test]
fn a_recovery_holds_every_step_back_and_is_shown_before_any_other_reason() {
    let three = || Sketch::new(&[1, 2, 3], &[]);
    for world in [three().with(Down, &[2, 3]), Sketch::new(&[1, 2], &[]).with(Serving, &[3]), three()] {
        let (mut story, wait) = (deployed(world, 3), RECOVERING.because("It is under way."));
        _ = story.look();
        assert_eq!(story.held(wait.clone()), Decision::Wait { wait, next: None });
    }
}
