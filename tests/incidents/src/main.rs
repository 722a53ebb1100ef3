//! The common incidents on real servers, and what the exporter says about each. See docs/incidents.md.

mod cases;
mod cause;
mod commands;
mod expect;
mod quiet;
mod report;
mod scene;
mod signs;
mod tree;
mod watch;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use tokio::runtime::Runtime;

use cases::Case;
use report::Outcome;

#[derive(Parser)]
struct Flags {
    /// Rows such as 6, or cases such as 7b. [default: all]
    rows: Vec<String>,
    /// Causes nothing, and counts the false findings in this many minutes of healthy ensembles.
    #[arg(long, value_name = "MINUTES", conflicts_with = "rows", value_parser = clap::value_parser!(u64).range(1..))]
    quiet: Option<u64>,
    /// How many cases run at once.
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    let cases = cases::select(&flags.rows)
        .unwrap_or_else(|unknown| Flags::command().error(ErrorKind::InvalidValue, unknown).exit());
    zk_lab::enter_private_network();
    let runtime = Runtime::new().expect("cannot start the runtime");
    if let Some(minutes) = flags.quiet {
        runtime.block_on(quiet::run(Duration::from_mins(minutes)));
        return ExitCode::SUCCESS;
    }
    let outcomes = run(&runtime, &cases, flags.jobs);
    report::print(&cases, &outcomes);
    // A miss is a result. A case that was not caused is the lack of one.
    ExitCode::from(u8::from(outcomes.iter().any(|outcome| matches!(outcome, Outcome::NotCaused(_)))))
}

/// Each case has a thread to itself, because the lab blocks while it runs a command.
fn run(runtime: &Runtime, cases: &[&Case], jobs: u8) -> Vec<Outcome> {
    let (queue, outcomes) = (Mutex::new(cases.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().expect("nothing panics with the lock").next();
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some((index, case)) = next() {
                    let outcome = attempt(runtime, case);
                    // A run that is cut short has then still told what it found.
                    eprintln!("{}", report::row(case, &outcome));
                    outcomes.lock().expect("nothing panics with the lock").push((index, outcome));
                }
            });
        }
    });
    let mut outcomes = outcomes.into_inner().expect("nothing panics with the lock");
    outcomes.sort_by_key(|(index, _)| *index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

/// The lab panics when a fault does not take, and keeps the logs.
fn attempt(runtime: &Runtime, case: &Case) -> Outcome {
    catch_unwind(AssertUnwindSafe(|| runtime.block_on((case.run)()))).unwrap_or_else(|panic| {
        let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Outcome::NotCaused(reason.and_then(|reason| reason.lines().next()).unwrap_or("see above").to_owned())
    })
}
