//! The membership that a member reports in `conf`.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Voter,
    Observer,
}

/// As written in a server line.
impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Voter => "participant",
            Self::Observer => "observer",
        })
    }
}

/// Everything is in the order of the ids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub version: u64,
    pub voters: Vec<u32>,
    pub observers: Vec<u32>,
    /// The whole `server.N=...` lines.
    pub lines: Vec<String>,
}

impl Config {
    pub(super) fn parse(conf: &str) -> Option<Self> {
        let version = conf.lines().find_map(|line| line.strip_prefix("version="))?;
        let version = u64::from_str_radix(version.trim(), 16).ok()?;
        let mut servers: Vec<(u32, &str)> = conf
            .lines()
            .filter_map(|line| Some((line.strip_prefix("server.")?.split_once('=')?.0.parse().ok()?, line)))
            .collect();
        servers.sort_unstable();
        let with = |role: Role| {
            let ending = format!(":{role}");
            let has_role = |line: &str| line.split(';').next().is_some_and(|peer| peer.ends_with(&ending));
            servers.iter().filter(|(_, line)| has_role(line)).map(|&(id, _)| id).collect()
        };
        let lines = servers.iter().map(|&(_, line)| line.to_owned()).collect();
        Some(Self { version, voters: with(Role::Voter), observers: with(Role::Observer), lines })
    }
}
