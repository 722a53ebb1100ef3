//! What each key of ZooKeeper 3.4 to 3.9 and of ClickHouse Keeper means.
//!
//! Types and units follow the code that updates a value, not its declaration: the server declares several counters as
//! gauges, and few of its names give a unit.

mod commit;
mod connections;
mod data;
mod disk;
mod process;
mod quorum;
mod replication;
mod requests;
mod watches;

use super::definition::Definition;

/// Keys that give no sample, even if their value reads as a number.
pub const IGNORED: [&str; 5] = [
    "version",
    "server_state",
    "peer_state",
    // The Prometheus provider's second copy of the file descriptor gauges.
    "process_open_fds",
    "process_max_fds",
];

pub fn all() -> impl Iterator<Item = &'static Definition> {
    [
        data::KEYS,
        watches::KEYS,
        connections::KEYS,
        requests::KEYS,
        commit::KEYS,
        disk::KEYS,
        quorum::KEYS,
        replication::KEYS,
        process::KEYS,
    ]
    .into_iter()
    .flatten()
}
