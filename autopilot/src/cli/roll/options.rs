//! What a roll is asked for, on hosts and on pods alike.

use std::time::Duration;

use clap::builder::BoolishValueParser;
use zk_exporter::process::duration;

#[derive(clap::Args)]
pub struct Options {
    /// Restart only these: pods, or members by address, host or id. [default: all]
    #[arg(long, env = "ZK_AUTOPILOT_ONLY", value_name = "MEMBERS", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Print the order, and change nothing.
    #[arg(long, env = "ZK_AUTOPILOT_DRY_RUN", value_parser = BoolishValueParser::new())]
    pub dry_run: bool,
    /// Also restart those that an unfinished run of the same roll has restarted.
    #[arg(long, env = "ZK_AUTOPILOT_FROM_START", value_parser = BoolishValueParser::new())]
    pub from_start: bool,
    /// Also restart a voter that the quorum needs although every member is well, as with one or two voters.
    #[arg(long, env = "ZK_AUTOPILOT_ALLOW_OUTAGE", value_parser = BoolishValueParser::new())]
    pub allow_outage: bool,
    /// How long to wait until a member may stop, and again until it is restarted and trusted.
    #[arg(long, env = "ZK_AUTOPILOT_WAIT", value_name = "DURATION", default_value = "10m")]
    #[arg(value_parser = duration::parse_positive)]
    pub wait: Duration,
}
