//! Random faults on real servers. docs/measurements.md has the results.
//!
//! Five members have a network namespace and a writing client each, beside an API server, two controllers and an
//! exporter. A second ensemble without the autopilot gets the same faults at the same moments. A schedule has 6 to 22
//! overlapping faults within 45 s. Its seed fixes the faults and their times, but not what the servers make of them.
//! The timers are short: `deadAfter` is 4 s and `stableFor` 1 s. The harness stands in for the deployer.
//!
//! - Every member must end with every acknowledged write.
//! - Each change of the config must be a single step, with a serving quorum, above the floor. It may give a vote only
//!   to a serving member, and take one only from a member that is dead or scaled away. The cooldown, the Lease and the
//!   ledger are left to the simulation.
//! - Within a minute of the last fault all five must serve, and vote unless one is left alone as `flapping`.
//! - From nine schedules on, the memory, tasks and sockets of the first controller and the exporter must not grow by
//!   more than a tenth, plus two, between the first third of the run and the last.
//!
//! Availability is the share of the storms' seconds in which some client had a write acknowledged.

mod control;
mod judge;
mod schedule;
mod soak;
mod storm;
mod subject;
mod witness;

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use clap::Parser;
use futures::FutureExt;

use control::Control;
use storm::Tally;

#[derive(Parser)]
struct Flags {
    /// The first schedule's seed. Each further one has the next.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Begins no schedule after this long, but always runs one.
    #[arg(long, default_value_t = 0)]
    minutes: u64,
    /// Prints the first schedule, and runs nothing.
    #[arg(long)]
    show: bool,
}

fn main() {
    let flags = Flags::parse();
    if flags.show {
        schedule::schedule(flags.seed).iter().for_each(|it| println!("{:.1?}\t{:?}", it.during, it.fault));
        return;
    }
    zk_lab::enter_private_network();
    tokio::runtime::Runtime::new().expect("cannot start the runtime").block_on(run(&flags));
}

async fn run(flags: &Flags) {
    let (control, mut tally) = (Control::start().await, Tally::default());
    let end = Instant::now() + Duration::from_mins(flags.minutes);
    for seed in flags.seed.. {
        let (steps, [with, without]) = (tally.steps, tally.available);
        // One failure must not cost a long run its other results.
        let outcome = AssertUnwindSafe(storm::run(&control, seed, &mut tally)).catch_unwind().await;
        tally.failed_seeds.extend(outcome.err().map(|_| seed));
        let (steps, with, without) = (tally.steps - steps, tally.available[0] - with, tally.available[1] - without);
        println!("seed {seed}: {steps} steps; available for {with} s with the autopilot, and {without} s without");
        if Instant::now() >= end || !control.is_intact() {
            break;
        }
        control.dismiss(&storm::set_of(seed));
    }
    summarise(&tally);
    // A panic keeps the logs of the controllers and of the API server too.
    assert!(report_growth(&tally) && tally.failed_seeds.is_empty(), "the run has failed");
}

fn summarise(tally: &Tally) {
    let Tally { faults, refused_scale_downs, steps, endings, slowest_recovery, seconds, .. } = tally;
    println!("\n{} faults in {seconds} s: {faults:?}", faults.values().sum::<usize>());
    println!("The guard refused {refused_scale_downs} more scale-downs. {steps} steps.");
    match &tally.failed_seeds[..] {
        [] => println!("Each schedule converged, no write was lost, and no step broke a rule."),
        seeds => println!("FAILED: seeds {seeds:?}. Their causes and logs are named above."),
    }
    println!("Converged within {slowest_recovery:.1?}, waiting with {endings:?}");

    for (index, name) in ["With the autopilot", "Without it"].into_iter().enumerate() {
        let availability = 100.0 * tally.available[index] as f64 / *seconds as f64;
        let (writes, wiped, exits) = (tally.writes[index], tally.wiped_disks[index], &tally.exits[index]);
        println!("{name}: {availability:.1} % available, {writes} writes found, {wiped} wipes, exits {exits:?}");
    }
}

/// False if anything has grown.
fn report_growth(tally: &Tally) -> bool {
    let mut is_flat = true;
    for (index, name) in ["controller", "exporter"].into_iter().enumerate() {
        let footprints: Vec<_> = tally.footprints.iter().map(|pair| pair[index]).collect();
        for (thirds, measure) in soak::thirds(&footprints).into_iter().flatten().zip(soak::MEASURES) {
            let verdict = if soak::is_flat(thirds) { "flat" } else { "GROWING" };
            println!("The {name}'s {measure} in each third of the run: {thirds:.1?}, {verdict}");
            is_flat &= soak::is_flat(thirds);
        }
    }
    is_flat
}
