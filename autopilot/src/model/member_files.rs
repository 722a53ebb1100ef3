//! What a member's files and its process show on its own host, in terms that need no disk.

use zk_exporter::discover::Address;
use zk_exporter::membership::{Membership, Server, ServerId};
use zk_exporter::probe::Zxid;

/// `zoo.cfg`, the dynamic files and `myid`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConfigFiles {
    /// From `myid`.
    pub id: Option<ServerId>,
    /// Whether `zoo.cfg` names a dynamic file, and so has no server lines of its own.
    pub is_dynamic: bool,
    /// Whether `zoo.cfg` was read, and does not enable reconfig.
    pub is_reconfig_off: bool,
    /// Whether it starts as a standalone server, which takes writes by itself.
    pub is_standalone: bool,
    /// The server lines in force. Absent for a standalone server, and where they cannot be read.
    pub config: Option<Membership>,
    /// The lines of a leftover `.next` file, where ZooKeeper would read it.
    pub next: Option<Membership>,
    /// Its own line in the latest dynamic file that has one, where the lines in force have none.
    pub former_line: Option<Server>,
    /// Where it listens for clients. The host is the wildcard unless the files name one.
    pub client_addresses: Vec<Address>,
    pub obstacles: Vec<Obstacle>,
    /// Of the files' contents.
    pub fingerprint: u64,
}

impl ConfigFiles {
    /// The line with its id, in force or else as it last was.
    pub fn own_line(&self) -> Option<&Server> {
        self.config.as_ref().and_then(|config| config.servers.get(&self.id?)).or(self.former_line.as_ref())
    }

    /// Whether it is standalone, or a quorum by itself.
    pub fn can_serve_alone(&self) -> bool {
        self.is_standalone
            || self.config.as_ref().is_some_and(|config| config.is_quorum(&self.id.into_iter().collect()))
    }

    /// The server heeds a `.next` only if its version is above that of the config in force.
    pub fn heeded_next(&self) -> Option<&Membership> {
        self.next.as_ref().filter(|next| self.config.as_ref().is_some_and(|config| next.version > config.version))
    }
}

/// The `version-2` directories.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DataFiles {
    /// The highest that any readable part shows: the epoch files, the logs, the snapshots, and their names.
    pub epoch: Option<u64>,
    /// The highest in the snapshot that the server would load, and in the intact records of the logs.
    pub last_zxid: Option<Zxid>,
    /// About how many it would serve, the built-in ones included. 0 if that is not known.
    pub znodes: u64,
    /// Whether there is neither a snapshot nor a log.
    pub is_empty: bool,
    /// Whether the last log has no bytes, as a full disk leaves it. That is not among the obstacles, because the files
    /// do not tell the release: from 3.9.3 the server deletes that log, and earlier ones exit.
    pub ends_in_empty_log: bool,
    pub obstacles: Vec<Obstacle>,
    /// Of the files' names, sizes and times.
    pub fingerprint: u64,
}

impl DataFiles {
    /// Whether they show a later epoch or zxid than `head`.
    pub fn is_beyond(&self, head: Zxid) -> bool {
        self.epoch > Some(head.epoch()) || self.last_zxid > Some(head)
    }
}

/// Why a member cannot start.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Obstacle {
    pub kind: ObstacleKind,
    /// A sentence that names the file.
    pub message: String,
}

impl Obstacle {
    pub fn new(kind: ObstacleKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ObstacleKind {
    /// We may not read a file, or the disk fails to. That says nothing of what it holds.
    Unreadable,
    /// `zoo.cfg` is wrong, outside its server lines.
    Settings,
    /// `myid` is missing or holds no id.
    Myid,
    /// The server lines do not parse, or their file is missing.
    ServerLines,
    /// Its id is not in its own peer list.
    Unlisted,
    /// A log, a snapshot or an epoch file is damaged so that the server exits.
    DamagedData,
    /// A recovery keeps it from starting until its turn.
    Held,
}

/// The free space under `dataDir` and `dataLogDir`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Room {
    /// The server cannot begin its next log.
    Full,
    /// A new snapshot and a new log, beside the old ones, would leave too little.
    Short,
    #[default]
    Enough,
}

/// The member's running process.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerProcess {
    /// No later process on this host has the same.
    pub uid: String,
    /// Whether it is known by its command line. One that is killed while it waits for a disk keeps only its sockets.
    pub has_pid: bool,
    /// Absent where its sockets cannot be seen from here, as in a container with a network of its own.
    pub sockets: Option<Sockets>,
}

/// What the kernel's table shows of a member's sockets. Nothing connects to an election port to learn it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sockets {
    /// Whether connections wait at a client port, and have not been accepted.
    pub clients_wait: bool,
    /// Whether its election port is closed, or connections or bytes wait there that it has not taken.
    pub ignores_votes: bool,
    /// How many other servers it has an established election connection with, on which nothing is being sent again.
    pub election_peers: usize,
}
