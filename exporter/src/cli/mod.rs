//! The command line of `zk-exporter`.

mod audit;
mod check;
pub mod legacy;
mod probe;
mod serve;

use std::env;
use std::process::ExitCode;

use tokio::runtime::Builder;

use crate::process::{self, Completions, Failure};

/// Tells Prometheus the truth about a ZooKeeper ensemble's quorum and membership.
#[derive(clap::Parser)]
#[command(name = "zk-exporter", version = crate::VERSION, args_conflicts_with_subcommands = true)]
#[command(after_help = "The flags of dabealu/zookeeper-exporter, such as -zk-hosts, are accepted too.")]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Flags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Probe, and print each member's view, the findings and what to do about them.
    ///
    /// Where work is waiting, it probes again for up to three seconds, to see whether that moves.
    /// Exits with 0 if healthy, 1 if degraded, 2 if no write commits or the data is split or lost, and 3 if unknown.
    Check(Box<check::Flags>),
    /// Probe once, and print what will hurt later, worst first, and what could not be seen.
    ///
    /// Exits with 0 if no risk is found, 1 if some is, and 3 if nothing could be checked.
    Audit(Box<audit::Flags>),
    /// Print the script that completes this command in a shell.
    Completions(Completions),
}

/// The whole program.
pub fn main() -> ExitCode {
    let args = legacy::rewrite(env::args_os().collect(), |name| env::var_os(name).is_some());
    // Once it has freed a block this large, glibc keeps twice as much. Otherwise it gives a scrape's memory back to the
    // kernel, and the next scrape faults each page in again.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 20)));
    // One ensemble's scrape is a single chain of work, which more threads would only hand to and fro.
    let runtime = |cli: &Cli| {
        if cli.serve.members.is_some() { Builder::new_current_thread() } else { process::two_threads() }
    };
    process::main_on(runtime, args, run)
}

pub async fn run(cli: Cli) -> Result<ExitCode, Failure> {
    match cli.command {
        Some(Command::Check(flags)) => check::main(*flags).await,
        Some(Command::Audit(flags)) => audit::main(*flags).await,
        Some(Command::Completions(completions)) => completions.print::<Cli>().map(|()| ExitCode::SUCCESS),
        None => serve::main(cli.serve).await,
    }
}
