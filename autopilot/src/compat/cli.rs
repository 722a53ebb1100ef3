//! The command line of `zk-autopilot`.

use std::process::ExitCode;

use zk_exporter::process::{self, Failure};

use crate::layers::cli::{self, adopt, approve, controller, discover, pause, plan, release, scale, status};

/// Repairs the membership of ZooKeeper ensembles, and waits with a reason where it cannot be sure.
#[derive(clap::Parser)]
#[command(name = "zk-autopilot", version = zk_exporter::VERSION)]
pub enum Cli {
    /// Print the step that it would take next. Changes nothing.
    Plan(Box<plan::Flags>),
    /// Look after one ensemble, on a host without Kubernetes.
    Run(Box<cli::run::Flags>),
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
    /// Stop the steps for one ensemble. It is still observed.
    Pause(Box<pause::Flags>),
    /// End a pause.
    Resume(Box<pause::ResumeFlags>),
    /// Change the number of an ensemble's pods, draining those that leave first.
    Scale(Box<scale::Flags>),
    /// Approve the rebuild that an ensemble's status proposes.
    Approve(Box<approve::Flags>),
    /// Print the CustomResourceDefinition.
    Crd,
    /// Print the script that completes this command in a shell.
    Completions(process::Completions),
}

pub async fn run(cli: Cli) -> Result<ExitCode, Failure> {
    cli::run_command(match cli {
        Cli::Plan(flags) => cli::Cli::Plan(flags),
        Cli::Run(flags) => cli::Cli::Run(flags),
        Cli::Controller(flags) => cli::Cli::Controller(flags),
        Cli::Adopt(flags) => cli::Cli::Adopt(flags),
        Cli::Release(flags) => cli::Cli::Release(flags),
        Cli::Discover(flags) => cli::Cli::Discover(flags),
        Cli::Status(flags) => cli::Cli::Status(flags),
        Cli::Pause(flags) => cli::Cli::Pause(flags),
        Cli::Resume(flags) => cli::Cli::Resume(flags),
        Cli::Scale(flags) => cli::Cli::Scale(flags),
        Cli::Approve(flags) => cli::Cli::Approve(flags),
        Cli::Completions(flags) => cli::Cli::Completions(flags),
        Cli::Crd => cli::Cli::Crd,
    })
    .await
}
