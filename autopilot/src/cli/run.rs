//! `zk-autopilot run`: one engine, with its spec from flags.

use std::path::PathBuf;
use std::time::Duration;

use futures::future::OptionFuture;
use tokio::time::timeout;
use tracing::warn;
use zk_exporter::discover::EnsembleName;
use zk_exporter::process::Failure;

use super::flags::{AccessFlags, DesiredFlags, OwnerFlags, ProbeFlags, ServiceFlags};
use super::host_flags::HostFlags;
use crate::layers::alerts::Inbox;
use crate::layers::engine::{Engine, Timing};
use crate::layers::http::Registration;
use crate::layers::local::{LocalPlatform, keep_timeline, read_timeline};
use crate::layers::model::{Key, Mode};
use crate::layers::zookeeper::LiveClient;

pub const SESSION_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a stop waits for the timeline to reach the disk.
const LAST_WRITE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    desired: DesiredFlags,
    /// Whether to change the ensemble.
    #[arg(long, env = "ZK_AUTOPILOT_MODE", default_value = "observe", ignore_case = true)]
    mode: Mode,
    /// Take no step for as long as this file exists.
    #[arg(long, env = "ZK_AUTOPILOT_PAUSE_FILE", value_name = "FILE")]
    pause_file: Option<PathBuf>,
    /// The value of the `ensemble` label.
    #[arg(long, env = "ZK_AUTOPILOT_ENSEMBLE", value_name = "NAME", default_value = "default")]
    ensemble: EnsembleName,
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    owner: OwnerFlags,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    service: ServiceFlags,
    #[command(flatten)]
    access: AccessFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let inbox = match (flags.mode, flags.service.alert_ttl()) {
        (Mode::OnAlert, Some(ttl)) => Some(Inbox::in_memory(ttl)),
        (Mode::OnAlert, None) => {
            return Err(Failure::Usage("--mode on-alert would never get an alert; give --alert-token-file".to_owned()));
        }
        (Mode::Observe | Mode::Repair, _) => None,
    };
    let alerts = inbox.as_ref().map(|inbox| inbox.alarm.clone()).unwrap_or_default();
    let access = flags.access.open().map_err(Failure::Usage)?;
    let mut desired = flags.desired.desired(flags.mode, &access)?;
    let directory = flags.host.timeline_directory(flags.mode);
    let member = flags.host.member(&mut desired)?;
    let (interval, probe_timeout) = (flags.service.interval, flags.probe.timeout);
    let timing = Timing { interval, probe_timeout, session_timeout: SESSION_TIMEOUT, lease_duration: None };
    let owner = flags.owner.owner(&desired.members);
    let platform = LocalPlatform::new(desired, access, owner).with_alerts(alerts).with_pause_file(flags.pause_file);

    let (registry, stop) = flags.service.start(Duration::ZERO).await?;
    let stored = directory.as_ref().map(|(directory, _)| read_timeline(directory)).transpose();
    let stored = stored
        .inspect_err(|why| warn!("{why} It is left as it is. To store a timeline again, move it aside and restart."));
    let directory = directory.filter(|(_, may_write)| *may_write && stored.is_ok());
    let platform = platform.with_member(member).with_timeline(stored.ok().flatten().unwrap_or_default());
    let engine = Engine::new(platform, LiveClient::default(), timing);
    let keeper = directory.map(|(directory, _)| tokio::spawn(keep_timeline(directory, engine.reports())));
    let key = Key { namespace: None, name: flags.ensemble.to_string() };
    registry.register(key, Registration::new(engine.reports(), None, inbox));
    registry.set_ready();
    engine.run(stop).await;
    _ = timeout(LAST_WRITE, OptionFuture::from(keeper)).await;
    Ok(())
}
