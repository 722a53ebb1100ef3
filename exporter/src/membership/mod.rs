//! ZooKeeper's dynamic config: who is a member, who votes, and what makes a quorum.

mod quorum;
mod server;
mod survivors;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use crate::discover::MAX_MEMBERS;
pub use quorum::{Weights, majority};
pub(crate) use server::has_secure_client;
pub use server::{PeerAddress, Seat, Server, ServerId};
pub use survivors::Survivors;

/// The line with which the AdminServer's view of a config is marked.
pub(crate) const VOTERS_ONLY: &str = "votersOnly=true";

/// The zxid of the reconfig that made a config.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ConfigVersion(pub u64);

impl ConfigVersion {
    /// A leader gives the config its first version, unless reconfig is disabled.
    pub fn is_static(self) -> bool {
        self.0 == 0
    }
}

impl fmt::Display for ConfigVersion {
    /// Bare hex, as ZooKeeper prints it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}", self.0)
    }
}

impl serde::Serialize for ConfigVersion {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Membership {
    pub version: ConfigVersion,
    pub servers: BTreeMap<ServerId, Server>,
    /// Present where the config has `group.` lines, in place of a plain majority.
    pub weights: Option<Weights>,
    /// Whether it came from the AdminServer, which leaves out observers, weights and the version.
    pub voters_only: bool,
}

impl Membership {
    /// Reads ClickHouse Keeper's `/keeper/config`, whose lines are `server.ID=HOST:PORT;ROLE;PRIORITY`.
    pub fn from_keeper(text: &str) -> Result<Self, String> {
        let rewrite = |line: &str| {
            let mut fields = line.trim().split(';');
            let (server, role) = (fields.next()?, fields.next());
            let role = if role == Some("learner") { "observer" } else { "participant" };
            Some(format!("{server}:{}:{role}\n", server.rsplit_once(':')?.1))
        };
        let lines = text.lines().map(|line| rewrite(line).unwrap_or_else(|| format!("{line}\n")));
        (lines.collect::<String>() + "version=0").parse()
    }

    pub fn seat(&self, id: ServerId) -> Option<Seat> {
        self.servers.get(&id).map(|server| server.seat)
    }

    pub fn ids(&self, seat: Seat) -> BTreeSet<ServerId> {
        self.servers.values().filter(|server| server.seat == seat).map(|server| server.id).collect()
    }

    pub fn voters(&self) -> BTreeSet<ServerId> {
        self.ids(Seat::Voter)
    }

    /// Whether two members hold the same config. With reconfig off every version is 0, so the servers count too.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match self.voters_only == other.voters_only {
            true => self.version == other.version && self.has_same_servers(other),
            false => self.voters() == other.voters(),
        }
    }

    pub fn has_same_servers(&self, other: &Self) -> bool {
        let same = |(a, b): (&Server, &Server)| {
            let mut pairs = a.peers.iter().cartesian_product(&b.peers);
            a.seat == b.seat && a.is_same_peer(b) && pairs.any(|(a, b)| a.election_port == b.election_port)
        };
        self.weights == other.weights
            && self.servers.len() == other.servers.len()
            && self.servers.values().zip(other.servers.values()).all(same)
    }

    /// `1,2,3 (observers 4)`
    pub fn summary(&self) -> String {
        let (voters, observers) = (self.voters().iter().join(","), self.ids(Seat::Observer).iter().join(","));
        if observers.is_empty() { voters } else { format!("{voters} (observers {observers})") }
    }
}

impl FromStr for Membership {
    type Err = String;

    /// Reads the text of `/zookeeper/config`, which also ends a `conf` reply. One bad line fails the whole, because a
    /// config with a server left out would give a wrong quorum.
    fn from_str(text: &str) -> Result<Self, String> {
        let (mut servers, mut weights, mut version) = (BTreeMap::new(), Weights::default(), None);
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let bad = || format!("cannot read the config line {:?}", line.chars().take(120).collect::<String>());
            let (key, value) = line.split_once('=').ok_or_else(bad)?;
            match key.split_once('.') {
                Some(("server", _)) => {
                    let server = Server::parse(line).ok_or_else(bad)?;
                    servers.insert(server.id, server);
                    if servers.len() > MAX_MEMBERS {
                        return Err(format!("the config is over the limit of {MAX_MEMBERS} servers"));
                    }
                }
                Some(("group", group)) => weights.read_group(group, value).ok_or_else(bad)?,
                Some(("weight", id)) => weights.read_weight(id, value).ok_or_else(bad)?,
                None if key == "version" => version = Some(u64::from_str_radix(value, 16).map_err(|_| bad())?),
                _ => {}
            }
        }
        // The version is the last line, so its absence means a reply that was cut short.
        let version = ConfigVersion(version.ok_or("the config has no version line")?);
        let (weights, voters_only) =
            (weights.has_groups().then_some(weights), text.lines().any(|line| line == VOTERS_ONLY));
        let membership = Self { version, servers, weights, voters_only };
        if membership.voters().is_empty() {
            return Err("the config has no voter".to_owned());
        }
        Ok(membership)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn static_configs_agree_although_each_member_lists_itself_as_the_wildcard() {
        let one: Membership = "server.1=0.0.0.0:2888:3888\nserver.2=b:2888:3888\nversion=0".parse().unwrap();
        let two: Membership = "server.1=a:2888:3888\nserver.2=0.0.0.0:2888:3888\nversion=0".parse().unwrap();
        let other: Membership = "server.1=a:2888:3888\nserver.2=c:2888:3888\nversion=0".parse().unwrap();
        assert!(one.agrees_with(&two));
        assert!(!one.agrees_with(&other));
    }

    #[test]
    fn a_config_that_is_cut_short_or_has_a_bad_server_is_refused() {
        assert!("server.1=a:2888:3888".parse::<Membership>().unwrap_err().contains("no version"));
        let error = "server.1=a:2888:3888\nserver.2=b:x\nversion=1".parse::<Membership>().unwrap_err();
        assert!(error.contains("server.2=b:x"), "{error}");
    }
}
