//! `zk-autopilot run`: one pilot, with its orders from flags.

use std::path::PathBuf;
use std::time::Duration;

use zk_exporter::access::AccessSource;
use zk_exporter::discover::EnsembleName;
use zk_exporter::process::Failure;

use super::flags::{AccessFlags, OrderFlags, OwnerFlags, ProbeFlags, ServiceFlags};
use crate::act::Zookeeper;
use crate::alerts::Inbox;
use crate::orders::Mode;
use crate::pilot::{Pilot, Standalone, Timing};
use crate::report::{Key, Pin};

pub const SESSION_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    orders: OrderFlags,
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
    let alarm = inbox.as_ref().map(|inbox| inbox.alarm.clone()).unwrap_or_default();
    let access = AccessSource::open(flags.access.files()).map_err(Failure::Usage)?;
    let orders = flags.orders.orders(flags.mode, &access)?;
    let (interval, probe_timeout) = (flags.service.interval, flags.probe.timeout);
    let timing = Timing { interval, probe_timeout, session_timeout: SESSION_TIMEOUT, lease_duration: None };
    let charter = flags.owner.charter(&orders.roster);
    let host = Standalone::new(orders, access, charter).with_alarm(alarm).with_pause_file(flags.pause_file);
    let pilot = Pilot::new(host, Zookeeper::default(), timing);

    let (board, stop) = flags.service.start().await?;
    let key = Key { namespace: None, name: flags.ensemble.to_string() };
    board.pin(key, Pin { reports: pilot.reports(), tenure: None, inbox });
    board.set_ready();
    pilot.fly(stop).await;
    Ok(())
}
