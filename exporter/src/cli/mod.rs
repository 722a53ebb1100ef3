//! The command line of `zk-exporter`.

mod audit;
mod check;
pub mod legacy;
mod probe;
mod serve;

use std::process::ExitCode;

use crate::process::{Completions, Failure};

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

pub async fn run(cli: Cli) -> Result<ExitCode, Failure> {
    match cli.command {
        Some(Command::Check(flags)) => check::main(*flags).await,
        Some(Command::Audit(flags)) => audit::main(*flags).await,
        Some(Command::Completions(completions)) => completions.print::<Cli>().map(|()| ExitCode::SUCCESS),
        None => serve::main(cli.serve).await,
    }
}
