//! What ClickHouse Keeper says that ZooKeeper would not.
//!
//! This follows Keeper's source and documentation, as do its replies in the tests. No real Keeper has been probed.

use crate::discover::Host;
use crate::membership::{Membership, Seat};
use crate::probe::{Probe, Product, Role};

/// A Keeper says `standalone` whenever it is no follower and has none, which is also true of a learner.
pub(super) fn recognise_learners(probes: &mut [Probe], config: Option<&Membership>) {
    let role = |probe: &Probe| probe.srvr.as_ref().ok().filter(|it| it.product == Product::Keeper).map(|it| it.role);
    let has_company = probes.iter().any(|probe| matches!(role(probe), Some(Role::Leader | Role::Follower)));
    for probe in probes.iter_mut().filter(|probe| role(probe) == Some(Role::Standalone)) {
        let is_here = |host: &Host| host.resembles(&probe.target.address.host);
        let id = probe.conf.as_ref().ok().map(|conf| conf.id);
        let mut lines = config.iter().flat_map(|config| config.servers.values());
        let line = lines.find(|server| id.map_or_else(|| server.hosts().any(is_here), |id| server.id == id));
        // Only a Keeper that leads counts its followers.
        let leads = probe.mntr.as_ref().is_ok_and(|mntr| mntr.learners.connected.is_some());
        let is_learner = line.map_or(has_company && !leads, |server| server.seat == Seat::Observer);
        if is_learner {
            probe.srvr.iter_mut().for_each(|srvr| srvr.role = Role::Observer);
            probe.mntr.iter_mut().for_each(|mntr| mntr.role = Role::Observer);
        }
    }
}
