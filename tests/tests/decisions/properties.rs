//! The safety rules on random ensembles, judged from the sketch's own truth and not from what the planner saw.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zk_autopilot::layers::planner::Step;

use crate::sketch::{Sketch, State};
use crate::story::{Story, listed};

fn state() -> impl Strategy<Value = State> {
    prop_oneof![8 => Just(State::Serving), 3 => Just(State::Down), 1 => Just(State::Stranded), 1 => Just(State::Hidden)]
}

/// Its seat, if it has one, and which list declares it: members, observers, retired or none.
fn member() -> impl Strategy<Value = (Option<bool>, u8)> {
    let seat = prop_oneof![5 => Just(Some(true)), 1 => Just(Some(false)), 1 => Just(None)];
    (seat, prop_oneof![9 => Just(0), 1 => Just(1), 1 => Just(2), 1 => Just(3)])
}

fn judge(before: &Sketch, step: &Step, after: &Sketch, floor: usize) {
    assert!(before.spare_voters() >= 0 && after.spare_voters() >= 0, "no quorum: {step:?}");
    assert!(after.spare_voters() >= before.spare_voters() || step.kind.name == "drain", "less tolerance: {step:?}");
    assert!(after.voters().len() >= before.voters().len().min(floor), "below the floor: {step:?}");
    for id in after.voters().into_iter().filter(|id| !before.voters().contains(id)) {
        assert_eq!(before.states[&id], State::Serving, "a vote for a member that is not in sync: {step:?}");
    }
    for (&id, &votes) in &before.config {
        let loses = after.config.get(&id).is_none_or(|still| votes && !still);
        let on_purpose = matches!(step.kind.name, "drain" | "detach") && step.id.0 == id;
        assert!(!loses || on_purpose || !before.is_connected(id), "a live member is taken for dead: {step:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(2181),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_step_does_harm_and_every_story_settles(
        members in prop::collection::vec(member(), 1..7),
        phases in prop::collection::vec(prop::collection::vec(state(), 7), 1..4),
        removes in any::<bool>(),
    ) {
        let mut world = Sketch::new(&[1], &[]);
        world.config.extend((2..).zip(&members).filter_map(|(id, (seat, _))| Some((id, (*seat)?))));
        let list = |which| (2..).zip(&members).filter(|(_, it)| it.1 == which).map(|(id, _)| id).collect::<Vec<i64>>();
        let wanted = [vec![1], list(0)].concat();
        let floor = if list(2).is_empty() { 3 } else { wanted.len().min(3) };

        let mut story = Story::new(world, listed(&wanted, &list(1), &list(2)));
        story.policy.dead_after = Duration::from_secs(30);
        story.policy.remove_after = removes.then_some(Duration::from_secs(60));
        for states in phases {
            story.world.states = (1..).zip(states).take(members.len() + 1).collect();
            story.world.set(State::Serving, &[1]);
            story.run_checked(200, |before, step, after| judge(before, step, after, floor));
            prop_assert!(!story.run(100).contains(','), "it goes on changing the config");
        }
    }
}
