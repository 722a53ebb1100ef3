//! The subcommands.

use std::process::ExitCode;

use zk_exporter::process::{self, Failure};

use super::{
    adopt, approve, controller, discover, history, inspect, mend, pause, plan, recover, release, roll, run, scale,
    status,
};
use crate::layers::crd::crd_yaml;

/// Monitors and repairs ZooKeeper ensembles, and waits with a reason where it cannot be sure.
#[derive(clap::Parser)]
#[command(name = "zk-autopilot", version = zk_exporter::VERSION)]
#[non_exhaustive]
pub enum Cli {
    /// Print the step that it would take next. Changes nothing.
    Plan(Box<plan::Flags>),
    /// Look after one ensemble, on a host without Kubernetes.
    Run(Box<run::Flags>),
    /// Say from its files whether this host's member can start, and why not. Changes nothing.
    ///
    /// Exits with 0 if it can start, 1 if it cannot, and 3 if that is not known.
    Inspect(Box<inspect::Flags>),
    /// Give this host's stopped member the server lines of the serving ensemble, and keep its old files.
    Mend(Box<mend::Flags>),
    /// Get a lost quorum back. It shows what each member holds and what it would do, and waits for your approval.
    Recover(Box<recover::Flags>),
    /// Answer one request of `recover` beside a member.
    #[command(hide = true)]
    RecoverMember(Box<recover::MemberFlags>),
    /// Look after every ZookeeperEnsemble resource.
    Controller(Box<controller::Flags>),
    /// Hand an ensemble to the copies of `run` that have this owner and these members. Takes no step.
    Adopt(Box<adopt::Flags>),
    /// List the votes that were taken and not given back, and remove /zk-autopilot. Stop the autopilot first.
    Release(Box<release::Flags>),
    /// Print a resource in Observe mode for each ZooKeeper in the cluster that has none.
    Discover(Box<discover::Flags>),
    /// Show the ensembles of a cluster, or one of them, from their resources.
    Status(Box<status::Flags>),
    /// Print what has happened to an ensemble: its incidents, elections, config changes and steps.
    History(Box<history::Flags>),
    /// Stop the steps for one ensemble. It is still observed.
    Pause(Box<pause::Flags>),
    /// End a pause.
    Resume(Box<pause::ResumeFlags>),
    /// Change the number of an ensemble's pods, draining those that leave first.
    Scale(Box<scale::Flags>),
    /// Restart every member, each only when it may stop: unhealthy ones first, and the leader last.
    Roll(Box<roll::Flags>),
    /// Wait until a member on a host may stop, and keep rolls, repairs and other scripts from stopping another.
    Lock(Box<roll::lock::LockFlags>),
    /// Wait until a locked member is trusted again, and let the next one stop.
    Unlock(Box<roll::lock::UnlockFlags>),
    /// Approve the rebuild or restart that an ensemble's status, or this host's `run`, proposes.
    Approve(Box<approve::Flags>),
    /// Print the CustomResourceDefinition.
    Crd,
    /// Print the script that completes this command in a shell.
    Completions(process::Completions),
}

pub async fn run_command(cli: Cli) -> Result<ExitCode, Failure> {
    match cli {
        Cli::Plan(flags) => plan::main(*flags).await?,
        Cli::Run(flags) => run::main(*flags).await?,
        Cli::Inspect(flags) => return inspect::main(&flags),
        Cli::Mend(flags) => mend::main(*flags).await?,
        Cli::Recover(flags) => Box::pin(recover::main(*flags)).await?,
        Cli::RecoverMember(flags) => Box::pin(recover::serve(*flags)).await?,
        Cli::Controller(flags) => controller::main(*flags).await?,
        Cli::Adopt(flags) => adopt::main(*flags).await?,
        Cli::Release(flags) => release::main(*flags).await?,
        Cli::Discover(flags) => discover::main(*flags).await?,
        Cli::Status(flags) => return status::main(*flags).await,
        Cli::History(flags) => history::main(*flags).await?,
        Cli::Pause(flags) => pause::pause(*flags).await?,
        Cli::Resume(flags) => pause::resume(*flags).await?,
        Cli::Scale(flags) => scale::main(*flags).await?,
        Cli::Roll(flags) => roll::main(*flags).await?,
        Cli::Lock(flags) => roll::lock::lock(*flags).await?,
        Cli::Unlock(flags) => roll::lock::unlock(*flags).await?,
        Cli::Approve(flags) => approve::main(*flags).await?,
        Cli::Crd => process::print(&crd_yaml().map_err(Failure::Runtime)?)?,
        Cli::Completions(completions) => completions.print::<Cli>()?,
    }
    Ok(ExitCode::SUCCESS)
}
