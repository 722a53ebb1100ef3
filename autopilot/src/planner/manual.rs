//! What a person does in our place where reconfig is off: change every member's file, and restart them in turn.

use std::collections::BTreeMap;

use itertools::Itertools;
use zk_exporter::assess::{Member, Standing, Verdict};
use zk_exporter::membership::{Membership, Seat, Server, ServerId, Survivors};

use crate::layers::model::{Intent, MemberList, common_client_port, common_peer_ports, quoted};
use crate::layers::safety::{ClientHost, client_host};
use crate::layers::track::{sole_leader, znode_surplus};

/// The steps for one change, since only then do the quorums of the old and the new files overlap. None are given
/// where it is not plain which config, or whose data, is right.
pub fn manual_steps(assessment: &Verdict, members: &MemberList, min_voters: usize) -> Vec<String> {
    let Some((leader, config)) = sole_leader(assessment).ok().and_then(|it| Some((it, it.config.as_ref()?))) else {
        return Vec::new();
    };
    if !config.version.is_static()
        || config.voters_only
        || config.weights.is_some()
        || assessment.has_secure_client_lines()
    {
        return Vec::new();
    }
    let differs = |member: &&Member| member.config.as_ref().is_some_and(|own| !own.agrees_with(config));
    let outliers: Vec<_> = assessment.members.iter().filter(differs).collect();
    // As for a step of our own: what we cannot see may not be dead, and only a declaration lowers the floor.
    let sees_all = assessment.census.is_some_and(|census| census.unseen_voters + census.unseen_observers == 0);
    let may_take = |member: &Member| {
        let is_declared = members.entry(&member.address).is_some();
        is_declared || (sees_all && (member.seat != Some(Seat::Voter) || config.voters().len() > min_voters))
    };
    let changes = assessment.members.iter().filter(|it| may_take(it)).filter_map(|it| change(it, config, members));
    let changes: Vec<_> = changes.collect();
    if changes.iter().any(|it| it.gives_vote && znode_surplus(it.member, leader).is_some_and(|by| by != 0)) {
        return Vec::new();
    }
    // Votes are given before any is taken.
    let change = changes.iter().min_by_key(|change| !change.gives_vote);
    if change.is_none() && outliers.is_empty() {
        return Vec::new();
    }
    let ask = format!(
        "`zk-exporter check --members '{}' --can-stop MEMBER --wait 5m`",
        members.entries().iter().map(|entry| &entry.address).join(",")
    );
    let (edit, result) = match change {
        Some(change) => (change.edit.clone(), change.result(config)),
        None => (
            format!("make the server lines those of the leader: {}", config.servers.values().join(" ")),
            config.clone(),
        ),
    };
    let is_wanted = |member: &Member| members.entry(&member.address).is_some_and(|entry| entry.intent.is_wanted());
    let is_changed = |member: &Member| change.is_some_and(|change| change.member.address == member.address);
    let is_done = |member: &Member| member.config.as_ref().is_some_and(|own| own.agrees_with(&result));
    let restarted = assessment.members.iter().filter(|member| match change {
        _ if is_done(member) => false,
        Some(_) if is_changed(member) => is_wanted(member),
        Some(_) => member.standing == Standing::InQuorum,
        None => differs(member),
    });
    // The old lists need a vote that is being taken until the leader too has the new one.
    let takes_vote = change.is_some_and(|change| !change.gives_vote && change.member.seat == Some(Seat::Voter));
    // Of those with the same zxid, the highest id is elected.
    let others = assessment.members.iter().filter(|it| it.is_healthy_voter() && it.address != leader.address);
    let successor = if is_changed(leader) { others.max_by_key(|member| member.id) } else { None };
    let last = successor.unwrap_or(leader);
    let place = |member: &&Member| match (is_changed(member), takes_vote) {
        (true, false) => 0,
        (true, true) => 3,
        (false, _) => 1 + usize::from(member.address == last.address),
    };
    let order = restarted.sorted_by_key(place).collect_vec();
    let mut steps = vec![
        format!("In the config file of every member, {edit}"),
        format!(
            "Restart these, one at a time and in this order: {}. Before each, run: {ask}.",
            order.iter().map(|member| &member.address).join(", ")
        ),
    ];
    let id_of = |member: &Member| if is_changed(member) { change.map(|change| change.id) } else { member.id };
    let outages = outages(assessment, last, &order, id_of, &result);
    if !outages.is_empty() {
        steps[1] += &format!(
            " It will say NO for {}, and rightly: with so few voters, writes stop until that member is back.",
            outages.iter().map(|member| &member.address).join(" and ")
        );
    }
    let roll = format!("zk-autopilot roll {} --exec CMD", members.as_flags());
    let is_everyone = order.len() == members.wanted().count() && order.iter().all(|member| is_wanted(member));
    let only = (!is_everyone).then(|| format!(" --only {}", quoted(&order.iter().map(|it| &it.address).join(","))));
    let (only, outage) = (only.unwrap_or_default(), if outages.is_empty() { "" } else { " --allow-outage" });
    let by_roll = format!(" Or have that done by `{roll}{only}{outage}`, where CMD restarts $ZK_HOST.");
    if successor.is_some() {
        steps[1] += &format!(" If another than {} has come to lead, the two swap places.", last.address);
        steps.insert(0, format!(
            "Restart {} with its files as they are, so that another member leads: none follows a leader that has no \
             vote in its own file. Before that, run: {ask}. Or use `{roll} --only {}`.",
            leader.address,
            quoted(&leader.address.to_string())
        ));
    }
    steps.last_mut().into_iter().for_each(|restarts| *restarts += &by_roll);
    let leaving = change.map(|change| change.member).filter(|it| it.is_up() && !is_wanted(it));
    steps.extend(leaving.map(|member| format!("Stop {}.", member.address)));
    steps.extend((changes.len() > 1).then(|| "Run this again for the next change. Never make two at once.".to_owned()));
    steps
}

/// The members whose restart leaves no quorum, by the rule of `--can-stop`, when they take `result` in this order.
fn outages<'a>(
    assessment: &Verdict,
    leader: &Member,
    order: &[&'a Member],
    id_of: impl Fn(&Member) -> Option<ServerId>,
    result: &Membership,
) -> Vec<&'a Member> {
    let trusted = assessment.members.iter().filter(|member| assessment.trusts(member));
    let mut held: BTreeMap<_, _> = trusted.filter_map(|member| member.id.zip(member.config.as_ref())).collect();
    let mut leader = leader.id;
    let mut outages = Vec::new();
    for (&member, id) in order.iter().filter_map(|member| Some((member, id_of(member)?))) {
        leader.take_if(|leader| *leader == id);
        if held.remove(&id).is_some() && !Survivors::from_iter(held.clone()).hold_quorum(leader) {
            outages.push(member);
        }
        held.insert(id, result);
    }
    outages
}

struct Change<'a> {
    member: &'a Member,
    edit: String,
    gives_vote: bool,
    /// A made-up one for a member that has yet to tell its own.
    id: ServerId,
    seat: Option<Seat>,
}

impl Change<'_> {
    /// As far as who votes. A new line is that of the member's own file, if it shows one.
    fn result(&self, config: &Membership) -> Membership {
        let (mut result, id) = (config.clone(), self.id);
        let line = result.servers.remove(&id).or_else(|| self.member.config.as_ref()?.servers.get(&id).cloned());
        let line = line.unwrap_or(Server { id, seat: Seat::Voter, peers: Vec::new(), client: None });
        result.servers.extend(self.seat.map(|seat| (id, line.with_seat(seat))));
        result
    }
}

fn change<'a>(member: &'a Member, config: &Membership, members: &MemberList) -> Option<Change<'a>> {
    let seat = match members.entry(&member.address).map(|entry| entry.intent) {
        Some(Intent::Voter) => Some(Seat::Voter),
        Some(Intent::Observer) => Some(Seat::Observer),
        // One that is merely not listed may have been forgotten.
        None if member.is_up() => return None,
        _ => None,
    };
    let edit = match (member.id.and_then(|id| config.servers.get(&id)), seat) {
        (Some(line), Some(seat)) if line.seat != seat => {
            format!("change the line of server {} to {}, and its own peerType to match.", line.id, line.with_seat(seat))
        }
        (Some(line), None) => format!("delete the line of server {}.", line.id),
        (None, Some(seat)) if member.is_counted() => {
            format!("add {}, with the id in that host's myid.", line_for(member, config, seat))
        }
        _ => return None,
    };
    Some(Change { member, edit, gives_vote: seat == Some(Seat::Voter), id: member.id.unwrap_or(ServerId(-1)), seat })
}

/// A line in the shape of the others. What neither the member nor all of those lines tell is left in capitals.
fn line_for(member: &Member, config: &Membership, seat: Seat) -> String {
    let (lines, host) = (|| config.servers.values(), &member.address.host);
    let conf = member.conf();
    let ports = conf.and_then(|conf| conf.peer_ports).or(common_peer_ports(config));
    let ports =
        ports.map_or("QUORUM_PORT:ELECTION_PORT".to_owned(), |(quorum, election)| format!("{quorum}:{election}"));
    let further = format!("|OTHER_HOST:{ports}").repeat(lines().map(|line| line.peers.len() - 1).max().unwrap_or(0));
    let client = lines().find_map(|line| line.client.as_ref().zip(client_host(line))).map(|(theirs, kind)| {
        let usual = common_client_port(config);
        let port =
            conf.and_then(|conf| conf.client_port).or(usual).map_or("CLIENT_PORT".to_owned(), |it| it.to_string());
        match kind {
            ClientHost::Any | ClientHost::Local => format!(";{}:{port}", theirs.host),
            ClientHost::AsForPeers => format!(";{host}:{port}"),
            ClientHost::Other => format!(";CLIENT_HOST:{port}"),
        }
    });
    let id = member.id.map_or("ID".to_owned(), |id| id.to_string());
    let role = if seat == Seat::Voter { "participant" } else { "observer" };
    format!("server.{id}={host}:{ports}{further}:{role}{}", client.unwrap_or_default())
}
