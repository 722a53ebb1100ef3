//! `zk-autopilot recover-member`: answers one request beside a member, on its host or in a pod with its volumes.

use std::io::{BufRead, Read};
use std::time::Duration;

use serde_json::{Value, json};
use zk_exporter::discover::{Address, Target};
use zk_exporter::process::{self, Failure, duration};

use super::request::{GREETING, HostSettings, LIMIT, Place, Query, Request, Route};
use crate::layers::cli::host_flags::LocalCommands;
use crate::layers::cli::local_flags::LocalFiles;
use crate::layers::k8s::{access_of, dial};
use crate::layers::local::{Commands, Files, Layout};
use crate::layers::zookeeper::Reach;

#[derive(clap::Args)]
pub struct MemberFlags {
    #[command(flatten)]
    files: LocalFiles,
    #[command(flatten)]
    commands: LocalCommands,
    /// Only wait, for this long at most. That keeps a pod there for the requests.
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_positive)]
    idle: Option<Duration>,
}

pub async fn serve(flags: MemberFlags) -> Result<(), Failure> {
    if let Some(idle) = flags.idle {
        _ = tokio::time::timeout(idle, process::shutdown_on_signal()?.cancelled()).await;
        return Ok(());
    }
    process::print(&format!("\n{GREETING}\n"))?;
    let mut line = Vec::new();
    let read = std::io::stdin().lock().take(LIMIT).read_until(b'\n', &mut line).ok();
    let request =
        read.and_then(|_| serde_json::from_value(serde_json::from_slice(&line).ok()?).ok()).ok_or_else(|| {
            Failure::Usage(
                "there is no request on standard input; --via must pass that on, so leave out ssh -n".to_owned(),
            )
        })?;
    process::print(&format!("{}\n", json!(answer(request, flags).await)))
}

async fn answer(request: Request, flags: MemberFlags) -> Result<Value, String> {
    Ok(match request {
        Request::FindLayout(mounts) => json!(Layout::find(&mounts)?),
        Request::Inspect(place) => json!(settle(place, flags)?.0.inspect()?),
        Request::Change(place, record, change) => {
            let (files, commands) = settle(place, flags)?;
            json!(files.change(&record, &change, commands.as_ref()).await?)
        }
        Request::Ask(route, query) => match (reach(*route)?, query) {
            (reach, Query::Probe) => json!(reach.probe().await?),
            (reach, Query::WriteThrough(members)) => json!(reach.write_through(&members).await?),
            (reach, Query::Add(line)) => json!(reach.add(&line).await?),
            (reach, Query::Conclude { members, record, by, znode }) => {
                json!(reach.conclude(&members, &record, &by, znode.as_ref()).await?)
            }
        },
    })
}

/// An inspection needs no commands, but it is better to learn of their lack before anything has been approved.
fn settle(place: Place, flags: MemberFlags) -> Result<(Files, Option<Commands>), String> {
    let HostSettings { member, config, stop, start } = match place {
        Place::Pod(files) => return Ok((files, None)),
        Place::Host(settings) => settings,
    };
    let lacks = |name: &str| {
        let variable = format!("ZK_AUTOPILOT_LOCAL_{}", name.to_uppercase());
        format!("Give --local.{name} to recover, or set {variable} for the program that --via starts.")
    };
    let config = config.or(flags.files.config).ok_or_else(|| lacks("config"))?;
    let commands = Commands {
        member: member.parse().map_err(|error| format!("{error}."))?,
        stop: stop.or(flags.commands.stop).ok_or_else(|| lacks("stop"))?,
        start: start.or(flags.commands.start).ok_or_else(|| lacks("start"))?,
    };
    Ok((Files::on_host(config), Some(commands)))
}

fn reach(Route { members, spec, tls_secret, digest_secret, timeout }: Route) -> Result<Reach, String> {
    let (access, lack) = access_of(&spec, Ok(tls_secret), Ok(digest_secret), None).map_err(|wait| wait.message)?;
    if let Some(lack) = lack {
        return Err(lack.message);
    }
    let target = |(name, address, ip): (String, String, Option<_>)| {
        let address: Address = address.parse().map_err(|error| format!("{error}."))?;
        Ok((name, Target { dial: dial(&spec, ip), ..Target::declared(address) }))
    };
    Ok(Reach { targets: members.into_iter().map(target).collect::<Result<_, String>>()?, access, timeout })
}
