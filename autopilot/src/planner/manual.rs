//! What a person does in our place where reconfig is off: change every member's file, and restart them in turn.

use itertools::Itertools;
use zk_exporter::assess::{Assessment, Member, Standing};
use zk_exporter::membership::{Membership, Seat};

use crate::layers::model::{Intent, MemberList};
use crate::layers::safety::{ClientHost, client_host};
use crate::layers::track::{sole_leader, znode_surplus};

/// The steps for one change, since only then do the quorums of the old and the new files overlap. None are given
/// where it is not plain which config, or whose data, is right.
pub fn manual_steps(assessment: &Assessment, members: &MemberList, min_voters: usize) -> Vec<String> {
    let Some((leader, config)) = sole_leader(assessment).ok().and_then(|it| Some((it, it.config.as_ref()?))) else {
        return Vec::new();
    };
    if !config.version.is_static() || config.voters_only || config.weights.is_some() {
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
    let (edit, first) = match changes.iter().min_by_key(|change| !change.gives_vote) {
        Some(change) => (change.edit.clone(), Some(change.member)),
        None if outliers.is_empty() => return Vec::new(),
        None => (format!("make the server lines those of the leader: {}", config.servers.values().join(" ")), None),
    };
    let is_wanted = |member: &Member| members.entry(&member.address).is_some_and(|entry| entry.intent.is_wanted());
    let restarted = assessment.members.iter().filter(|member| match first {
        Some(changed) if changed.address == member.address => is_wanted(member),
        Some(_) => member.standing == Standing::InQuorum,
        None => differs(member),
    });
    let order = restarted
        .sorted_by_key(|it| (it.address == leader.address, first.is_none_or(|first| first.address != it.address)));
    let members = members.entries().iter().map(|entry| &entry.address).join(",");
    let mut steps = vec![
        format!("In the config file of every member, {edit}"),
        format!(
            "Restart these, one at a time and in this order: {}. Before each, run: zk-exporter check --members '{members}' \
             --can-stop MEMBER --wait 5m",
            order.map(|member| &member.address).join(", ")
        ),
    ];
    steps.extend(first.filter(|it| it.is_up() && !is_wanted(it)).map(|member| format!("Stop {}.", member.address)));
    steps.extend((changes.len() > 1).then(|| "Run this again for the next change. Never make two at once.".to_owned()));
    steps
}

struct Change<'a> {
    member: &'a Member,
    edit: String,
    gives_vote: bool,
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
    Some(Change { member, edit, gives_vote: seat == Some(Seat::Voter) })
}

/// A line in the shape of the others. What neither the member nor all of those lines tell is left in capitals.
fn line_for(member: &Member, config: &Membership, seat: Seat) -> String {
    let (lines, host) = (|| config.servers.values(), &member.address.host);
    let conf = member.probe.as_ref().and_then(|probe| probe.conf.as_ref().ok());
    let usual =
        lines().flat_map(|line| &line.peers).map(|peer| (peer.quorum_port, peer.election_port)).all_equal_value();
    let ports = conf.and_then(|conf| conf.peer_ports).or(usual.ok());
    let ports =
        ports.map_or("QUORUM_PORT:ELECTION_PORT".to_owned(), |(quorum, election)| format!("{quorum}:{election}"));
    let further = format!("|OTHER_HOST:{ports}").repeat(lines().map(|line| line.peers.len() - 1).max().unwrap_or(0));
    let client = lines().find_map(|line| line.client.as_ref().zip(client_host(line))).map(|(theirs, kind)| {
        let usual = lines().filter_map(|line| Some(line.client.as_ref()?.port)).all_equal_value().ok();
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
