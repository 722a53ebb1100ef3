//! The product, with every check on.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use zk_sim::simulate;

/// A recommit, and those that the checker tells apart on members.
const KINDS_OF_ACTION: usize = 10;

pub fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a number, not {text:?}")))
}

#[test]
fn no_seed_breaks_a_rule() {
    if let Some(seed) = setting("ZK_SIM_SEED") {
        let run = simulate(seed, true);
        println!("{}", run.story);
        return assert_eq!(run.breach, None);
    }
    let (first, seeds) = (setting("ZK_SIM_FIRST").unwrap_or(0), setting("ZK_SIM_SEEDS").unwrap_or(10_000));
    let (next, end) = (AtomicU64::new(first), first + seeds);
    assert!(seeds > 0, "ZK_SIM_SEEDS is 0, so nothing would be checked");
    let work = || {
        let (mut failures, mut steps, mut reasons, mut others) = (Vec::new(), 0, Vec::new(), Vec::new());
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&seed| seed < end) {
            let run =
                std::panic::catch_unwind(|| simulate(seed, false)).unwrap_or_else(|_| panic!("seed {seed} panics"));
            failures.extend(run.breach.inspect(|breach| println!("seed {seed}: {breach}")).map(|_| seed));
            steps += run.steps;
            others.extend(run.others);
            reasons.extend(run.reasons);
            if seed % 50_000 == 49_999 {
                println!("at seed {}", seed + 1);
            }
        }
        (failures, steps, reasons, others)
    };
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let shares: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });

    let steps: usize = shares.iter().map(|share| share.1).sum();
    let mut reasons = BTreeMap::<_, u64>::new();
    shares.iter().flat_map(|share| &share.2).for_each(|reason| *reasons.entry(reason).or_default() += 1);
    let mut others = BTreeMap::<_, usize>::new();
    shares.iter().flat_map(|share| &share.3).for_each(|(kind, count)| *others.entry(kind).or_default() += count);
    println!("{seeds} seeds, {steps} reconfigs, and {others:?}");
    println!("at rest with {reasons:?}");
    if let Some(&seed) = shares.iter().flat_map(|share| &share.0).min() {
        panic!("{}\n\nReplay it with: make simulate SEED={seed}", simulate(seed, true).story);
    }
    assert!(
        seeds < 5000 || others.len() == KINDS_OF_ACTION,
        "some kind of action was never taken, and so never checked"
    );
}

#[test]
fn a_seed_gives_the_same_story_twice_and_the_same_run_untold() {
    for seed in 0..100 {
        let (told, untold) = (simulate(seed, true), simulate(seed, false));
        assert_eq!(told, simulate(seed, true));
        assert_ne!(told.story, simulate(seed + 1, true).story);
        assert_eq!((told.breach, told.steps, told.reasons), (untold.breach, untold.steps, untold.reasons));
    }
}
