//! `zk-autopilot status`: the fleet or one ensemble, from the resources alone.

use std::process::ExitCode;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use zk_exporter::assess::Health;
use zk_exporter::check;
use zk_exporter::process::{self, Failure};

use super::text;
use super::text::Row;
use crate::layers::cli::cluster::ClusterFlags;
use crate::layers::cli::flags::object_name;
use crate::layers::cli::terminal::{failure, printable};
use crate::layers::crd::ZookeeperEnsemble;
use crate::layers::lease::lease_name;

/// Allowed for on top of a Lease's duration, since this machine's clock is not the holder's.
const SKEW: SignedDuration = SignedDuration::from_secs(30);

#[derive(clap::Args)]
pub struct Flags {
    /// The ZookeeperEnsemble. [default: a line for each]
    #[arg(value_parser = object_name, conflicts_with = "all_namespaces")]
    name: Option<String>,
    /// Show those of every namespace.
    #[arg(short = 'A', long, env = "ZK_AUTOPILOT_ALL_NAMESPACES")]
    all_namespaces: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

/// The exit code is that of `zk-exporter check`, for the worst of those shown.
pub async fn main(flags: Flags) -> Result<ExitCode, Failure> {
    let (cluster, everywhere) = (flags.cluster.connect().await?, flags.all_namespaces);
    let resources = match &flags.name {
        Some(name) => vec![cluster.ensemble(name).await?],
        None => cluster
            .list::<ZookeeperEnsemble>(&(), everywhere)
            .await?
            .ok_or_else(|| failure("the CRD is not installed"))?,
    };
    // A status keeps its last value while no controller runs. Only the Lease tells, if we may read it.
    let leases = cluster.list::<Lease>(&(), everywhere).await.ok().flatten();
    let now = Timestamp::now();
    let row = |resource| Row { resource, is_stale: leases.as_ref().is_some_and(|it| !is_attended(resource, it, now)) };
    let rows: Vec<_> = resources.iter().map(row).collect();
    process::print(&printable(&match (&flags.name, rows.as_slice()) {
        (Some(_), [row]) => text::ensemble(row),
        (_, []) => "There are no ZookeeperEnsembles here. `zk-autopilot discover -A` finds what could be one.\n".into(),
        _ => text::fleet(&rows),
    }))?;
    Ok(check::exit_code(rows.iter().map(Row::health).max().unwrap_or(Health::Healthy)).into())
}

fn is_attended(resource: &ZookeeperEnsemble, leases: &[Lease], now: Timestamp) -> bool {
    let name = lease_name(&resource.name_any());
    let lease = leases.iter().find(|lease| lease.name_any() == name && lease.namespace() == resource.namespace());
    lease.and_then(|lease| lease.spec.as_ref()).is_some_and(|spec| {
        let life = SignedDuration::from_secs(spec.lease_duration_seconds.unwrap_or(0).into()) + SKEW;
        spec.holder_identity.as_ref().is_some_and(|holder| !holder.is_empty())
            && spec.renew_time.as_ref().is_some_and(|renewed| now.duration_since(renewed.0) < life)
    })
}
