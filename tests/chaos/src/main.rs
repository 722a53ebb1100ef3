//! Random faults on real servers, with the autopilot and without it. docs/measurements.md has the results.
//!
//! In a round, two ensembles get the same faults at the same moments. Each member has a network namespace and a
//! client that writes twice a second. Both ensembles have the baseline: a supervisor, a `ruok` liveness probe and a
//! disruption budget. A round's seed fixes its faults and their times, but not what the servers make of them.
//! `schedule.rs` has the three kinds of round, and `timers.rs` the timers, which are far shorter than the defaults.
//!
//! The time without writes is that in gaps of over a second in which no client had one acknowledged. While it is
//! counted the harness cures nothing and approves nothing. Afterwards it brings back the hosts and the network. If the
//! autopilot's ensemble is not whole 30 s later, it acts as a person: it approves what is proposed, and resumes the
//! threads that still hang. Such rounds are also reported apart. A round fails unless, with the autopilot:
//!
//! - Each change of the config is a single step, with a serving quorum, above the floor. It gives a vote only to a
//!   serving member, and takes one only from a member that is dead or scaled away. The cooldown, the Lease and the
//!   ledger are left to the simulation.
//! - Within three minutes every member takes a write, and votes unless it is left alone as `flapping`.
//! - Every member can then be started anew, serves, and holds every acknowledged write.
//!
//! From nine rounds on pods, the memory, tasks and sockets of the first controller and the exporter must not grow by
//! more than a tenth, plus two, between the first third of the run and the last.
//!
//! The pods have no volumes to replace, so nothing cures one that a removal has left unable to start.
//! Files are damaged only once a write has committed without that member, so no round needs `recover`. The copies of
//! `run` are outside their members' namespaces, so a partition does not hide the other members from them.

mod control;
mod host;
mod judge;
mod round;
mod schedule;
mod soak;
mod subject;
mod tally;
mod timers;
mod witness;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use tokio::runtime::Runtime;

use control::Control;
use schedule::{Kind, Schedule};
use tally::Outcome;

#[derive(Parser)]
struct Flags {
    /// The first round's seed. Each further one has the next. The default is for CI: it stops no pod that has come
    /// back from a scale-down, which may then be unable to start.
    #[arg(long, default_value_t = 20)]
    seed: u32,
    /// Begins no round after this long, but always runs one for each job.
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u64).range(..=100_000))]
    minutes: u64,
    /// How many rounds run at once. With 4, each job keeps to one kind of round. [default: 3, and 4 with --minutes]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
    /// Prints the first round's schedule, and runs nothing.
    #[arg(long)]
    show: bool,
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    if flags.show {
        print!("{}", Schedule::of(flags.seed.into()));
        return ExitCode::SUCCESS;
    }
    zk_lab::enter_private_network();
    let runtime = &Runtime::new().expect("cannot start the runtime");
    let end = Instant::now() + Duration::from_mins(flags.minutes);
    let jobs = flags.jobs.unwrap_or(if flags.minutes == 0 { 3 } else { 4 });
    // Each job has a thread to itself, because the lab blocks while it runs a command.
    let (outcomes, are_flat): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let seeds = |job| (u64::from(flags.seed) + u64::from(job)..).step_by(jobs.into());
        let threads = Vec::from_iter((0..jobs).map(seeds).map(|seeds| scope.spawn(move || job(runtime, seeds, end))));
        threads.into_iter().map(|job| job.join().expect("a round's panic is caught")).unzip()
    });
    let mut outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
    outcomes.sort_by_key(|outcome| outcome.seed);
    tally::print(&outcomes);
    ExitCode::from(u8::from(are_flat.contains(&false) || outcomes.iter().any(|it| !it.failures.is_empty())))
}

/// Also says whether the controller and the exporter have kept their size.
fn job(runtime: &Runtime, seeds: impl Iterator<Item = u64>, end: Instant) -> (Vec<Outcome>, bool) {
    let (mut control, mut outcomes, mut footprints) = (None, Vec::new(), Vec::new());
    for schedule in seeds.map(Schedule::of) {
        let round = async {
            if schedule.kind != Kind::ShortOnPods {
                return round::run(&schedule, None).await;
            }
            // A round that panics may leave a controller frozen, and then takes them along.
            let in_use = match control.take() {
                Some(control) => control,
                None => Control::start().await,
            };
            let outcome = round::run(&schedule, Some(&in_use)).await;
            footprints.push(soak::Footprint::of_both(&in_use).await);
            in_use.dismiss(&schedule.name());
            control = Some(in_use);
            outcome
        };
        // One failure must not cost a long run its other results.
        let outcome = catch_unwind(AssertUnwindSafe(|| runtime.block_on(round)));
        let outcome = outcome.unwrap_or_else(|_| Outcome::unfinished(&schedule));
        println!("{outcome}");
        outcomes.push(outcome);
        if Instant::now() >= end {
            break;
        }
    }
    runtime.block_on(async { drop(control) });
    (outcomes, soak::report(&footprints))
}
