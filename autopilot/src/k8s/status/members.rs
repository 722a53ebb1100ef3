//! The members as the status shows them.

use std::net::IpAddr;

use itertools::Itertools;
use zk_exporter::assess::{Member, Standing, Verdict};
use zk_exporter::probe::Word;

use super::subject::Subject;
use crate::layers::crd::{FindingStatus, MemberStatus};
use crate::layers::model::{Exit, MemberList, Pod, StatefulSetState};

pub fn is_unhealthy(member: &Member) -> bool {
    matches!(member.standing, Standing::Down | Standing::NotServing)
}

pub(super) fn member_status(
    member: &Member,
    assessment: &Verdict,
    members: Option<&MemberList>,
    subject: &Subject<'_>,
) -> MemberStatus {
    let (set, votes) = (members.and_then(MemberList::stateful_set), assessment.votes(member));
    let entry = members.and_then(|members| members.entry(&member.address));
    let pod = set.and_then(|set| set.pods.get(&member.address));
    let cause = match (pod, entry.and_then(|entry| entry.pod)) {
        _ if !is_unhealthy(member) => None,
        (Some(pod), _) => {
            let damage = set.and_then(|set| set.damaged.get(&member.address));
            Some(pod_cause(pod, damage, subject.names.get(&member.address).map(Vec::as_slice)))
        }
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
        distrusted: member.is_following() && !assessment.trusts(member),
        wanted: entry.is_some_and(|entry| entry.intent.is_wanted()),
        config_version: member.config.as_ref().map(|config| config.version.to_string()),
        config: member.config.as_ref().map(|config| config.summary()),
        version: member.version.clone(),
        node: pod.and_then(|pod| pod.node.clone()),
        cause,
    }
}

/// Its server may still be running where we cannot see it, so only a person may end such a pod.
pub(super) fn stuck_pods(set: &StatefulSetState) -> impl Iterator<Item = FindingStatus> {
    set.stuck.iter().filter_map(|address| set.pods.get(address)).map(|Pod { name, node, .. }| {
        let node = node.as_deref().unwrap_or("NODE");
        FindingStatus {
            kind: "pod_stuck".to_owned(),
            message: format!(
                "Pod {name} is terminating long after its grace period, and is not replaced until it goes."
            ),
            advice: format!(
                "See `kubectl get node {node}`. If the node is lost, bring it back; or make sure that it is powered \
                 off, and run `kubectl taint node {node} node.kubernetes.io/out-of-service=nodeshutdown:NoExecute`. If \
                 it is ready, look at the pod's finalizers. Do not force the deletion while the node may be running: \
                 two servers would have one id."
            ),
        }
    })
}

/// `resolved` is what the pod's name resolves to, where that has been looked up.
fn pod_cause(pod: &Pod, damage: Option<&String>, resolved: Option<&[IpAddr]>) -> String {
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
        let damage = damage.map(|damage| format!(", on {damage}")).unwrap_or_default();
        format!("It last exited with code {code}{reason}{words}{damage}.")
    });
    let name = pod.ip.zip(resolved).map(|(ip, resolved)| match resolved {
        [] if pod.ready => "Its name does not resolve.".to_owned(),
        [] => "Its name does not resolve, which an unready pod's does only with publishNotReadyAddresses.".to_owned(),
        _ if resolved.contains(&ip) => "Its name resolves to its address.".to_owned(),
        _ => format!("Its name resolves to {}, and its address is {ip}.", resolved.iter().sorted().dedup().join(", ")),
    });
    [format!("Its pod is {state}, on {place}.")].into_iter().chain(waiting).chain(exit).chain(name).join(" ")
}

#[cfg(test)]
mod tests {
    use zk_exporter::discover::Address;

    use super::*;

    #[test]
    fn only_a_stuck_pod_has_a_finding_and_it_names_the_node() {
        let address = |name: &str| Address::new(name.parse().unwrap(), 2181).unwrap();
        let pod =
            |name: &str| (address(name), Pod { name: name.into(), node: Some("worker".into()), ..Pod::default() });
        let (pods, stuck) = ([pod("zk-0"), pod("zk-1")].into_iter().collect(), [address("zk-1")].into());
        let findings = stuck_pods(&StatefulSetState { pods, stuck, ..StatefulSetState::default() }).collect_vec();
        let [FindingStatus { message, advice, .. }] = findings.as_slice() else { panic!("{findings:?}") };
        assert!(message.starts_with("Pod zk-1 ") && advice.contains("kubectl taint node worker "), "{findings:?}");
    }
}
