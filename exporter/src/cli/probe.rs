//! The flags that say how members are probed, for serving and for `check`.

use std::time::Duration;

use crate::process::duration;

#[derive(clap::Args)]
pub struct ProbeFlags {
    /// The one deadline for probing all members.
    #[arg(long, env = "ZK_EXPORTER_TIMEOUT", value_name = "DURATION", default_value = "2s")]
    #[arg(value_parser = duration::parse_positive)]
    pub timeout: Duration,
}
