//! The flags that say how members are probed, for serving and for `check`.

use std::time::Duration;

use clap::builder::BoolishValueParser;

use crate::process::duration;
use crate::survey::SurveyOptions;

#[derive(clap::Args)]
pub struct ProbeFlags {
    /// The one deadline for probing all members.
    #[arg(long, env = "ZK_EXPORTER_TIMEOUT", value_name = "DURATION", default_value = "2s")]
    #[arg(value_parser = duration::parse_positive)]
    pub timeout: Duration,
}

#[derive(clap::Args)]
pub struct SurveyFlags {
    /// Also prove that a write commits through each member, at most every 10s. It changes no znode.
    #[arg(long, env = "ZK_EXPORTER_CANARY", value_parser = BoolishValueParser::new())]
    canary: bool,
    /// Take the members, less any observers, for all the voters where nothing shows who votes.
    #[arg(long, env = "ZK_EXPORTER_MEMBERS_ARE_VOTERS", value_parser = BoolishValueParser::new())]
    members_are_voters: bool,
}

impl SurveyFlags {
    pub fn options(&self) -> SurveyOptions {
        SurveyOptions::new(self.canary, self.members_are_voters)
    }
}
