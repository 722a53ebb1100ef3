//! A config as the lines of a file.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use zk_exporter::discover::Host;
use zk_exporter::membership::{Membership, PeerAddress, Server};

/// The lines of `config`, without a version.
pub fn server_lines(config: &Membership) -> Vec<String> {
    let groups = config.weights.iter().flat_map(|weights| weights.groups());
    let weights = groups.clone().flat_map(|(_, ids)| ids).map(|&id| format!("weight.{id}={}", config.weight(id)));
    let groups = groups.map(|(group, ids)| format!("group.{group}={}", ids.iter().join(":")));
    config.servers.values().map(Server::to_string).chain(groups).chain(weights).collect()
}

/// The quorum and election ports, if all lines have the same.
pub(crate) fn common_peer_ports(config: &Membership) -> Option<(u16, u16)> {
    let peers = config.servers.values().flat_map(|line| &line.peers);
    peers.map(|peer| (peer.quorum_port, peer.election_port)).all_equal_value().ok()
}

/// Where a new server on `host` listens, if all lines have the same ports and none of them is on that host.
pub(crate) fn peer_like_the_others(config: &Membership, host: &Host) -> Option<PeerAddress> {
    let (quorum_port, election_port) = common_peer_ports(config)?;
    let is_alone = !config.servers.values().flat_map(Server::hosts).any(|other| other.resembles(host));
    is_alone.then(|| PeerAddress { host: host.clone(), quorum_port, election_port })
}

/// The client port, if all lines that have one have the same.
pub(crate) fn common_client_port(config: &Membership) -> Option<u16> {
    config.servers.values().filter_map(|line| Some(line.client.as_ref()?.port)).all_equal_value().ok()
}

/// A config that is stored or sent as its lines, with the version last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Vec<String>", try_from = "Vec<String>")]
pub struct Lines(pub Membership);

impl From<Lines> for Vec<String> {
    fn from(Lines(config): Lines) -> Self {
        [server_lines(&config), vec![format!("version={}", config.version)]].concat()
    }
}

impl TryFrom<Vec<String>> for Lines {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        lines.join("\n").parse().map(Self)
    }
}
