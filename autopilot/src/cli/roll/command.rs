//! The flags of `zk-autopilot roll`, and the choice between hosts and pods.

use zk_exporter::discover::AddressList;
use zk_exporter::process::Failure;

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
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    ensemble: EnsembleFlags,
}

pub async fn main(Flags { name, members, exec, options, cluster, ensemble }: Flags) -> Result<(), Failure> {
    let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
    match (name, members, exec) {
        (Some(_), _, Some(_)) => usage("--exec is for hosts, and a resource's pods are evicted; give only one"),
        (Some(name), _, None) => pods::roll(cluster.connect().await?, &name, &options).await,
        (None, Some(members), exec) if exec.is_some() || options.dry_run => {
            hosts::roll(ensemble.open(&members)?, &exec.unwrap_or_default(), &options).await
        }
        (None, ..) => usage("give --exec, such as --exec 'ssh \"$ZK_HOST\" systemctl restart zookeeper'"),
    }
}
