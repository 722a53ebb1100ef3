//! `recover`, and the proof that its checker can fail.

use std::collections::BTreeMap;
use std::thread;

use zk_autopilot::layers::recovery::{Preparation, Step};
use zk_sim::recovery::{Flaws, Rule, simulate};

use crate::seeds::setting;

#[test]
fn no_seed_breaks_a_rule_of_recovery() {
    let run = |seed, tells| simulate(seed, Flaws::default(), tells);
    if let Some(seed) = setting("ZK_SIM_SEED") {
        let run = run(seed, true);
        println!("{}", run.story);
        return assert_eq!(run.breach, None);
    }
    let (first, seeds) = (setting("ZK_SIM_FIRST").unwrap_or(0), setting("ZK_SIM_SEEDS").unwrap_or(10_000));
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let work =
        |share: u64| Vec::from_iter((first + share..first + seeds).step_by(threads).map(|it| (it, run(it, false))));
    let runs: BTreeMap<_, _> = thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads as u64).map(|share| scope.spawn(move || work(share))));
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });

    let mut outcomes = BTreeMap::<_, u64>::new();
    runs.values().flat_map(|run| &run.outcomes).for_each(|outcome| *outcomes.entry(&**outcome).or_default() += 1);
    println!("{seeds} seeds of recovery: {outcomes:?}");
    let breaches = Vec::from_iter(runs.iter().filter_map(|(seed, run)| Some((*seed, run.breach.as_ref()?))));
    breaches.iter().for_each(|(seed, breach)| println!("seed {seed}: {breach}"));
    if let Some(&(seed, _)) = breaches.first() {
        panic!("{}\n\nReplay it with: make simulate SEED={seed}", run(seed, true).story);
    }
    for outcome in ["Start", "Refill", "Force", "Join", "refused: serves"] {
        assert!(seeds < 1000 || outcomes.contains_key(outcome), "no seed ended in {outcome}");
    }
}

#[test]
fn a_seed_gives_the_same_recovery_twice_and_untold() {
    for seed in 0..100 {
        let [told, again, untold] = [true, true, false].map(|tells| simulate(seed, Flaws::default(), tells));
        assert_eq!(told, again);
        assert_eq!((told.breach, told.outcomes), (untold.breach, untold.outcomes));
    }
}

fn assert_breaks(flaws: Flaws, rule: Rule) {
    let breaks = |seed, flaws| simulate(seed, flaws, false).breach.is_some_and(|breach| breach.rule == rule);
    let seed = (0..5000).find(|&seed| breaks(seed, flaws)).unwrap_or_else(|| panic!("no seed breaks {rule:?}"));
    assert!(!breaks(seed, Flaws::default()), "seed {seed} breaks {rule:?} without the flaw too");
}

fn tampered(tamper: fn(&mut Vec<Step>)) -> Flaws {
    Flaws { tamper: Some(tamper), ..Flaws::default() }
}

fn preparations(steps: &mut [Step]) -> impl Iterator<Item = &mut Preparation> {
    steps.iter_mut().filter_map(|step| if let Step::Start(_, it) = step { Some(it) } else { None })
}

#[test]
fn a_server_that_ignores_the_hold_is_noticed() {
    assert_breaks(Flaws { ignores_hold: true, ..Flaws::default() }, Rule::StoppedFirst);
}

#[test]
fn empty_members_that_start_first_with_no_epoch_leap_lose_writes() {
    let empties_first = |steps: &mut Vec<Step>| {
        preparations(steps).for_each(|it| (it.epochs, it.votes_empty) = (None, true));
        let starts = steps.iter().position(|step| matches!(step, Step::Start(..))).unwrap_or(0);
        steps[starts..].sort_by_key(|step| !matches!(step, Step::Start(_, it) if it.sets_data_aside));
    };
    assert_breaks(tampered(empties_first), Rule::WritesSurvive);
}

#[test]
fn each_missing_step_breaks_its_rule() {
    assert_breaks(tampered(|steps| steps.retain(|it| !matches!(it, Step::Copy(_)))), Rule::CopyFirst);
    assert_breaks(tampered(|steps| steps.retain(|it| !matches!(it, Step::Confirm(_)))), Rule::CertainlyNothing);
    assert_breaks(tampered(|steps| steps.retain(|it| !matches!(it, Step::Conclude(_)))), Rule::OneEntry);
    assert_breaks(
        tampered(|steps| preparations(steps).for_each(|it| it.sets_data_aside = false)),
        Rule::NothingVanishes,
    );
    assert_breaks(tampered(|steps| preparations(steps).for_each(|it| it.lines = None)), Rule::Ends);
}
