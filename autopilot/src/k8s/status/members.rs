//! The members as the status shows them.

use std::net::IpAddr;

use itertools::Itertools;
use zk_exporter::assess::{Member, Standing};
use zk_exporter::probe::Word;

use super::subject::Subject;
use crate::layers::crd::MemberStatus;
use crate::layers::model::{Exit, MemberList, Pod};

pub fn is_unhealthy(member: &Member) -> bool {
    matches!(member.standing, Standing::Down | Standing::NotServing)
}

pub(super) fn member_status(
    member: &Member,
    votes: Option<bool>,
    members: Option<&MemberList>,
    subject: &Subject<'_>,
) -> MemberStatus {
    let set = members.and_then(MemberList::stateful_set);
    let entry = members.and_then(|members| members.entry(&member.address));
    let pod = set.and_then(|set| set.pods.get(&member.address));
    let cause = match (pod, entry.and_then(|entry| entry.pod)) {
        _ if !is_unhealthy(member) => None,
        (Some(pod), _) => Some(pod_cause(pod, subject.names.get(&member.address).map(Vec::as_slice))),
        (None, Some(_)) => Some("It has no pod.".to_owned()),
        (None, None) if member.is_up() => None,
        (None, None) => member.errors.get(&Word::Srvr).map(|it| format!("It does not answer: {it}.")),
    };
    MemberStatus {
        address: member.address.to_string(),
        id: member.id.map(|id| id.0),
        state: member.standing.to_string(),
        role: member.role.map(|role| role.to_string()),
        voting: votes == Some(true),
        vote_unknown: votes.is_none(),
        wanted: entry.is_some_and(|entry| entry.intent.is_wanted()),
        config_version: member.config.as_ref().map(|config| config.version.to_string()),
        config: member.config.as_ref().map(|config| config.summary()),
        version: member.version.clone(),
        node: pod.and_then(|pod| pod.node.clone()),
        cause,
    }
}

/// `resolved` is what the pod's name resolves to, where that has been looked up.
fn pod_cause(pod: &Pod, resolved: Option<&[IpAddr]>) -> String {
    let state = if pod.terminating {
        "stopping"
    } else if pod.ready {
        "ready"
    } else {
        "not ready"
    };
    let place = pod.node.as_ref().map_or("no node".to_owned(), |node| format!("node {node}"));
    let waiting = pod.waiting.as_ref().map(|why| format!("It waits: {}.", why.trim_end_matches('.')));
    let exit = pod.last_exit.as_ref().map(|Exit { code, reason, unlisted }| {
        let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let words = if *unlisted { ", saying that its id is not in the peer list" } else { "" };
        format!("It last exited with code {code}{reason}{words}.")
    });
    let name = pod.ip.zip(resolved).map(|(ip, resolved)| match resolved {
        [] if pod.ready => "Its name does not resolve.".to_owned(),
        [] => "Its name does not resolve, which an unready pod's does only with publishNotReadyAddresses.".to_owned(),
        _ if resolved.contains(&ip) => "Its name resolves to its address.".to_owned(),
        _ => format!("Its name resolves to {}, and its address is {ip}.", resolved.iter().sorted().dedup().join(", ")),
    });
    [format!("Its pod is {state}, on {place}.")].into_iter().chain(waiting).chain(exit).chain(name).join(" ")
}
