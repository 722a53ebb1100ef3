//! One member to probe.

use std::net::IpAddr;

use super::Address;
use crate::membership::ServerId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The member's name in metrics and reports.
    pub address: Address,
    pub dial: Dial,
    pub origin: Origin,
    /// Whether the user declared it a voter, which makes serving as an observer a finding.
    pub expects_vote: bool,
    /// The id that its deployer gives it. It counts only where nothing else tells.
    pub expected_id: Option<ServerId>,
    /// What it fails together with, each like `node a` or `zone b`.
    pub places: Vec<String>,
    /// Whether its deployer's own checks pass, so that our failing to reach it may be the path's fault.
    pub is_vouched_for: bool,
}

/// Where the connection goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dial {
    /// The host of the address, resolved afresh for each probe.
    ByName,
    /// A pod's IP address, since a pod that is not ready has no DNS name.
    Ip(IpAddr),
    /// Nowhere: there is no pod, or it has no IP address.
    Nowhere,
}

/// How we know of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Declared,
    /// From this server's line in the ensemble's config.
    Config(ServerId),
}

impl Target {
    pub fn declared(address: Address) -> Self {
        let (expects_vote, expected_id, places, is_vouched_for) = Default::default();
        Self {
            address,
            dial: Dial::ByName,
            origin: Origin::Declared,
            expects_vote,
            expected_id,
            places,
            is_vouched_for,
        }
    }
}
