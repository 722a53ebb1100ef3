//! One seed: a past, an outage, and the people who recover from it.

use std::cell::RefCell;

use fastrand::Rng;
use tokio::runtime::Builder;
use zk_autopilot::layers::recovery::Step;

use super::check::Breach;
use super::person::Person;
use super::site::pass;
use super::world::World;
use crate::Ids;

/// What is broken on purpose, to show that the checker notices.
#[derive(Clone, Copy, Default)]
pub struct Flaws {
    pub ignores_hold: bool,
    pub tamper: Option<fn(&mut Vec<Step>)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub breach: Option<Breach>,
    /// The way of each recovery that ended, or else the kind of the refusal.
    pub outcomes: Vec<String>,
    /// Empty unless it was asked for.
    pub story: String,
}

pub fn simulate(seed: u64, flaws: Flaws, tells: bool) -> Run {
    let mut world = World { rng: Rng::with_seed(seed), story: tells.then(Vec::new), flaws, ..World::default() };
    world.live_through_past();
    (world.meddling, world.load) = ([0, 3, 10, 25][world.rng.usize(0..4)], world.rng.u8(0..30));
    let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().expect("a runtime");
    let shared = RefCell::new(world);
    let refusal = runtime.block_on(night(&shared));

    let mut world = shared.into_inner();
    // Whatever was left out of the recovery gets its chance to do harm.
    world.hosts.iter().for_each(|host| world.start(host));
    (0..4).for_each(|_| world.elect(Ids::ALL));
    world.judge_end();
    let mut outcomes = world.checker.ways;
    outcomes.extend(refusal.filter(|_| outcomes.is_empty()).map(|kind| format!("refused: {kind}")));
    Run { breach: world.checker.breach, outcomes, story: world.story.unwrap_or_default().join("\n") }
}

/// Returns the kind of the last refusal.
async fn night(shared: &RefCell<World>) -> Option<&'static str> {
    let (mut ann, mut bob, delay) = {
        let world = &mut *shared.borrow_mut();
        let [ann, bob] = ["Ann", "Bob"].map(|name| Person::new(name, [0, 1, 3, 6][world.rng.usize(0..4)]));
        (ann, bob, world.chance(20).then(|| world.rng.u64(0..20_000)))
    };
    let second = async {
        pass(shared, delay?).await;
        bob.recover(shared).await
    };
    let (mut refusal, _) = tokio::join!(biased; ann.recover(shared), second);
    // A killed command's last request may have stopped a member since.
    while shared.borrow().checker.breach.is_none() && !shared.borrow().late.is_empty() {
        pass(shared, 30_000).await;
        if refusal.is_some() || !shared.borrow().those(|it| it.is_held).is_empty() {
            refusal = ann.recover(shared).await;
        }
    }
    refusal
}
