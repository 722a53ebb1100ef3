//! Rule 7: the server line of a member that is absent from the config.

use itertools::Itertools;
use zk_exporter::assess::Member;
use zk_exporter::discover::{Address, Host};
use zk_exporter::membership::{PeerAddress, Seat, Server};

use super::reconfig::Reconfig;
use super::view::View;
use crate::layers::model::{Wait, wait_reasons};
use crate::layers::track::DatedLedger;

wait_reasons! {
    /// No server line can safely be made from the member's declared address.
    pub UNUSABLE_ADDRESS: Blocked = "unusable_address";
}

/// Takes the host from the declared address and the ports from the member itself. ZooKeeper accepts a line that
/// nobody can reach, so this refuses wherever we may be looking through a tunnel or from another network.
pub fn new_line(view: &View<'_>, member: &Member, seat: Seat) -> Result<Server, Wait> {
    let refuse = |why: String| UNUSABLE_ADDRESS.because(format!("Cannot add {}: {why}.", member.label()));
    if let Some(line) = returning_line(view, member) {
        return Ok(line.with_seat(seat));
    }
    let Address { host, port } = &member.address;
    let conf = member.conf();
    let Some((conf, (quorum_port, election_port))) = conf.and_then(|conf| Some((conf, conf.peer_ports?))) else {
        return Err(refuse("its conf shows no single quorum and election port; add it with `reconfig -add`".into()));
    };
    let own_ports = [conf.client_port, conf.secure_client_port];
    if !own_ports.contains(&Some(*port))
        && let Some(own) = own_ports.into_iter().flatten().next()
    {
        return Err(refuse(format!(
            "it listens on port {own}, so its address is a forwarded one; declare the real one"
        )));
    }

    let declared = view
        .listed()
        .filter(|listed| listed.entry.is_some() && listed.serves() && listed.member.address != member.address);
    let Some(model) = declared.max_by_key(|listed| listed.member.address == view.leader.address) else {
        return Err(refuse("no declared member is in the config; declare all members".into()));
    };
    let is_pod = model.entry.is_some_and(|entry| entry.pod.is_some());
    let host =
        model.server.peers.iter().find_map(|peer| peer_name(host, &model.member.address.host, &peer.host, is_pod));
    let host = host.ok_or_else(|| {
        refuse(format!(
            "the config has `{}` for {}, so the declared names may not be those that members know each other by; \
             declare them as the config names them",
            model.server, model.member.address
        ))
    })?;

    // The member's `conf` shows one address, and only its port for clients. The rest must follow from the other lines.
    if view.config.servers.values().any(|line| line.id != conf.id && shape(line) != shape(model.server)) {
        return Err(refuse(
            "the other lines differ in their number of addresses, or in whether clients are kept to loopback; add it \
             with `reconfig -add`"
                .into(),
        ));
    }
    let unknown = |what: &str| {
        refuse(format!("`{}` has {what}, and we cannot tell this member's; add it with `reconfig -add`", model.server))
    };
    if model.server.peers.len() > 1 {
        return Err(unknown("several addresses"));
    }
    // A member refuses to start if its line contradicts the client address in its static file.
    let client = model.server.client.as_ref().map(|theirs| {
        let host = match client_host(model.server) {
            Some(ClientHost::Any | ClientHost::Local) => theirs.host.clone(),
            Some(ClientHost::AsForPeers) => host.clone(),
            _ if theirs.host.resembles(&model.member.address.host) => member.address.host.clone(),
            _ => return Err(unknown("a host of its own for clients")),
        };
        Ok(Address { host, port: conf.client_port.ok_or_else(|| unknown("a plaintext port"))? })
    });
    let client = client.transpose()?;
    Ok(Server { id: conf.id, seat, peers: vec![PeerAddress { host, quorum_port, election_port }], client })
}

fn shape(line: &Server) -> (usize, bool) {
    (line.peers.len(), client_host(line) == Some(ClientHost::Local))
}

/// Whether the line has the member's declared name and, if it shows them, the ports that it listens on.
pub fn leads_to(line: &Server, member: &Member) -> bool {
    let ports = member.conf().and_then(|conf| conf.peer_ports);
    line.peers.iter().any(|peer| {
        peer.host.resembles(&member.address.host) && ports.is_none_or(|it| it == (peer.quorum_port, peer.election_port))
    })
}

/// A line keeps the addresses that are committed, or were until a detach, or else it leads to a wanted member.
pub(super) fn usable(case: &Reconfig<'_>) -> Result<(), Wait> {
    let (view, detached) = (case.view, case.view.tracker.ledger.get().and_then(DatedLedger::detached));
    let is_usable = |line: &&Server| {
        let mut known = view.config.servers.get(&line.id).into_iter().chain(&detached);
        known.any(|known| known.peers == line.peers) || view.wanted().any(|(member, _)| leads_to(line, member))
    };
    match case.draft.action.changes().0.iter().find(|line| !is_usable(line)) {
        Some(line) => Err(case.refuse(UNUSABLE_ADDRESS, &format!("`{line}` leads to no declared member"))),
        None => Ok(()),
    }
}

/// Where a line lets clients in.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientHost {
    Any,
    AsForPeers,
    /// On the member's own loopback, which is how a plaintext port is kept private beside TLS.
    Local,
    Other,
}

pub fn client_host(line: &Server) -> Option<ClientHost> {
    Some(match &line.client.as_ref()?.host {
        host if host.is_wildcard() => ClientHost::Any,
        host if line.peers.iter().any(|peer| peer.host.resembles(host)) => ClientHost::AsForPeers,
        host if host.is_loopback() => ClientHost::Local,
        _ => ClientHost::Other,
    })
}

/// The line that we took out of the config for a member that is back, or is about to be.
pub fn returning_line(view: &View<'_>, member: &Member) -> Option<Server> {
    let is_its = |line: &Server| {
        leads_to(line, member)
            && view.config.servers.values().all(|other| shape(other) == shape(line))
            && member.id.is_none_or(|id| id == line.id)
            && view.config.seat(line.id).is_none()
            && !view.tracker.is_foreign(line.id)
    };
    let line = view.tracker.ledger.get()?.removed().filter(is_its).exactly_one().ok()?;
    let conf = member.conf();
    let ports = |line: &Server| {
        let peers = line.peers.iter().map(|peer| (peer.quorum_port, peer.election_port));
        (peers.collect_vec(), line.client.as_ref().map(|client| client.port))
    };
    let is_back = match conf {
        Some(conf) => line.client.as_ref().is_none_or(|client| Some(client.port) == conf.client_port),
        // A pod has the ports of the others. pravega's start script registers a member by itself, and one that
        // `removeAfter` has removed was wanted all along.
        None => {
            view.members.is_stateful_set()
                && view.members.pravega().is_none()
                && view.policy.remove_after.is_none()
                && view.config.servers.values().all(|other| ports(other) == ports(&line))
        }
    };
    is_back.then_some(line)
}

/// What other members should call `declared`, given that they call `model` by the name `listed`. A member that cannot
/// resolve its own line exits, and may take the quorum with it, so only a form that is seen to work will do.
fn peer_name(declared: &Host, model: &Host, listed: &Host, is_pod: bool) -> Option<Host> {
    if declared.is_loopback() || listed.is_loopback() {
        return (declared.is_loopback() && listed.is_loopback()).then(|| declared.clone());
    }
    let [name, model, listed] = [declared, model, listed].map(|host| host.to_string().trim_end_matches('.').to_owned());
    // The pods of a StatefulSet all have the same search domains, so what may be left off one may be left off all.
    match model.strip_prefix(&listed)? {
        "" => Some(declared.clone()),
        domain if is_pod && domain.starts_with('.') => name.strip_suffix(domain)?.parse().ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_line_takes_only_a_form_of_name_that_the_config_shows_to_work() {
        for (declared, model, listed, is_pod, expected) in [
            ("b.example", "a.example", "a.example", false, Some("b.example")),
            ("zk-1.zk.prod.svc.cluster.local", "zk-0.zk.prod.svc.cluster.local", "zk-0.zk", true, Some("zk-1.zk")),
            ("zk-1.zk.prod.svc.cluster.local", "zk-0.zk.prod.svc.cluster.local", "zk-0.zk.prod.svc.corp", true, None),
            ("b.example", "a.example", "a", false, None),
            ("b", "a", "a.example", false, None),
            ("b", "a", "10.0.0.1", false, None),
            ("10.0.0.2", "10.0.0.11", "10.0.0.1", false, None),
            ("localhost", "a", "a", false, None),
        ] {
            let [declared, model, listed] = [declared, model, listed].map(|host| host.parse::<Host>().unwrap());
            let name = peer_name(&declared, &model, &listed, is_pod).map(|host| host.to_string());
            assert_eq!(name.as_deref(), expected, "{model} listed as {listed}");
        }
    }
}
