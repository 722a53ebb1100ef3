//! The flags with which `run` looks after this host's member.

use std::path::PathBuf;
use std::time::Duration;

use zk_exporter::process::{Failure, duration};

use super::local_flags::LocalFiles;
use crate::layers::local::{HostMember, HostSettings, StateDir};
use crate::layers::model::{DesiredState, Mode, Setting};

/// A command gets `deadAfter`, within these. systemd waits 90 s before it kills a frozen process.
const TIME_LIMITS: (Duration, Duration) = (Duration::from_secs(15), Duration::from_secs(120));

#[derive(clap::Args)]
pub struct StateFlags {
    /// Where `run` keeps its timeline, its stops and its proposals. [default: the path of zoo.cfg, with .autopilot appended]
    #[arg(id = "local.state", long = "local.state", env = "ZK_AUTOPILOT_LOCAL_STATE", value_name = "DIRECTORY")]
    pub state: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(mut_arg("local.stop", |stop| stop.requires_all(["local.start", "local.config"])))]
#[command(mut_arg("local.start", |start| start.requires("local.stop")))]
pub struct HostFlags {
    /// The repairs of this host's member to turn on. [default: none]
    #[arg(long, env = "ZK_AUTOPILOT_REPAIRS", value_name = "NAMES", value_delimiter = ',', ignore_case = true)]
    repairs: Vec<Setting>,
    /// How long a member must hang to be restarted. [default: the lesser of 30s and --dead-after]
    #[arg(long, env = "ZK_AUTOPILOT_HUNG_AFTER", value_name = "DURATION", value_parser = duration::parse_positive)]
    hung_after: Option<Duration>,
    #[command(flatten)]
    files: LocalFiles,
    #[command(flatten)]
    commands: LocalCommands,
    #[command(flatten)]
    state: StateFlags,
}

#[derive(clap::Args)]
pub struct LocalCommands {
    /// A line for sh that stops this host's member, also if it is frozen, and keeps its supervisor from starting it.
    #[arg(id = "local.stop", long = "local.stop", env = "ZK_AUTOPILOT_LOCAL_STOP", value_name = "CMD")]
    #[arg(value_parser = command)]
    pub stop: Option<String>,
    /// A line for sh that starts this host's member, and returns.
    #[arg(id = "local.start", long = "local.start", env = "ZK_AUTOPILOT_LOCAL_START", value_name = "CMD")]
    #[arg(value_parser = command)]
    pub start: Option<String>,
}

pub fn command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("the command is empty") } else { Ok(text.to_owned()) }
}

impl HostFlags {
    /// Where the timeline is kept, and whether it may be written there. `Observe` writes only where it is told to.
    pub fn timeline_directory(&self, mode: Mode) -> Option<(PathBuf, bool)> {
        let beside = || Some((StateDir::beside(self.files.config.as_ref()?), mode != Mode::Observe));
        self.state.state.clone().map(|named| (named, true)).or_else(beside)
    }

    /// Adds the repairs and their timer to `desired`.
    pub fn member(self, desired: &mut DesiredState) -> Result<Option<HostMember>, Failure> {
        let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
        let Self { repairs, hung_after, files: LocalFiles { config, member }, commands, state } = self;
        let LocalCommands { stop, start } = commands;
        desired.consents.settings.extend(repairs.iter().map(Setting::to_string));
        desired.policy.hung_after = hung_after;
        let config = match config {
            None if repairs.is_empty() => return Ok(None),
            None => return usage("--repairs acts on this host's member; give its zoo.cfg with --local.config"),
            Some(_) if stop.is_none() && !repairs.is_empty() && desired.mode != Mode::Observe => {
                return usage("--repairs needs --local.stop and --local.start, unless the mode is observe");
            }
            Some(config) => {
                std::path::absolute(config).map_err(|error| Failure::Usage(format!("--local.config: {error}")))?
            }
        };
        if let Err(error) = config.metadata() {
            return usage(&format!("--local.config: cannot read {config:?}: {error}"));
        }
        if member.as_ref().is_some_and(|member| desired.members.entry(member).is_none()) {
            return usage("--local.member is none of --members, --observers and --retire");
        }
        let (flag, path) = state.state.as_ref().map_or(("config", &config), |state| ("state", state));
        let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let approve_command = format!("zk-autopilot approve --local.{flag} {}", quoted(&path.to_string_lossy()));
        let state =
            StateDir::open(state.state.unwrap_or_else(|| StateDir::beside(&config))).map_err(Failure::Runtime)?;
        let time_limit = desired.policy.dead_after.clamp(TIME_LIMITS.0, TIME_LIMITS.1);
        let settings = HostSettings { config, address: member, stop, start, time_limit, approve_command };
        Ok(Some(HostMember::new(settings, state)))
    }
}

/// It is shown in a command that people paste.
fn quoted(path: &str) -> String {
    match path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        true => path.to_owned(),
        false => format!("'{}'", super::terminal::printable(path).replace('\n', " ").replace('\'', r"'\''")),
    }
}
