//! Which names in server lines are worth looking up. A healthy ensemble whose configs agree needs none.

use std::time::Duration;

use itertools::Itertools;

use crate::discover::{Address, DEFAULT_CLIENT_PORT, Host};
use crate::membership::Membership;
use crate::probe::{Observation, Reason};

/// A resolver that is slow must not hold up the probe.
pub(super) const TIMEOUT: Duration = Duration::from_millis(500);

/// Static configs that differ may only spell a server differently, and a member that does not serve may not resolve
/// its peers. Each name comes as its server's client address, by which a probe is allowed or not.
pub(super) fn in_doubt(members: &[Observation], known: Option<&Membership>) -> Vec<Address> {
    let held = members.iter().filter_map(|it| it.probe.conf.as_ref().ok()?.membership.as_ref()).collect_vec();
    let differ = held.iter().any(|config| config.version.is_static() && !config.has_same_servers(held[0]));
    let is_idle = |it: &Observation| it.probe.srvr.as_ref().is_err_and(|error| error.reason == Reason::NotServing);
    if !differ && !members.iter().any(is_idle) {
        return Vec::new();
    }
    let servers = held.into_iter().chain(known).flat_map(|config| config.servers.values());
    let addresses = servers.flat_map(|server| {
        let port = server.client.as_ref().map_or(DEFAULT_CLIENT_PORT, |client| client.port);
        server.peers.iter().map(move |peer| Address { host: peer.host.clone(), port })
    });
    addresses.filter(|address| matches!(&address.host, host @ Host::Name(_) if host.ip().is_none())).unique().collect()
}
