//! One `server.N=` line.

use std::fmt;

use itertools::Itertools;

use crate::discover::{Address, Host};

const MAX_PEER_ADDRESSES: usize = 8;

/// The number in a member's `myid` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct ServerId(pub i64);

impl fmt::Display for ServerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What the config makes a server, which need not be what the server says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Seat {
    Voter,
    Observer,
}

/// Where the other servers reach a server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PeerAddress {
    pub host: Host,
    pub quorum_port: u16,
    pub election_port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub id: ServerId,
    pub seat: Seat,
    /// Several where `multiAddress` is enabled.
    pub peers: Vec<PeerAddress>,
    /// Absent where the client port is set in the static file.
    pub client: Option<Address>,
}

impl Server {
    /// Reads `server.ID=HOST:PORT:PORT[|...][:ROLE][;[HOST:]PORT][;[HOST:]SECURE_PORT]`. The secure client address,
    /// which lines have from 3.10 on, is not kept.
    pub fn parse(line: &str) -> Option<Self> {
        let (id, spec) = line.strip_prefix("server.")?.split_once('=')?;
        let (peers, client) = match spec.split(';').collect_vec()[..] {
            [peers] => (peers, None),
            [peers, client] => (peers, Some(parse_client(client)?)),
            [peers, "", secure] => parse_client(secure).map(|_| (peers, None))?,
            [peers, client, secure] => (peers, Some(parse_client(secure).and(parse_client(client))?)),
            _ => return None,
        };
        let (peers, seat) = match peers.strip_suffix(":observer") {
            Some(peers) => (peers, Seat::Observer),
            None => (peers.strip_suffix(":participant").unwrap_or(peers), Seat::Voter),
        };
        let peers: Vec<_> = peers.split('|').map(parse_peer).collect::<Option<_>>()?;
        if peers.len() > MAX_PEER_ADDRESSES {
            return None;
        }
        Some(Self { id: ServerId(id.parse().ok()?), seat, peers, client })
    }

    pub fn with_seat(&self, seat: Seat) -> Self {
        Self { seat, ..self.clone() }
    }

    /// The hosts that the line names, without the wildcard.
    pub fn hosts(&self) -> impl Iterator<Item = &Host> {
        let client = self.client.iter().map(|client| &client.host);
        client.chain(self.peers.iter().map(|peer| &peer.host)).filter(|host| !host.is_wildcard())
    }

    /// Whether two lines mean one server. Static files often give a member's own host as `0.0.0.0`.
    pub fn is_same_peer(&self, other: &Self) -> bool {
        let same = |(a, b): (&PeerAddress, &PeerAddress)| {
            a.quorum_port == b.quorum_port
                && (a.host.is_wildcard() || b.host.is_wildcard() || a.host.resembles(&b.host))
        };
        self.id == other.id && self.peers.iter().cartesian_product(&other.peers).any(same)
    }

    /// Where clients would find it, taking `usual_port` if the line has none.
    pub fn client_address(&self, usual_port: u16) -> Option<Address> {
        // A server that listens for clients on its own loopback is not on ours.
        let host = self.hosts().find(|host| !host.is_loopback()).or_else(|| self.hosts().next())?;
        Some(Address { host: host.clone(), port: self.client.as_ref().map_or(usual_port, |client| client.port) })
    }

    /// Whether `address` is one of this server's quorum or election ports.
    pub fn has_peer_port(&self, address: &Address) -> bool {
        self.peers.iter().any(|peer| {
            peer.host.resembles(&address.host) && [peer.quorum_port, peer.election_port].contains(&address.port)
        })
    }
}

/// Whether a line of `config` has a secure client address, which that line would lose if it were written back.
pub(crate) fn has_secure_client(config: &str) -> bool {
    config.lines().any(|line| line.starts_with("server.") && line.bytes().filter(|&it| it == b';').count() == 2)
}

fn parse_peer(text: &str) -> Option<PeerAddress> {
    let (rest, election_port) = text.rsplit_once(':')?;
    let (host, quorum_port) = rest.rsplit_once(':')?;
    let (quorum_port, election_port) = (quorum_port.parse().ok()?, election_port.parse().ok()?);
    Some(PeerAddress { host: host.parse().ok()?, quorum_port, election_port })
}

fn parse_client(text: &str) -> Option<Address> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("0.0.0.0", text));
    Some(Address { host: host.parse().ok()?, port: port.parse().ok()? })
}

impl fmt::Display for Server {
    /// The line, as a reconfig takes it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let peer = |peer: &PeerAddress| format!("{}:{}:{}", peer.host, peer.quorum_port, peer.election_port);
        let role = match self.seat {
            Seat::Voter => "participant",
            Seat::Observer => "observer",
        };
        write!(f, "server.{}={}:{role}", self.id, self.peers.iter().map(peer).join("|"))?;
        self.client.iter().try_for_each(|client| write!(f, ";{client}"))
    }
}

impl serde::Serialize for Server {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_committed_line_is_written_back_unchanged() {
        for line in [
            "server.1=zk-0.zk.prod.svc.cluster.local:2888:3888:participant;0.0.0.0:2181",
            "server.2=10.0.0.2:2888:3888:observer",
            "server.3=[fd00::3]:2888:3888:participant;[fd00::3]:2181",
            "server.4=a.example.:2888:3888|b:2889:3889:participant;a:2182",
        ] {
            assert_eq!(Server::parse(line).unwrap().to_string(), line);
        }
    }

    #[test]
    fn the_client_address_falls_back_on_the_quorum_host_and_the_usual_port() {
        for (line, address) in [
            ("server.1=a:2888:3888;b:2182", "b:2182"),
            ("server.1=a:2888:3888;2182", "a:2182"),
            ("server.1=a:2888:3888;127.0.0.1:2182", "a:2182"),
            ("server.1=a:2888:3888", "a:2281"),
            ("server.1=a:2888:3888:participant;b:2182;c:2282", "b:2182"),
            ("server.1=a:2888:3888;;0.0.0.0:2282", "a:2281"),
            ("server.1=[fe80:0:0:0:0:0:0:1%eth0]:2888:3888;2182", "[fe80::1%eth0]:2182"),
        ] {
            assert_eq!(Server::parse(line).unwrap().client_address(2281).unwrap().to_string(), address);
        }
    }
}
