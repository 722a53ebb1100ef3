//! What a roll is asked for, on hosts and on pods alike.

use std::time::Duration;

pub struct Options {
    /// Empty for every member.
    pub only: Vec<String>,
    pub dry_run: bool,
    pub from_start: bool,
    pub allow_outage: bool,
    pub wait: Duration,
}
