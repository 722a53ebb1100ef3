//! `zk-autopilot pause` and `resume`: set and clear the annotation.

use std::time::Duration;

use jiff::Timestamp;
use zk_exporter::process::{self, Failure, duration};

use super::cluster::ClusterFlags;
use super::flags::object_name;
use crate::layers::model::{ANNOTATION, FOREVER};

#[derive(clap::Args)]
pub struct ResumeFlags {
    /// The ZookeeperEnsemble.
    #[arg(value_parser = object_name)]
    name: String,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    target: ResumeFlags,
    /// How long to pause. [default: until `resume`]
    #[arg(long = "for", env = "ZK_AUTOPILOT_FOR", value_name = "DURATION", value_parser = duration::parse_positive)]
    span: Option<Duration>,
    /// When to resume, such as 2030-01-31T18:00:00Z.
    #[arg(long, env = "ZK_AUTOPILOT_UNTIL", value_name = "TIME", conflicts_with = "span")]
    until: Option<Timestamp>,
}

pub async fn pause(Flags { target, span, until }: Flags) -> Result<(), Failure> {
    let now = Timestamp::now();
    let end = until.or(span.map(|span| now.checked_add(span).unwrap_or(Timestamp::MAX)));
    if end.is_some_and(|end| end <= now) {
        return Err(Failure::Usage("--until is in the past, so nothing would be paused".to_owned()));
    }
    let end = end.map(|end| format!("{end:.0}"));
    target.cluster.connect().await?.annotate(&target.name, ANNOTATION, Some(end.as_deref().unwrap_or(FOREVER))).await?;
    process::print(&format!("Paused {} until {}.\n", target.name, end.as_deref().unwrap_or("`zk-autopilot resume`")))
}

pub async fn resume(flags: ResumeFlags) -> Result<(), Failure> {
    flags.cluster.connect().await?.annotate(&flags.name, ANNOTATION, None).await?;
    process::print(&format!("Resumed {}.\n", flags.name))
}
