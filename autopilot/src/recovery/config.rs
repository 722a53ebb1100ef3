//! The config that the recovered ensemble starts with, and each member's server lines.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use zk_exporter::discover::Address;
use zk_exporter::membership::{ConfigVersion, Membership, Seat, Server, ServerId};

use super::member::{ConfigForm, Disk, Member};
use crate::layers::model::{Lines, common_client_port, peer_like_the_others};

/// A member that was inspected, and whose server is known.
#[derive(Clone, Debug)]
pub(super) struct Present<'a> {
    pub member: &'a Member,
    pub disk: &'a Disk,
    /// As the others can reach it.
    pub line: Server,
    /// Whether its data is of the history that survives.
    pub keeps_data: bool,
}

impl<'a> Present<'a> {
    /// `configs` are all that were read, those of the surviving history first.
    pub fn new(member: &'a Member, keeps_data: bool, configs: &[&Membership], unread: &[&Member]) -> Option<Self> {
        let (disk, id) = (member.disk()?, member.id(configs.iter().copied())?);
        let lines = disk.config().into_iter().chain(configs.iter().copied()).filter_map(|it| it.servers.get(&id));
        // A new host that has started under the id of one that is gone has taken over that one's line.
        let mut lines = lines.filter(|line| member.is_at(line) || !unread.iter().any(|it| it.is_at(line)));
        let former = disk.former_line.as_deref().and_then(Server::parse);
        let own = &lines.next().cloned().or(former).or_else(|| like_the_others(id, member, configs.first()?))?;
        // A static file often has the wildcard for the member's own host.
        let is_named = |line: &&Server| line.peers.iter().all(|peer| !peer.host.is_wildcard());
        let named = [own].into_iter().chain(lines).filter(is_named).find(|line| line.is_same_peer(own));
        let mut line = named.unwrap_or(own).clone();
        for peer in line.peers.iter_mut().filter(|peer| peer.host.is_wildcard()) {
            peer.host = member.declared.address.host.clone();
        }
        Some(Self { member, disk, line, keeps_data })
    }

    pub fn name(&self) -> String {
        self.member.name().to_owned()
    }

    pub fn id(&self) -> ServerId {
        self.line.id
    }

    /// Orders the pods of one StatefulSet.
    pub fn ordinal(&self) -> (usize, &'a str) {
        (self.member.name().len(), self.member.name())
    }

    /// A new host may have been given the id of one that is gone.
    pub fn seat_in(&self, config: &Membership) -> Option<Seat> {
        let line = config.servers.get(&self.id());
        line.filter(|it| it.is_same_peer(&self.line) || self.member.is_at(it)).map(|it| it.seat)
    }

    /// Whether a sync with `survivor` might cut changes from its log.
    pub fn may_exceed(&self, survivor: &Self) -> bool {
        self.member.ensemble().is_none() && self.disk.history.may_exceed(&survivor.disk.history)
    }

    pub fn votes_in(&self, config: &Membership) -> bool {
        self.seat_in(config) == Some(Seat::Voter)
    }

    pub fn wanted_line(&self) -> Server {
        self.line.with_seat(if self.member.declared.is_observer { Seat::Observer } else { Seat::Voter })
    }

    /// `None` if it can start on the lines that it has. Where `config` lacks it, it follows until it is added, and
    /// not as an observer: pravega's readiness probe would race us to promote that.
    pub fn lines(&self, config: &Membership, form: ConfigForm, all: &[Self]) -> Option<Lines> {
        let mut lines = Membership { version: ConfigVersion(0), ..config.clone() };
        let seat = self.seat_in(config).unwrap_or(self.wanted_line().seat);
        let own = self.disk.config().and_then(|it| it.servers.get(&self.id()));
        let own = own.filter(|line| form == ConfigForm::Static && line.is_same_peer(&self.line));
        let listed = config.servers.get(&self.id()).filter(|line| line.is_same_peer(&self.line));
        lines.servers.insert(self.id(), own.or(listed).unwrap_or(&self.line).with_seat(seat));
        // A version above the others' would spread, or keep the member out.
        let fits = |held: &Membership| held.has_same_servers(&lines) && held.version <= config.version;
        let is_right =
            self.disk.config().is_some_and(fits) && self.disk.lines_fault.is_none() && self.disk.next.is_none();
        // Until it is stopped, it takes over any config of a higher version. A lone voter gives itself one by starting.
        let version = self.disk.config().map(|it| it.version);
        let may_spread =
            |it: &Membership| Some(it.version) > version || (it.version.is_static() && it.voters().len() == 1);
        let is_safe = all.iter().filter_map(|it| it.disk.config()).all(|it| fits(it) || !may_spread(it));
        let is_safe = is_safe || form != ConfigForm::Dynamic;
        let is_right = is_right && is_safe && self.seat_in(config).is_some();
        (!is_right && form != ConfigForm::Generated).then_some(Lines(lines))
    }
}

/// A line with the ports of all the others, on a host that has none of them.
fn like_the_others(id: ServerId, member: &Member, config: &Membership) -> Option<Server> {
    let Address { host, port } = &member.declared.address;
    // The declared port may be the one for TLS.
    let port = common_client_port(config).unwrap_or(*port);
    let listener = |it: &Address| Address { host: if it.host.is_wildcard() { &it.host } else { host }.clone(), port };
    let client = config.servers.values().next()?.client.as_ref().map(listener);
    Some(Server { id, seat: Seat::Voter, peers: vec![peer_like_the_others(config, host)?], client })
}

pub(super) fn ids<'a, 'b: 'a>(members: impl IntoIterator<Item = &'a Present<'b>>) -> BTreeSet<ServerId> {
    members.into_iter().map(Present::id).collect()
}

/// The latest config of the surviving history, or of static ones the most usual. `present` has the survivor first.
pub(super) fn committed(present: &[Present<'_>]) -> Option<Membership> {
    let held = present.iter().filter(|it| it.keeps_data).filter_map(|it| it.disk.config()).collect_vec();
    let holders = |config: &Membership| held.iter().filter(|it| it.has_same_servers(config)).count();
    let latest = held.iter().rev().max_by_key(|config| (config.version, holders(config)))?;
    let leaders = present.iter().filter(|it| it.keeps_data && it.member.leads()).find_map(|it| it.disk.config());
    let mut config = leaders.unwrap_or(latest).clone();
    for member in present {
        let has_wildcard = |line: &&mut Server| line.peers.iter().any(|peer| peer.host.is_wildcard());
        if let Some(line) = config.servers.get_mut(&member.id()).filter(has_wildcard) {
            line.peers.clone_from(&member.line.peers);
        }
    }
    Some(config)
}

/// Only the members that are there, by plain majority. The survivor, which comes first, votes.
pub(super) fn forced(members: &[Present<'_>], old: Option<&Membership>) -> Membership {
    let line = |(index, member): (usize, &Present<'_>)| match old.and_then(|old| member.seat_in(old)) {
        _ if index == 0 => member.line.with_seat(Seat::Voter),
        Some(seat) => member.line.with_seat(seat),
        None => member.wanted_line(),
    };
    let servers: BTreeMap<_, _> = members.iter().enumerate().map(line).map(|line| (line.id, line)).collect();
    Membership { servers, ..Membership::default() }
}

/// The fewest of `members`, in their order, that are a quorum. `None` unless that quorum needs the first, the survivor:
/// the others could then outvote it.
pub(super) fn first_quorum<'a>(members: &[Present<'a>], config: &Membership) -> Option<Vec<Present<'a>>> {
    let voters = members.iter().filter(|member| member.votes_in(config)).cloned().collect_vec();
    let count = (1..=voters.len()).find(|&count| config.is_quorum(&ids(&voters[..count])))?;
    let needs_survivor = voters[0].id() == members[0].id() && !config.is_quorum(&ids(&voters[1..count]));
    needs_survivor.then(|| voters[..count].to_vec())
}
