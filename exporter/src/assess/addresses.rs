//! The addresses in server lines: which are one address, and which the other servers cannot use.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use itertools::Itertools;

use super::observations::Names;
use super::{AnyFinding, AnyKind, Assessment, Health};
use crate::discover::Host;
use crate::membership::{Membership, Server, ServerId};
use crate::probe::Probe;

pub(super) const PEER_ADDRESS_UNUSABLE: AnyKind = AnyKind {
    name: "peer_address_unusable",
    title: "A server line has an address that the others cannot use",
    health: Health::Degraded,
    advice: "Put the name or address by which the other servers reach it into that line. To listen on every address, \
             set quorumListenOnAllIPs=true.",
    released: None,
};

/// Static files may each spell a server their own way. Where two spellings resolve alike, all take the first.
pub(super) fn respell(probes: &mut [Probe], names: &Names) {
    let ips = |host: &Host| host.ip().map(|ip| vec![ip]).or_else(|| names.get(host).cloned()).unwrap_or_default();
    let mut spellings: BTreeMap<ServerId, Vec<Host>> = BTreeMap::new();
    let configs = probes.iter_mut().filter_map(|probe| probe.conf.as_mut().ok()?.membership.as_mut());
    for server in configs.filter(|config| config.version.is_static()).flat_map(|config| config.servers.values_mut()) {
        let known = spellings.entry(server.id).or_default();
        for peer in &mut server.peers {
            let own = ips(&peer.host);
            match known.iter().find(|host| **host == peer.host || ips(host).iter().any(|ip| own.contains(ip))) {
                Some(host) if !host.resembles(&peer.host) => peer.host = host.clone(),
                Some(_) => {}
                None => known.push(peer.host.clone()),
            }
        }
    }
}

/// The names of servers that do not resolve from here. If no other line's does, we are outside their DNS.
pub(super) fn unresolved<'a>(config: &'a Membership, names: &Names) -> Vec<&'a Host> {
    let hosts = config.servers.values().flat_map(|server| &server.peers).map(|peer| &peer.host).unique();
    let (lost, rest): (Vec<_>, Vec<_>) = hosts.partition(|host| names.get(host).is_some_and(Vec::is_empty));
    if rest.iter().any(|host| names.contains_key(host)) { lost } else { Vec::new() }
}

pub(super) fn finding(assessment: &Assessment) -> Option<AnyFinding> {
    let mut held = assessment.serving().filter_map(|member| Some((member.id, member.config.as_ref()?))).collect_vec();
    if held.is_empty() {
        // It came through a session, with a member whose id is not known.
        let config = assessment.config.as_ref()?;
        let wildcard = config.servers.values().filter(|server| server.peers.iter().all(|it| it.host.is_wildcard()));
        held.push((wildcard.exactly_one().ok().map(|server| server.id), config));
    }
    let faults = held.into_iter().flat_map(|(holder, config)| {
        // A member's own static file is read by nobody else.
        let is_private = move |server: &Server| config.version.is_static() && Some(server.id) == holder;
        let shared = config.servers.values().filter(move |server| !is_private(server));
        shared.filter_map(move |server| Some((server.id, fault(server, config, is_private)?)))
    });
    let faults: BTreeMap<_, _> = faults.collect();
    let members = faults.keys().filter_map(|&id| assessment.member_with(id)).map(|member| member.address.clone());
    let message = faults.iter().map(|(id, fault)| format!("Server {id} is listed at {fault}.")).join(" ");
    (!faults.is_empty()).then(|| PEER_ADDRESS_UNUSABLE.about(members.collect(), message))
}

/// With several addresses, one that works is enough.
fn fault(server: &Server, config: &Membership, is_private: impl Fn(&Server) -> bool) -> Option<String> {
    let others = || config.servers.values().filter(|other| other.id != server.id);
    let elsewhere = |is_here: fn(&Host) -> bool| {
        others().flat_map(|other| &other.peers).any(|peer| !peer.host.is_wildcard() && !is_here(&peer.host))
    };
    let faults = server.peers.iter().map(|peer| {
        let host = &peer.host;
        let shares_port = |other: &&Server| {
            !is_private(other) && other.peers.iter().any(|it| it.host == *host && it.quorum_port == peer.quorum_port)
        };
        // Whoever dials the wildcard reaches its own host, which is right only if all servers share one.
        let leads_home =
            (host.is_wildcard() && elsewhere(is_localhost)) || (host.is_loopback() && elsewhere(Host::is_loopback));
        let why = match host {
            _ if leads_home => "which leads every server to its own host".into(),
            Host::Ip(IpAddr::V6(ip)) if ip.is_unicast_link_local() => "a link-local address without a scope".into(),
            _ => format!("as server {} is", others().find(shares_port)?.id),
        };
        Some(format!("{host}:{}, {why}", peer.quorum_port))
    });
    faults.collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn is_localhost(host: &Host) -> bool {
    host.is_loopback() && !matches!(host, Host::Ip(IpAddr::V4(ip)) if *ip != Ipv4Addr::LOCALHOST)
}
