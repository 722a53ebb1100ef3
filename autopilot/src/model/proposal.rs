//! What a person is asked to approve, and what people have agreed to.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;
use zk_exporter::probe::{Role, Zxid};

/// What a member last held. Only one that serves tells these things.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LastServed {
    pub role: Option<Role>,
    pub config: Option<Membership>,
    pub zxid: Option<Zxid>,
    pub znodes: Option<u64>,
    pub at: Instant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proposal {
    /// Of the facts that an approval rests on. The id that is shown is this, a hyphen, and something used only once.
    pub fingerprint: String,
    pub pod: String,
    pub member: Address,
    pub cause: &'static str,
    pub message: String,
    pub set_aside: String,
    pub claims: Vec<String>,
    /// Each member as it last served, and how long ago that was.
    pub evidence: Vec<(Address, Option<(LastServed, Duration)>)>,
}

pub fn fingerprint_of(id: &str) -> &str {
    id.split_once('-').map_or(id, |(fingerprint, _)| fingerprint)
}

/// What people allow beyond the mode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Consents {
    /// The settings under `spec.repairs` that are on.
    pub settings: BTreeSet<String>,
    /// The id of the proposal that the status shows.
    pub proposed: Option<String>,
    /// The id that a person has approved.
    pub approved: Option<String>,
}
