//! One member, as its client port and its files show it.

use serde::{Deserialize, Serialize};
use zk_exporter::discover::Address;
use zk_exporter::membership::{Membership, Server, ServerId};
use zk_exporter::probe::Zxid;

use super::record::Record;
use crate::layers::model::{History, Lines};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declared {
    /// Its address, or the name of its pod.
    pub name: String,
    pub address: Address,
    /// A person's word that it is stopped and stays so. A pod that was scaled away with its volumes needs none.
    pub is_gone: bool,
    /// Whether it is a pod beyond the replicas, which runs only if those are raised.
    pub is_scaled_away: bool,
    pub is_observer: bool,
}

/// What its client port shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Silent,
    NotServing,
    Serving {
        /// 0 for the one that most members serve.
        ensemble: usize,
        leads: bool,
        znodes: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConfigForm {
    #[default]
    Static,
    /// It takes reconfigs.
    Dynamic,
    /// The deployer writes it at each start, so we can neither read nor change it.
    Generated,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// It has no snapshot and no log.
    #[default]
    Empty,
    Intact,
    /// Its transactions can all be read, and the server exits on an epoch file or on a last log without bytes.
    Mendable(String),
    Damaged(String),
}

/// What its files show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disk {
    pub id: Option<ServerId>,
    pub is_running: bool,
    /// Whether a recovery keeps it from starting.
    pub is_held: bool,
    /// Whether its pod has no volume yet.
    pub is_absent: bool,
    pub form: ConfigForm,
    /// Absent for a standalone server, and where the lines cannot be read.
    pub config: Option<Lines>,
    /// A reconfig that it has acknowledged, and has not seen committed.
    pub next: Option<Lines>,
    /// Its own line as it last was, where its config has none.
    pub former_line: Option<String>,
    /// Why it needs new server lines to start.
    pub lines_fault: Option<String>,
    pub condition: Condition,
    /// Whether it may have acknowledged more than it holds, as without any log.
    pub may_have_forgotten: bool,
    pub skips_fsync: bool,
    pub current_epoch: u64,
    pub accepted_epoch: u64,
    pub last_zxid: u64,
    pub history: History,
    /// An estimate.
    pub znodes: u64,
    /// Why its data cannot be copied beside itself, and why it cannot be moved there.
    pub cannot_copy: Option<String>,
    pub cannot_move: Option<String>,
    pub cannot_rewrite: Option<String>,
    /// Whether its directories are root's, or would be if we made them.
    pub is_roots: bool,
    /// Of the latest recovery that has touched it.
    pub record: Option<Record>,
}

impl Disk {
    pub fn config(&self) -> Option<&Membership> {
        self.config.as_ref().map(|lines| &lines.0)
    }

    pub fn zxid(&self) -> Zxid {
        Zxid(self.last_zxid)
    }

    /// Whether a server can run on its data.
    pub fn is_usable(&self) -> bool {
        matches!(self.condition, Condition::Intact | Condition::Mendable(_))
    }

    /// A member that has started on an empty disk has files, and none of this.
    pub fn has_client_data(&self) -> bool {
        self.history.last_change().is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub declared: Declared,
    pub state: State,
    /// Or why it could not be inspected.
    pub disk: Result<Disk, String>,
}

impl Member {
    pub fn name(&self) -> &str {
        &self.declared.name
    }

    pub fn disk(&self) -> Option<&Disk> {
        self.disk.as_ref().ok()
    }

    /// The one that it serves.
    pub fn ensemble(&self) -> Option<usize> {
        if let State::Serving { ensemble, .. } = self.state { Some(ensemble) } else { None }
    }

    pub fn leads(&self) -> bool {
        matches!(self.state, State::Serving { leads: true, .. })
    }

    pub(super) fn is_at(&self, line: &Server) -> bool {
        line.hosts().any(|host| host.resembles(&self.declared.address.host))
    }

    /// Its `myid`, or where that went with its disk, the id that a config has for its address.
    pub fn id<'a>(&self, configs: impl IntoIterator<Item = &'a Membership>) -> Option<ServerId> {
        let port = self.declared.address.port;
        self.disk()?.id.or_else(|| {
            configs.into_iter().find_map(|config| {
                let here = config.servers.values().filter(|line| self.is_at(line));
                match Vec::from_iter(here)[..] {
                    [line] => Some(line.id),
                    ref lines => Some(lines.iter().find(|it| it.client.as_ref().is_some_and(|it| it.port == port))?.id),
                }
            })
        })
    }
}
