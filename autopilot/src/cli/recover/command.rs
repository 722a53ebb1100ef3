//! The flags of `zk-autopilot recover`, and the choice between hosts and pods.

use std::time::Duration;

use clap::builder::BoolishValueParser;
use itertools::Itertools;
use zk_exporter::discover::{Address, AddressList, Target};
use zk_exporter::process::{Failure, duration};

use super::approval::{Choices, recover};
use super::hosts::Hosts;
use super::pods::{self, Options};
use super::request::HostSettings;
use super::text::Voice;
use crate::layers::cli::cluster::ClusterFlags;
use crate::layers::cli::flags::{AccessFlags, ProbeFlags, object_name};
use crate::layers::cli::host_flags::{LocalCommands, command};
use crate::layers::cli::local_flags::LocalFiles;
use crate::layers::recovery::Declared;
use crate::layers::zookeeper::Reach;

#[derive(clap::Args)]
#[command(mut_arg("local.member", |member| member.hide(true)))]
#[command(mut_arg("local.config", |it| it.help("The zoo.cfg on each host, by the path that its server starts with")))]
pub struct Flags {
    /// The ZookeeperEnsemble. For hosts, leave it out and give --members and --via.
    #[arg(value_parser = object_name, required_unless_present = "members")]
    name: Option<String>,
    /// The members, each host[:port], with any new hosts that are to replace lost ones.
    #[arg(long, env = "ZK_AUTOPILOT_MEMBERS", value_name = "A,B,C")]
    members: Option<AddressList>,
    /// A line for sh that starts zk-autopilot on the host in ZK_HOST, such as 'ssh "$ZK_HOST" sudo zk-autopilot'.
    #[arg(long, env = "ZK_AUTOPILOT_VIA", value_name = "CMD", value_parser = command, hide_env_values = true)]
    via: Option<String>,
    /// Members or pods that cannot be reached. This is your word that each is stopped, and will stay so.
    #[arg(long, env = "ZK_AUTOPILOT_GONE", value_name = "C", value_delimiter = ',')]
    gone: Vec<String>,
    /// Where there are two ensembles, a member or pod of the one whose data is to survive.
    #[arg(long, env = "ZK_AUTOPILOT_KEEP", value_name = "A")]
    keep: Option<String>,
    /// The id of the proposal that you have read. Without it you are asked, or nothing is changed.
    #[arg(long, env = "ZK_AUTOPILOT_APPROVE", value_name = "ID")]
    approve: Option<String>,
    /// Print the proposal as JSON, and do not ask.
    #[arg(long, env = "ZK_AUTOPILOT_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
    /// Propose anew, although a recovery that was cut off could be carried on.
    #[arg(long, env = "ZK_AUTOPILOT_FROM_START", value_parser = BoolishValueParser::new())]
    from_start: bool,
    /// How long one step may take, such as a copy or the start of a member.
    #[arg(long, env = "ZK_AUTOPILOT_WAIT", value_name = "DURATION", default_value = "10m")]
    #[arg(value_parser = duration::parse_positive)]
    wait: Duration,
    /// Members that should not vote.
    #[arg(long, env = "ZK_AUTOPILOT_OBSERVERS", value_name = "D")]
    observers: Option<AddressList>,
    /// The image of this program, for the pods that read the volumes. [default: the controller's]
    #[arg(long, env = "ZK_AUTOPILOT_IMAGE", value_name = "IMAGE")]
    image: Option<String>,
    #[command(flatten)]
    files: LocalFiles,
    #[command(flatten)]
    commands: LocalCommands,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    access: AccessFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let Flags { name, members, via, gone, keep, approve, json, from_start, wait, probe, .. } = flags;
    let gone = gone.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect_vec();
    let (voice, timeout) = (Voice { is_json: json }, probe.timeout);
    let (approve, keep) = (approve.map(|id| id.trim().to_owned()), keep.map(|name| name.trim().to_owned()));
    let choices = Choices { keep, approve, from_start, wait, voice };
    let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
    let (members, via) = match (name, members, via) {
        (Some(_), _, Some(_)) => {
            return usage("--via is for hosts, and a resource's volumes are read by pods; give only one");
        }
        (Some(name), _, None) => {
            let options = Options { gone, image: flags.image, timeout };
            return pods::recover_pods(flags.cluster.connect().await?, &name, options, choices).await;
        }
        (None, Some(members), Some(via)) => (members, via),
        (None, ..) => return usage("give --via, such as --via 'ssh \"$ZK_HOST\" sudo zk-autopilot'"),
    };

    let observers = flags.observers.as_deref().unwrap_or_default();
    let listed = members.iter().chain(observers).unique().cloned().collect_vec();
    let gone: Vec<_> = gone.iter().map(|name| named("--gone", name, &listed)).try_collect()?;
    let keep = choices.keep.as_deref().map(|name| named("--keep", name, &listed)).transpose()?;
    let declare = |address: &Address| Declared {
        name: address.to_string(),
        address: address.clone(),
        is_gone: gone.contains(address),
        is_scaled_away: false,
        is_observer: observers.contains(address),
    };
    let members = listed.iter().chain(&gone).unique().sorted().map(declare).collect_vec();
    let targets = members.iter().map(|it| (it.name.clone(), Target::declared(it.address.clone()))).collect();
    let access = flags.access.open().map_err(Failure::Usage)?.current().clone();
    let LocalCommands { stop, start } = flags.commands;
    let settings = HostSettings { member: String::new(), config: flags.files.config, stop, start };
    let reach = Reach { targets, access, timeout };
    let hosts = Hosts { members, via, settings, reach, wait, voice, ids: Default::default() };
    recover(&hosts, &Choices { keep: keep.map(|address| address.to_string()), ..choices }).await
}

/// A host without a port is the one member on it.
fn named(flag: &str, name: &str, members: &[Address]) -> Result<Address, Failure> {
    let address: Address = name.parse().map_err(|error| Failure::Usage(format!("{flag}: {error}")))?;
    let on_host = members.iter().filter(|member| name.parse().is_ok_and(|host| member.host == host));
    Ok(on_host.exactly_one().map_or(address, Address::clone))
}
