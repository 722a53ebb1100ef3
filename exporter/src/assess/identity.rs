//! Which server each address is. Only a member that serves tells its id, so the rest is worked out.
//!
//! Two addresses are known to be one server if they resolve to the same IP address and port, or if that server leads
//! other voters and answers `conf`. Otherwise they look like two servers, and give `duplicate_id` or `split_brain`.

use itertools::Itertools;

use super::{Member, Recollection, Standing};
use crate::discover::{Address, DEFAULT_CLIENT_PORT, Host, Origin};
use crate::membership::{Membership, Seat, Server, ServerId};
use crate::probe::{Probe, Role};

/// One member for each server that was probed.
pub(super) fn distinct_members(probes: Vec<Probe>, recollection: &Recollection) -> Vec<Member> {
    let mut members: Vec<Member> = Vec::with_capacity(probes.len());
    for probe in probes.into_iter().sorted_by_key(|probe| probe.target.origin != Origin::Declared) {
        let origin = probe.target.origin;
        let mut member = Member::from_probe(probe);
        if let Origin::Config(listed) = origin {
            let id = *member.id.get_or_insert(listed);
            // The config may call a declared member by another name. A server with another's id is no such case.
            if let Some(same) = members
                .iter_mut()
                .filter(|other| other.is_counted())
                .find(|other| (id == listed && other.id == Some(id)) || share_a_socket(other, &member))
            {
                same.id.get_or_insert(id);
                continue;
            }
        }
        let same = |other: &Member| reach_one_socket(other, &member) || are_one_leader(other, &member);
        if member.is_up() && member.is_counted() && members.iter().filter(|other| other.is_counted()).any(same) {
            member.standing = Standing::Alias;
        }
        members.push(member);
    }
    if let Some(config) = recollection.config().filter(|config| is_untied(&members) && !may_tie(config, &members)) {
        let declared = members.iter().filter(|member| member.declared).count();
        let serves = |member: &Member| member.standing == Standing::InQuorum;
        // Too few addresses to be the servers under other names, beside servers that answer under their own.
        if declared < config.servers.len() && members.iter().any(|member| !member.declared && serves(member)) {
            members.iter_mut().filter(|it| it.declared && serves(it)).for_each(|it| it.standing = Standing::Ambiguous);
        } else {
            members.retain(|member| member.declared);
        }
    }
    members
}

fn may_tie(config: &Membership, members: &[Member]) -> bool {
    let mut declared = members.iter().filter(|member| member.declared);
    without_host(config).is_some() || declared.any(|member| line_at(config, &member.address).is_some())
}

/// The one server whose line has only the wildcard, as a member's own line in its static file often has.
fn without_host(config: &Membership) -> Option<ServerId> {
    only_server(config, |server| server.hosts().next().is_none())
}

pub(super) fn line_at(config: &Membership, address: &Address) -> Option<ServerId> {
    listed_at(config, address, Host::resembles)
}

/// Whether declared members serve and none can be tied to a line of the config, as when they give no ids and are
/// reached by other names. Each of its servers may then be any of them.
pub(super) fn is_untied(members: &[Member]) -> bool {
    let mut declared = members.iter().filter(|member| member.declared && member.is_counted());
    declared.clone().any(|member| member.standing == Standing::InQuorum) && declared.all(|member| member.id.is_none())
}

fn reach_one_socket(a: &Member, b: &Member) -> bool {
    a.probe.iter().zip(&b.probe).any(|(a, b)| a.reached.is_some() && a.reached == b.reached)
}

/// An epoch has one leader, whichever of its IP addresses is asked. A lone voter needs nobody's consent to an epoch,
/// so two of those may be copies.
fn are_one_leader(a: &Member, b: &Member) -> bool {
    let term = |member: &Member| (member.role == Some(Role::Leader)).then_some((member.id?, member.zxid?.epoch()));
    let one_config = a.config.iter().zip(&b.config).any(|(a, b)| a.voters().len() > 1 && a.agrees_with(b));
    term(a).is_some() && term(a) == term(b) && one_config
}

fn share_a_socket(a: &Member, b: &Member) -> bool {
    a.probe.iter().zip(&b.probe).any(|(a, b)| a.resolved.iter().any(|socket| b.resolved.contains(socket)))
}

/// Gives members their ids and seats, and makes a member of each server in the config that none accounts for.
pub(super) fn identify(members: &mut Vec<Member>, config: Option<&Membership>, recollection: &Recollection) {
    // The surest evidence goes first, since an id is given out only once.
    assign(members, |member| listed_at(config?, &member.address, Host::eq));
    assign(members, |member| recollection.id_at(&member.address));
    assign(members, |member| line_at(config?, &member.address));

    // With TLS, the declared port is not the one in the config.
    assign(members, |member| {
        only_server(config?, |server| server.hosts().any(|host| host.resembles(&member.address.host)))
    });

    assign(members, |member| member.probe.as_ref()?.target.expected_id);

    let is_left_over = |member: &Member| member.id.is_none() && member.standing == Standing::InQuorum;
    if members.iter().filter(|member| is_left_over(member)).count() == 1 {
        assign(members, |member| if is_left_over(member) { without_host(config?) } else { None });
    }

    let Some(config) = config else { return };
    if is_untied(members) {
        return;
    }
    // A server that we knew only from the config, and that has been removed and stopped, is no longer a member.
    members.retain(|member| member.declared || member.is_up() || member.id.and_then(|id| config.seat(id)).is_some());
    let known_port = members.first().map_or(DEFAULT_CLIENT_PORT, |member| member.address.port);
    for server in config.servers.values() {
        let accounted = members.iter().any(|member| member.id == Some(server.id));
        let address = server.client_address(known_port).filter(|address| members.iter().all(|m| &m.address != address));
        if let (false, Some(address)) = (accounted, address) {
            members.push(Member::not_probed(address, Some(server.id)));
        }
    }
    for member in members {
        let unlisted_observer = config.voters_only && member.role == Some(Role::Observer);
        member.seat = member.id.and_then(|id| config.seat(id)).or(unlisted_observer.then_some(Seat::Observer));
    }
}

fn assign(members: &mut [Member], guess: impl Fn(&Member) -> Option<ServerId>) {
    for index in 0..members.len() {
        if members[index].id.is_none() && members[index].is_counted() {
            let unclaimed = |id: &ServerId| members.iter().all(|other| other.id != Some(*id));
            members[index].id = guess(&members[index]).filter(unclaimed);
        }
    }
}

/// The one server whose line names `address`.
fn listed_at(config: &Membership, address: &Address, same_host: fn(&Host, &Host) -> bool) -> Option<ServerId> {
    only_server(config, |server| {
        server.hosts().any(|host| same_host(host, &address.host))
            && server.client.as_ref().is_none_or(|client| client.port == address.port)
    })
}

fn only_server(config: &Membership, matches: impl Fn(&Server) -> bool) -> Option<ServerId> {
    config.servers.values().filter(|server| matches(server)).exactly_one().ok().map(|server| server.id)
}
