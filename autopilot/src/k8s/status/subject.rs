//! What a status depends on beside the report.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use zk_exporter::discover::Address;

use crate::layers::crd::EnsembleStatus;
use crate::layers::model::Grant;

/// The resource as it is now, which may be newer than the one that a report was made from.
pub struct Subject<'a> {
    pub name: &'a str,
    pub generation: Option<i64>,
    pub retire: &'a [String],
    pub stored: &'a EnsembleStatus,
    /// What the names of unhealthy pods resolve to.
    pub names: BTreeMap<Address, Vec<IpAddr>>,
    /// A setting that is on, and a grant that its repair lacks.
    pub missing_grant: Option<(&'static str, &'static Grant)>,
    pub lease_duration: Duration,
}
