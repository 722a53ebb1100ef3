//! The `conf` reply: the member's id and ports, and the config that it holds.

use std::time::Duration;

use super::{Mntr, ProbeError, Reason};
use crate::membership::{Membership, ServerId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conf {
    pub id: ServerId,
    pub client_port: Option<u16>,
    pub secure_client_port: Option<u16>,
    /// The quorum and election ports, which a member reports even when it is absent from the config. `None` where it
    /// has none, or several of each.
    pub peer_ports: Option<(u16, u16)>,
    pub min_session_timeout: Option<Duration>,
    /// Where it keeps its snapshots and its transaction log, as far as it says.
    pub data_dirs: Vec<String>,
    /// Absent on 3.4, and on standalone and read-only members.
    pub membership: Option<Membership>,
}

pub(super) fn setting<'a>(reply: &'a str, key: &str) -> Option<&'a str> {
    Mntr::lines(reply).find_map(|line| line.strip_prefix(key)?.strip_prefix('=')).map(str::trim)
}

impl Conf {
    pub fn parse(reply: &str) -> Result<Self, ProbeError> {
        let (settings, membership) = match reply.split_once("\nmembership:") {
            Some((settings, membership)) => (settings, Some(membership)),
            None => (reply, None),
        };
        let setting = |key: &str| setting(settings, key);
        let port = |key| setting(key).and_then(|port| port.parse().ok());
        let id = setting("serverId").or(setting("server_id")).and_then(|id| id.parse().ok());
        let membership = membership.map(str::parse).transpose();
        Ok(Self {
            id: ServerId(id.ok_or_else(|| ProbeError::unexpected(reply))?),
            client_port: port("clientPort"),
            secure_client_port: port("secureClientPort"),
            peer_ports: port("quorumPort").zip(port("electionPort")),
            min_session_timeout: setting("minSessionTimeout").and_then(|it| it.parse().ok()).map(Duration::from_millis),
            data_dirs: ["dataDir", "dataLogDir"].into_iter().filter_map(setting).map(String::from).collect(),
            membership: membership.map_err(|problem: String| ProbeError::new(Reason::Malformed, problem))?,
        })
    }
}
