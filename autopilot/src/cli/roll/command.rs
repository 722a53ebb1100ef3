//! The flags of `zk-autopilot roll`, and the choice between hosts and pods.

use std::time::Duration;

use clap::builder::BoolishValueParser;
use zk_exporter::discover::AddressList;
use zk_exporter::process::{Failure, duration};

use super::ensemble::EnsembleFlags;
use super::options::Options;
use super::{hosts, pods};
use crate::layers::cli::cluster::ClusterFlags;
use crate::layers::cli::flags::object_name;
use crate::layers::cli::host_flags::command;

#[derive(clap::Args)]
pub struct Flags {
    /// The ZookeeperEnsemble whose pods to evict. For hosts, leave it out and give --members and --exec.
    #[arg(value_parser = object_name, required_unless_present = "members")]
    name: Option<String>,
    /// The members, each host[:port].
    #[arg(long, env = "ZK_AUTOPILOT_MEMBERS", value_name = "A,B,C")]
    members: Option<AddressList>,
    /// A line for sh that restarts the member in ZK_HOST, whose id is in ZK_ID where that is known.
    #[arg(long, env = "ZK_AUTOPILOT_EXEC", value_name = "CMD", value_parser = command, hide_env_values = true)]
    exec: Option<String>,
    /// Restart only these: pods, or members by address, host or id. [default: all]
    #[arg(long, env = "ZK_AUTOPILOT_ONLY", value_name = "MEMBERS", value_delimiter = ',')]
    only: Vec<String>,
    /// Print the order, and change nothing.
    #[arg(long, env = "ZK_AUTOPILOT_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
    /// Also restart those that an unfinished run of the same roll has restarted.
    #[arg(long, env = "ZK_AUTOPILOT_FROM_START", value_parser = BoolishValueParser::new())]
    from_start: bool,
    /// Also restart a voter that the quorum needs although every member is well, as with one or two voters.
    #[arg(long, env = "ZK_AUTOPILOT_ALLOW_OUTAGE", value_parser = BoolishValueParser::new())]
    allow_outage: bool,
    /// How long to wait until a member may stop, and again until it is restarted and trusted.
    #[arg(long, env = "ZK_AUTOPILOT_WAIT", value_name = "DURATION", default_value = "10m")]
    #[arg(value_parser = duration::parse_positive)]
    wait: Duration,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    ensemble: EnsembleFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let Flags { name, members, exec, only, dry_run, from_start, allow_outage, wait, cluster, ensemble } = flags;
    let options = Options { only, dry_run, from_start, allow_outage, wait };
    let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
    match (name, members, exec) {
        (Some(_), _, Some(_)) => usage("--exec is for hosts, and a resource's pods are evicted; give only one"),
        (Some(name), _, None) => pods::roll(cluster.connect().await?, &name, &options).await,
        (None, Some(members), exec) if exec.is_some() || dry_run => {
            hosts::roll(ensemble.open(&members)?, &exec.unwrap_or_default(), &options).await
        }
        (None, ..) => usage("give --exec, such as --exec 'ssh \"$ZK_HOST\" systemctl restart zookeeper'"),
    }
}
