//! A config as the lines of a file.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use zk_exporter::membership::{Membership, Server};

/// The lines of `config`, without a version.
pub fn server_lines(config: &Membership) -> Vec<String> {
    let groups = config.weights.iter().flat_map(|weights| weights.groups());
    let weights = groups.clone().flat_map(|(_, ids)| ids).map(|&id| format!("weight.{id}={}", config.weight(id)));
    let groups = groups.map(|(group, ids)| format!("group.{group}={}", ids.iter().join(":")));
    config.servers.values().map(Server::to_string).chain(groups).chain(weights).collect()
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
