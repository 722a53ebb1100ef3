//! The flags that several subcommands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use zk_exporter::access::AccessSource;
use zk_exporter::discover::AddressList;
use zk_exporter::process::{self, Failure, LogFlags, duration};
use zk_exporter::survey::SurveyOptions;
use zk_exporter::web::{Listener, MetricFlags, Tokens, WebFlags};

use crate::layers::alerts::{DEFAULT_TTL, Receiver};
use crate::layers::http::Registry;
use crate::layers::journal::{AdoptCommand, Owner};
use crate::layers::model::{DesiredState, MemberList, Mode, Policy};

pub type AccessFlags = zk_exporter::access::AccessFlags<Registry>;

#[derive(clap::Args)]
pub struct MemberFlags {
    /// The wanted members, each host[:port], named as the ensemble's config names them.
    #[arg(long, env = "ZK_AUTOPILOT_MEMBERS", value_name = "A,B,C")]
    members: AddressList,
    #[command(flatten)]
    roles: RoleFlags,
}

impl MemberFlags {
    pub fn list(&self) -> Result<MemberList, Failure> {
        self.roles.list(&self.members)
    }
}

#[derive(clap::Args)]
pub struct RoleFlags {
    /// Members that should not vote.
    #[arg(long, env = "ZK_AUTOPILOT_OBSERVERS", value_name = "D")]
    observers: Option<AddressList>,
    /// Members to take the vote from now, and to remove once they have stopped.
    #[arg(long, env = "ZK_AUTOPILOT_RETIRE", value_name = "E")]
    retire: Option<AddressList>,
}

impl RoleFlags {
    pub fn list(&self, members: &AddressList) -> Result<MemberList, Failure> {
        let (observers, retire) = (self.observers.as_deref(), self.retire.as_deref());
        MemberList::from_lists(members, observers.unwrap_or_default(), retire.unwrap_or_default())
            .map_err(Failure::Usage)
    }
}

#[derive(clap::Args)]
pub struct OwnerFlags {
    /// The owner to record in /zk-autopilot. Copies of `run` for one ensemble share it.
    #[arg(long, env = "ZK_AUTOPILOT_OWNER", value_name = "NAME", default_value = "default", value_parser = owner)]
    owner: String,
}

impl OwnerFlags {
    pub fn name(&self) -> &str {
        &self.owner
    }

    pub fn owner(&self, members: &MemberList) -> Owner {
        let (name, list) = (self.owner.clone(), members.as_flags());
        let identity = format!("{}:{}", host_name().unwrap_or_default(), std::process::id());
        let command = AdoptCommand::Separate(format!("zk-autopilot adopt --owner={name} {list}"));
        Owner { list: Some(list), ..Owner::new(name, identity, command) }
    }
}

/// It is shown in a command that people paste.
fn owner(text: &str) -> Result<String, &'static str> {
    let valid =
        (1..=320).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    valid.then(|| text.to_owned()).ok_or("use letters, digits and the signs - _ . /")
}

/// Events take no longer one.
pub fn identity(text: &str) -> Result<String, &'static str> {
    let valid = (1..=128).contains(&text.len()) && !text.chars().any(char::is_control);
    valid.then(|| text.to_owned()).ok_or("use 1 to 128 bytes of printable text")
}

pub fn host_name() -> Option<String> {
    identity(nix::unistd::gethostname().ok()?.to_str()?).ok()
}

#[derive(clap::Args)]
pub struct DesiredFlags {
    #[command(flatten)]
    members: MemberFlags,
    /// How long a member must be in sync before it gets a vote.
    #[arg(long, env = "ZK_AUTOPILOT_STABLE_FOR", value_name = "DURATION", value_parser = duration::parse)]
    #[arg(default_value = duration::show(Policy::default().stable_for))]
    stable_for: Duration,
    /// How long a member must be out of the quorum to be dead.
    #[arg(long, env = "ZK_AUTOPILOT_DEAD_AFTER", value_name = "DURATION", value_parser = duration::parse_positive)]
    #[arg(default_value = duration::show(Policy::default().dead_after))]
    dead_after: Duration,
    /// How long a wanted voter must be out of the quorum to be removed from the config.
    #[arg(long, env = "ZK_AUTOPILOT_REMOVE_AFTER", value_name = "DURATION", value_parser = duration::parse_or_never)]
    #[arg(default_value = "never")]
    remove_after: duration::OrNever,
    /// The least time between one change of the config and the next step.
    #[arg(long, env = "ZK_AUTOPILOT_COOLDOWN", value_name = "DURATION", value_parser = duration::parse)]
    #[arg(default_value = duration::show(Policy::default().cooldown))]
    cooldown: Duration,
    /// No demotion or removal leaves fewer voters, unless --retire declares fewer.
    #[arg(long, env = "ZK_AUTOPILOT_MIN_VOTERS", value_name = "N", default_value_t = Policy::default().min_voters)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=128))]
    min_voters: usize,
    #[command(flatten)]
    survey: SurveyFlags,
}

impl DesiredFlags {
    pub fn desired(&self, mode: Mode, access: &AccessSource) -> Result<DesiredState, Failure> {
        let Self { stable_for, dead_after, remove_after, cooldown, min_voters, .. } = *self;
        let policy = Policy { stable_for, dead_after, remove_after, cooldown, min_voters, ..Policy::default() };
        if policy.removes_before_death() {
            let dead_after = duration::show(dead_after);
            return Err(Failure::Usage(format!("--remove-after must be at least --dead-after, which is {dead_after}")));
        }
        let survey = self.survey.options();
        Ok(DesiredState { survey, ..DesiredState::new(mode, policy, self.members.list()?, access.current().clone()) })
    }
}

#[derive(clap::Args)]
pub struct SurveyFlags {
    /// Also prove that a write commits through each member, at most every 10s and in any mode. It changes no znode.
    #[arg(long, env = "ZK_AUTOPILOT_CANARY", value_parser = clap::builder::BoolishValueParser::new())]
    canary: bool,
    /// Take the members, less any observers, for all the voters where nothing shows who votes.
    #[arg(long, env = "ZK_AUTOPILOT_MEMBERS_ARE_VOTERS", value_parser = clap::builder::BoolishValueParser::new())]
    members_are_voters: bool,
}

impl SurveyFlags {
    pub fn options(&self) -> SurveyOptions {
        SurveyOptions::new(self.canary, self.members_are_voters)
    }
}

#[derive(clap::Args)]
pub struct ProbeFlags {
    /// The one deadline for probing all members of an ensemble.
    #[arg(long, env = "ZK_AUTOPILOT_TIMEOUT", value_name = "DURATION", default_value = "2s")]
    #[arg(value_parser = duration::parse_positive)]
    pub timeout: Duration,
}

#[derive(clap::Args)]
pub struct ServiceFlags {
    /// The time between probes.
    #[arg(long, env = "ZK_AUTOPILOT_INTERVAL", value_name = "DURATION", default_value = "5s")]
    #[arg(value_parser = duration::parse_positive)]
    pub interval: Duration,
    /// Take Alertmanager's webhook at POST /alerts. The file has one bearer token on each line. [default: off]
    #[arg(long, env = "ZK_AUTOPILOT_ALERT_TOKEN_FILE", value_name = "FILE", hide_env_values = true)]
    alert_token_file: Option<PathBuf>,
    /// How long an alert permits steps unless it is repeated. Keep it well above Alertmanager's repeat_interval.
    #[arg(long, env = "ZK_AUTOPILOT_ALERT_TTL", value_name = "DURATION", value_parser = alert_ttl)]
    #[arg(default_value = duration::show(DEFAULT_TTL))]
    alert_ttl: Duration,
    #[command(flatten)]
    metrics: MetricFlags<Registry>,
    #[command(flatten)]
    web: WebFlags<Registry>,
    #[command(flatten)]
    log: LogFlags<Registry>,
}

/// The controller reads an ensemble's alerts ten times in this time.
fn alert_ttl(text: &str) -> Result<Duration, String> {
    let too_short = || "write at least 1s, and well over Alertmanager's repeat_interval".to_owned();
    Some(duration::parse(text)?).filter(|ttl| ttl.as_secs() >= 1).ok_or_else(too_short)
}

impl ServiceFlags {
    /// Absent while alerts are off.
    pub fn alert_ttl(&self) -> Option<Duration> {
        self.alert_token_file.is_some().then_some(self.alert_ttl)
    }

    /// Starts the log and the listener. Returns the registry that it serves, and a token that is cancelled `linger`
    /// after a signal.
    pub async fn start(&self, linger: Duration) -> Result<(Arc<Registry>, CancellationToken), Failure> {
        self.log.start();
        let tokens = self.alert_token_file.clone().map(|path| Tokens::watch("--alert-token-file", path)).transpose()?;
        let registry = Registry::new(self.metrics.selection(), Receiver::new(tokens));
        let (signal, stop) = (process::shutdown_on_signal()?, CancellationToken::new());
        let stopping = stop.clone().drop_guard();
        tokio::spawn(async move {
            signal.cancelled().await;
            tokio::time::sleep(linger).await;
            drop(stopping);
        });
        tokio::spawn(Listener::bind(&self.web).await?.serve(registry.clone(), stop.clone()));
        Ok((registry, stop))
    }
}

pub fn object_name(text: &str) -> Result<String, &'static str> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '.');
    let valid = text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(allowed);
    valid.then(|| text.to_owned()).ok_or("a name has lower-case letters, digits, hyphens and dots")
}
