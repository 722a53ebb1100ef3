//! All that `inspect` reports. It is also the shape of its JSON.

use itertools::Itertools;
use zk_exporter::membership::{Membership, ServerId};
use zk_exporter::probe::Zxid;

use super::change::aside::Kept;
use super::config::Installation;
use super::data::room::Space;
use super::disk::shown;
use super::resolve::{addresses_of, is_this_host};
use super::risks::{FREE_SPACE, MEND, Remark, SET_ASIDE, risks};
use crate::layers::model::{Obstacle, ObstacleKind, Room};

/// With the one that is loaded, as many as autopurge keeps by default.
const SPARE_SNAPSHOTS: usize = 2;
const UNKNOWN: [&str; 2] = ["unreadable", "empty_log"];

/// Every text in it is fit for a terminal.
#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// `None` if that is not known.
    pub can_start: Option<bool>,
    pub id: Option<ServerId>,
    /// Absent for a member that is stopped.
    pub process: Option<String>,
    /// The file that has the server lines in force.
    pub config_file: String,
    pub standalone: bool,
    pub config: Option<Membership>,
    pub next: Option<Membership>,
    pub current_epoch: Option<i64>,
    pub accepted_epoch: Option<i64>,
    pub last_zxid: Option<Zxid>,
    pub empty: bool,
    pub space: Vec<Space>,
    pub obstacles: Vec<Remark>,
    pub risks: Vec<Remark>,
    pub notes: Vec<String>,
    pub set_aside: Vec<Kept>,
}

impl Installation {
    pub fn inspect(&self) -> Inspection {
        let (files, data, space) = (&self.files, self.load_data(SPARE_SNAPSHOTS), self.spaces().unwrap_or_default());
        // Where the config does not tell where the data is, its own obstacles say why.
        let of_data = data.files.obstacles.iter().filter(|_| self.version_dirs().is_ok());
        let mut obstacles =
            files.obstacles.iter().chain(of_data).map(remark).chain(self.foreign_address()).collect_vec();
        obstacles.extend(space.iter().filter(|space| space.room == Room::Full).map(|space| Remark {
            kind: "disk_full",
            message: format!(
                "The disk of {} is full. The server exits, or stays up and does not serve.",
                space.directory
            ),
            advice: FREE_SPACE,
        }));
        obstacles.extend(data.files.ends_in_empty_log.then(|| Remark {
            kind: "empty_log",
            message: "The last log has no bytes. From 3.9.3 the server deletes it; earlier releases exit.".to_owned(),
            advice: "Move that log out of its directory. If the disk was full, make room.",
        }));
        let is_certain = obstacles.iter().any(|obstacle| !UNKNOWN.contains(&obstacle.kind));

        // The server copies the keys of zoo.cfg that it does not know over its system properties.
        let property = |key: &str| {
            self.settings.get(key).map(str::to_owned).or_else(|| self.jvm_property(&format!("zookeeper.{key}")))
        };
        Inspection {
            can_start: if is_certain { Some(false) } else { obstacles.is_empty().then_some(true) },
            id: files.id,
            process: self.find_process().map(|(_, how)| how),
            config_file: shown(self.dynamic_file.as_ref().unwrap_or(&self.path)),
            standalone: files.is_standalone,
            config: files.config.clone(),
            next: files.next.clone(),
            current_epoch: data.current_epoch,
            accepted_epoch: data.accepted_epoch,
            last_zxid: data.files.last_zxid,
            empty: data.files.is_empty,
            risks: risks(self, &data, &space, property),
            space,
            obstacles,
            notes: data.notes.into_iter().chain(self.unresolved()).collect(),
            set_aside: self.kept(),
        }
    }

    /// The server exits if it cannot listen. That is how a wrong `myid` shows on a host.
    fn foreign_address(&self) -> Option<Remark> {
        let line = self.files.config.as_ref()?.servers.get(&self.files.id?)?;
        let listens_on_all = self.settings.switch("quorumListenOnAllIPs") == Some(true);
        // With several addresses, one that it can listen on is enough.
        let peers = line.peers.iter().map(|peer| &peer.host).filter(|_| !listens_on_all && line.peers.len() == 1);
        let mut hosts = peers.chain(self.files.client_addresses.iter().map(|address| &address.host));
        let host = hosts.find(|host| !host.is_wildcard() && is_this_host(host) == Some(false))?;
        Some(Remark {
            kind: "foreign_address",
            message: format!("As server {} it must listen on {host}, which is not an address of this host.", line.id),
            advice: "Correct myid or that address. Behind NAT, set quorumListenOnAllIPs=true. For a member in a \
                     container, run this in its network.",
        })
    }

    fn unresolved(&self) -> Option<String> {
        let peers = self.files.config.iter().flat_map(|it| it.servers.values()).flat_map(|server| &server.peers);
        let names = peers.map(|peer| &peer.host).unique().filter(|host| addresses_of(host).is_empty()).join(", ");
        (!names.is_empty()).then(|| format!("The member cannot reach a server whose name does not resolve: {names}."))
    }
}

fn remark(Obstacle { kind, message }: &Obstacle) -> Remark {
    let advice = match kind {
        ObstacleKind::Unreadable => "Check the path, and run this as the server's user. Keep the data in place.",
        ObstacleKind::Settings => "Correct zoo.cfg.",
        ObstacleKind::Myid => "Write the number of this host's server line into myid, with nothing around it.",
        ObstacleKind::ServerLines => MEND,
        ObstacleKind::Unlisted => "Check myid. If it is right, run zk-autopilot mend while the others have a quorum.",
        ObstacleKind::DamagedData => SET_ASIDE,
        ObstacleKind::Held => "Run the same zk-autopilot recover again. Out of turn, this member can destroy data.",
    };
    Remark { kind: kind.into(), message: message.clone(), advice }
}
