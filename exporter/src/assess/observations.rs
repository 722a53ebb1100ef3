//! All that one probe of an ensemble has learnt, as the input of a verdict.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Instant;

use super::Canary;
use crate::discover::Host;
use crate::probe::Observation;

/// What names in server lines resolve to from here. One that does not resolve has no address.
pub(crate) type Names = BTreeMap<Host, Vec<IpAddr>>;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observations {
    pub members: Vec<Observation>,
    pub start: Instant,
    pub end: Instant,
    /// Looked up only where configs differ or a member does not serve.
    pub names: Names,
    /// The last one, which may be that of an earlier probe.
    pub canary: Option<Canary>,
    /// The user's word that the declared members, less any that say `observer`, are all the voters.
    pub members_are_voters: bool,
}

impl Observations {
    pub fn new(members: Vec<Observation>, start: Instant, end: Instant) -> Self {
        Self { members, start, end, names: Names::new(), canary: None, members_are_voters: false }
    }
}
