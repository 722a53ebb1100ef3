//! One host, with its member's files and process.

use zk_autopilot::layers::recovery::Record;

use crate::{Id, Ids};

/// It alone may have another's id. Every other host's number is its id.
pub const NEW_HOST: Id = Ids::LAST;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Txn {
    pub zxid: u64,
    pub millis: i64,
    /// Its index among the world's writes. Opening a session has none.
    pub write: Option<usize>,
}

/// The sets are of hosts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Config {
    pub voters: Ids,
    pub observers: Ids,
    pub version: u64,
}

impl Config {
    pub fn of(voters: Ids) -> Self {
        Self { voters, ..Self::default() }
    }

    pub fn hosts(self) -> Ids {
        self.voters | self.observers
    }

    pub fn without(self, hosts: Ids) -> Self {
        Self { voters: self.voters - hosts, observers: self.observers - hosts, ..self }
    }
}

/// What is in `version-2`.
#[derive(Clone, Debug, Default)]
pub struct Data {
    pub log: Vec<Txn>,
    /// How much of `log` is in the snapshot. `None` before the first one.
    pub snapshot: Option<usize>,
    pub current_epoch: u64,
    pub accepted_epoch: u64,
    pub is_damaged: bool,
    pub has_lost_epochs: bool,
    pub has_lost_logs: bool,
}

impl Data {
    pub fn zxid(&self) -> u64 {
        self.log.last().map_or(0, |it| it.zxid)
    }

    pub fn writes(&self) -> impl Iterator<Item = usize> {
        self.log.iter().filter_map(|it| it.write)
    }

    pub fn has(&self, write: usize) -> bool {
        self.writes().any(|it| it == write)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Server {
    pub data: Data,
    pub config: Config,
    pub lacks_myid: bool,
    /// Whether it has an `initialize` file.
    pub may_vote_empty: bool,
    pub is_held: bool,
    pub record: Option<Record>,
    /// Copies, and what was set aside.
    pub kept: Vec<Data>,
    pub is_gone: bool,
    /// Whether its pod has no volume.
    pub is_absent: bool,
    pub is_running: bool,
    /// The one that it serves with, which may be itself.
    pub leader: Option<Id>,
    /// How far its clock is ahead.
    pub skew: i64,
}
