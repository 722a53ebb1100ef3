//! `zk-autopilot controller`: an engine for each resource.

use std::sync::Arc;
use std::time::Duration;

use zk_exporter::process::{Failure, duration};

use super::flags::{ProbeFlags, ServiceFlags, host_name, identity};
use super::guard_flags::GuardFlags;
use crate::layers::engine::Timing;
use crate::layers::k8s::{HostGlob, LeaseClient, Settings, Webhook, api, run_controller};
use crate::layers::lease::Elector;
use crate::layers::model::Mode;

/// A drain evicts us along with the members, and the API server sends us requests until it sees that we terminate.
const LINGER: Duration = Duration::from_secs(4);

#[derive(clap::Args)]
pub struct Flags {
    /// Look only in this namespace. May be repeated. [default: all]
    #[arg(long, env = "ZK_AUTOPILOT_NAMESPACE", value_name = "NS", value_delimiter = ',', value_parser = namespace)]
    namespace: Vec<String>,
    /// Look only after the resources with these labels, such as `shard=a,tier!=test`.
    #[arg(long, env = "ZK_AUTOPILOT_SELECTOR", value_name = "LABELS")]
    selector: Option<String>,
    /// Hosts that `spec.members` may name, such as '*.zk.example.com'. May be repeated. [default: none]
    #[arg(long, env = "ZK_AUTOPILOT_ALLOW_MEMBERS", value_name = "HOST_GLOB", value_delimiter = ',')]
    allow_members: Vec<HostGlob>,
    /// The most that any resource's mode may be. `observe` stops every repair in the fleet.
    #[arg(long, env = "ZK_AUTOPILOT_MAX_MODE", value_name = "MODE", default_value = "repair", ignore_case = true)]
    max_mode: Mode,
    /// This replica's name in Leases, Events and statuses. [default: the host name]
    #[arg(long, env = "ZK_AUTOPILOT_IDENTITY", value_name = "NAME", value_parser = identity)]
    identity: Option<String>,
    /// How long a standby waits for a silent holder.
    #[arg(long, env = "ZK_AUTOPILOT_LEASE_DURATION", value_name = "DURATION", default_value = "15s")]
    #[arg(value_parser = lease_duration)]
    lease_duration: Duration,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    service: ServiceFlags,
    #[command(flatten)]
    guard: GuardFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let nameless = || Failure::Usage("this host has no usable name; give --identity".to_owned());
    let settings = Settings {
        namespaces: flags.namespace.into_iter().collect(),
        selector: flags.selector,
        allow_members: flags.allow_members,
        max_mode: flags.max_mode,
        identity: flags.identity.or_else(host_name).ok_or_else(nameless)?,
        lease_duration: flags.lease_duration,
        alert_ttl: flags.service.alert_ttl(),
        timing: Timing {
            interval: flags.service.interval,
            probe_timeout: flags.probe.timeout,
            lease_duration: Some(flags.lease_duration),
            // A step sent at the last moment of a tenure has ended before a standby can take over.
            session_timeout: flags.lease_duration - Elector::acting_time(flags.lease_duration),
        },
    };
    let (webhook, config) = (flags.guard.webhook()?, api::infer_config().await?);
    let (client, leases) = (api::connect_with(config.clone())?, LeaseClient::start(config)?);
    let (registry, stop) = flags.service.start(if webhook.is_some() { LINGER } else { Duration::ZERO }).await?;
    let guards = match webhook {
        Some((address, source)) => Webhook::start(&client, &address, source).await?.guards.clone(),
        None => Arc::default(),
    };
    run_controller(client, leases, settings, registry, guards, stop).await;
    Ok(())
}

fn namespace(text: &str) -> Result<String, &'static str> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let valid = (1..=63).contains(&text.len()) && text.chars().all(allowed);
    valid.then(|| text.to_owned()).ok_or("a namespace is 1 to 63 lower-case letters, digits and hyphens")
}

fn lease_duration(text: &str) -> Result<Duration, String> {
    match duration::parse(text)? {
        duration if duration.as_secs() >= 2 && duration.subsec_nanos() == 0 => Ok(duration),
        _ => Err("a Lease lasts a whole number of seconds, and at least 2s".to_owned()),
    }
}
