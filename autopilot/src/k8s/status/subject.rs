//! What a status depends on beside the report.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use zk_exporter::discover::Address;

use crate::layers::crd::EnsembleStatus;
use crate::layers::model::Grant;
use crate::layers::report::GuardHealth;

/// The resource as it is now, which may be newer than the one that a report was made from.
pub struct Subject<'a> {
    pub name: &'a str,
    pub generation: Option<i64>,
    pub retire: &'a [String],
    pub stored: &'a EnsembleStatus,
    /// What the names of unhealthy pods resolve to.
    pub names: BTreeMap<Address, Vec<IpAddr>>,
    /// What the repairs that are on need, and whether we have it, once the API server has said.
    pub grants: Vec<(&'static Grant, Option<bool>)>,
    /// Absent while the guard is off.
    pub guard: Option<GuardHealth>,
    pub lease_duration: Duration,
    /// False under an older CRD, which drops the timeline, so that every status would seem to need writing.
    pub stores_timeline: bool,
}
