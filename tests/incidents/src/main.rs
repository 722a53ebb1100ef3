//! The common incidents on real servers: what the exporter says about each, and what the autopilot does about it.
//! docs/measurements.md has the results, and `cases/mod.rs` lists the cases.
//!
//! Each case starts its own ensemble, by default three voters with `tickTime=500`, `syncLimit=10` and `initLimit=40`.
//! A client on each member creates up to 20 znodes a second.
//!
//! For the first table, a real exporter is probed every 2 s, and the fault begins midway between two probes. The
//! harness watches for the fault's outward sign by itself, and counts the probes from that sign to the expected
//! finding. Probe 1 or 2 is the target, and 3 to 6 is late. A finding that was there before the fault is a miss. Cases
//! about a stop or a risk run one command instead. A miss does not fail the run; a case that could not be caused does.
//!
//! The cause is judged by looking for a few phrases in the finding's text, which matches words and not meaning. Where
//! the state is the whole cause, as with a stopped voter, describing the state counts as singling it out.
//!
//! `cures`, `maintenance`, `recoveries`, `downtime` and `quiet` describe their own methods.

mod case;
mod cases;
mod cause;
mod commands;
mod cures;
mod downtime;
mod expect;
mod incident;
mod maintenance;
mod quiet;
mod recoveries;
mod report;
mod scene;
mod setup;
mod signs;
mod tree;
mod watch;

use std::process::ExitCode;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, ValueEnum};
use tokio::runtime::Runtime;

use report::Outcome;

#[derive(Parser)]
struct Flags {
    /// Rows such as 6, or cases such as 7b or 6a-static. [default: all]
    rows: Vec<String>,
    /// Runs only this table's cases. `downtime` runs only if it is named.
    #[arg(long)]
    table: Option<Table>,
    /// Causes nothing, and counts the false findings and the stops in this many minutes of healthy ensembles.
    #[arg(long, value_name = "MINUTES", conflicts_with_all = ["rows", "table"])]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    quiet: Option<u64>,
    /// How many ensembles run at once. [default: 3, and 30 for `downtime`]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
    /// For how long `downtime` watches each incident. A shorter time is only for trying a case out.
    #[arg(long, value_name = "MINUTES", default_value_t = downtime::WINDOW_MINUTES)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1440))]
    window: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Table {
    Findings,
    Cures,
    Maintenance,
    Recoveries,
    Downtime,
}

fn chosen<T>(cases: Vec<case::Case<T>>, own: Table, wanted: Option<Table>, rows: &[String]) -> Vec<case::Case<T>> {
    if wanted.is_none_or(|wanted| wanted == own) { case::select(cases, rows) } else { Vec::new() }
}

fn main() -> ExitCode {
    let Flags { rows, table, quiet, jobs, window } = Flags::parse();
    let window = Duration::from_mins(window);
    let sides = if table == Some(Table::Downtime) { case::select(downtime::all(window), &rows) } else { Vec::new() };
    let findings = chosen(cases::all(), Table::Findings, table, &rows);
    let cures = chosen(cures::all(), Table::Cures, table, &rows);
    let works = chosen(maintenance::all(), Table::Maintenance, table, &rows);
    let outages = chosen(recoveries::all(), Table::Recoveries, table, &rows);
    let is_known = |row: &str| {
        findings.iter().any(|it| it.is_selected_by(row))
            || cures.iter().any(|it| it.is_selected_by(row))
            || sides.iter().any(|it| it.is_selected_by(row))
            || works.iter().chain(&outages).any(|it| it.is_selected_by(row))
    };
    if let Some(unknown) = rows.iter().find(|row| !is_known(row)) {
        let message = format!("there is no row or case {unknown:?}; tests/incidents/src/cases/mod.rs lists them");
        Flags::command().error(ErrorKind::InvalidValue, message).exit();
    }
    zk_lab::enter_private_network();
    let runtime = Runtime::new().expect("cannot start the runtime");
    if let Some(minutes) = quiet {
        let stops = runtime.block_on(quiet::run(Duration::from_mins(minutes)));
        return ExitCode::from(u8::from(stops > 0));
    }
    if !sides.is_empty() {
        let outcomes = case::run(&runtime, &sides, jobs.unwrap_or(30));
        downtime::print(&sides, &outcomes, window);
        return ExitCode::from(u8::from(outcomes.iter().any(Result::is_err)));
    }
    let jobs = jobs.unwrap_or(3);
    let (named, cured) = (case::run(&runtime, &findings, jobs), case::run(&runtime, &cures, jobs));
    // Gaps between writes are measured, so each has the machine to itself.
    let (kept, recovered) = (case::run(&runtime, &works, 1), case::run(&runtime, &outages, 1));
    if !findings.is_empty() {
        report::print(&findings, &named);
    }
    if !cures.is_empty() {
        cures::print(&cures, &cured);
    }
    if !works.is_empty() {
        maintenance::print("Maintenance", &works, &kept);
    }
    if !outages.is_empty() {
        maintenance::print("Recovery", &outages, &recovered);
    }
    // A miss is a result. A case that was not caused is the lack of one.
    let has_failed = named.iter().any(|outcome| matches!(outcome, Outcome::NotCaused(_)))
        || cured.iter().any(|outcome| outcome.verdict.fails_the_run())
        || kept.iter().chain(&recovered).any(|outcome| outcome.is_met == Some(false));
    ExitCode::from(u8::from(has_failed))
}
