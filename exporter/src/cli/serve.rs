//! `zk-exporter` without a subcommand: the server.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use tokio::signal::unix::SignalKind;

use super::probe::{ProbeFlags, SurveyFlags};
use crate::access::AccessFlags;
use crate::discover::config_file::Entry;
use crate::discover::{AddressList, EnsembleName};
use crate::process::{self, Failure, LogFlags};
use crate::serve::{Exporter, Settings, reload_on};
use crate::web::{Listener, MetricFlags, WebFlags};

#[derive(clap::Args)]
pub struct Flags {
    /// The members, each host[:port]. Any ZooKeeper connect string will do.
    #[arg(long, env = "ZK_EXPORTER_MEMBERS", value_name = "A,B,C", conflicts_with = "config")]
    pub(super) members: Option<AddressList>,
    /// The value of the `ensemble` label.
    #[arg(long, env = "ZK_EXPORTER_ENSEMBLE", value_name = "NAME", default_value = "default")]
    #[arg(conflicts_with = "config")]
    ensemble: EnsembleName,
    /// A YAML file that lists several ensembles: `ensembles: [{name, members: [...]}, ...]`. SIGHUP reloads it.
    #[arg(long, env = "ZK_EXPORTER_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    survey: SurveyFlags,
    #[command(flatten)]
    metrics: MetricFlags<Exporter>,
    #[command(flatten)]
    web: WebFlags<Exporter>,
    #[command(flatten)]
    log: LogFlags<Exporter>,
    #[command(flatten)]
    access: AccessFlags<Exporter>,
}

pub async fn main(flags: Flags) -> Result<ExitCode, Failure> {
    // First of all, since a SIGHUP that nothing listens for ends the process.
    let hangups = process::listen(SignalKind::hangup())?;
    flags.log.start();
    let ensembles = match (flags.members, &flags.config) {
        (Some(members), _) => vec![Entry::plain(flags.ensemble, members)],
        (None, Some(path)) => Entry::load_all(path).map_err(|error| Failure::Usage(error.to_string()))?,
        (None, None) => return Err(Failure::Usage("nothing to probe; give --members A,B,C or --config FILE".into())),
    };
    let shutdown = process::shutdown_on_signal()?;
    if flags.access.skips_verification() {
        tracing::warn!("the members' certificates are not verified; give --tls.ca-file in place of skipping that");
    }
    let settings = Settings {
        timeout: flags.probe.timeout,
        survey: flags.survey.options(),
        selection: flags.metrics.selection(),
        config_file: flags.config,
        access: flags.access.settings(),
    };
    let exporter = Arc::new(Exporter::new(ensembles, settings).map_err(Failure::Usage)?);
    tokio::spawn(reload_on(hangups, exporter.clone()));
    Listener::bind(&flags.web).await?.serve(exporter, shutdown).await;
    Ok(ExitCode::SUCCESS)
}
