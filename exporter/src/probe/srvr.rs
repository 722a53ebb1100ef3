//! The `srvr` reply: the only word that is always allowed, and the only one with a zxid.

use super::{ProbeError, Role, Zxid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Zookeeper,
    /// ClickHouse Keeper, which speaks the same words and replicates with Raft.
    Keeper,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Srvr {
    pub product: Product,
    pub role: Role,
    pub version: Option<String>,
    pub zxid: Option<Zxid>,
    pub znodes: Option<u64>,
}

impl Srvr {
    pub fn parse(reply: &str) -> Result<Self, ProbeError> {
        let field = |name: &'static str| reply.lines().filter_map(move |line| line.strip_prefix(name)).map(str::trim);
        // Older Keepers print the zxid in decimal.
        let zxid = |text: &str| {
            text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16)).ok().map(Zxid)
        };
        let keeper = field("ClickHouse Keeper version:").next();
        Ok(Self {
            product: if keeper.is_some() { Product::Keeper } else { Product::Zookeeper },
            role: field("Mode:").find_map(Role::parse).ok_or_else(|| ProbeError::unexpected(reply))?,
            version: keeper.into_iter().chain(field("Zookeeper version:")).find_map(release),
            zxid: field("Zxid:").find_map(zxid),
            znodes: field("Node count:").find_map(|count| count.parse().ok()),
        })
    }
}

/// `3.9.3` from `3.9.3-c26634f, built on ...`.
pub(super) fn release(version: &str) -> Option<String> {
    let number: String = version.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '.').take(32).collect();
    (!number.is_empty()).then_some(number)
}
