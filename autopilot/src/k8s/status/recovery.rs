//! The way out of a lost quorum, a lost history or a split. Every name in a command has passed the API server's
//! validation, so none needs quoting.

use std::collections::BTreeSet;

use itertools::Itertools;
use zk_exporter::assess::Quorum;
use zk_exporter::membership::majority;

use super::scaling::set_size;
use super::subject::Subject;
use crate::layers::crd::Recovery;
use crate::layers::k8s::workload::solr;
use crate::layers::model::StatefulSetState;
use crate::layers::planner::DeadEnd;
use crate::layers::report::Report;

const HARMLESS: &str = "It only inspects and proposes until you approve.";

/// Once given, it stands until there is a quorum, since its commands change what it was concluded from.
pub(super) fn recovery(report: &Report, subject: &Subject<'_>, voter_pods: &[String]) -> Option<Recovery> {
    let (quorum, given) = (report.assessment.quorum, subject.stored.recovery.as_ref());
    let Ok(desired) = &report.spec.desired else { return given.cloned() };
    let Some(set) = desired.members.stateful_set() else {
        let how = "Run `zk-autopilot recover --members A,B,C --via CMD` where the members' hosts can be reached.";
        let message = format!("{} {how} {HARMLESS}", report.notes.dead_end?);
        return Some(Recovery { message, commands: Vec::new() });
    };
    let dead_end = report.notes.dead_end.map(|cause| by_recover(&cause.to_string(), set, subject));
    match report.notes.dead_end {
        _ if desired.is_recovering() => Some(by_recover("A recovery has begun, and is not finished.", set, subject)),
        Some(DeadEnd::HistoryLost | DeadEnd::SplitBrain) => dead_end,
        _ if quorum == Quorum::Held => dead_end,
        _ => after_scale_down(quorum, set, subject, voter_pods).or(dead_end).or_else(|| given.cloned()),
    }
}

fn recover_command(set: &StatefulSetState, subject: &Subject<'_>) -> String {
    format!("zk-autopilot recover {} -n {}", subject.name, set.namespace)
}

fn by_recover(cause: &str, set: &StatefulSetState, subject: &Subject<'_>) -> Recovery {
    let command = recover_command(set, subject);
    Recovery { message: format!("{cause} Run `{command}`. {HARMLESS}"), commands: vec![command] }
}

fn after_scale_down(
    quorum: Quorum,
    set: &StatefulSetState,
    subject: &Subject<'_>,
    voter_pods: &[String],
) -> Option<Recovery> {
    let (given, recover) = (subject.stored.recovery.as_ref(), recover_command(set, subject));
    let otherwise = format!(" If that does not help, run `{recover}`.");
    let ordinal = |pod: &String| pod.strip_prefix(&set.name)?.strip_prefix('-')?.parse().ok();
    let known: BTreeSet<u32> = voter_pods.iter().filter_map(ordinal).collect();
    let voters = match known.is_empty() {
        true => set.claims.keys().copied().chain(set.ordinals.clone()).collect(),
        false => known.clone(),
    };
    let (kept, lost): (Vec<u32>, Vec<u32>) = voters.iter().partition(|ordinal| set.ordinals.contains(ordinal));
    if kept.len() >= majority(voters.len()) {
        let given = given.filter(|given| given.commands.iter().any(|it| *it != recover))?;
        let stall = || Recovery {
            message: format!("The quorum was lost to a scale-down.{STALL}{otherwise}"),
            commands: vec![unorder(set)],
        };
        return Some(if stalls(set, &voters) { stall() } else { given.clone() });
    }
    if quorum == Quorum::Unknown && given.is_none() {
        return None;
    }

    let names = lost.iter().map(|&ordinal| set.pod_name(ordinal)).join(", ");
    let cause = match known.is_empty() {
        false => format!("The quorum was lost to a scale-down: {names} still had votes."),
        true => format!("The quorum seems to have been lost to a scale-down: the volumes of {names} are still there."),
    };
    let Some(replicas) = safe_replicas(set, &voters) else {
        let cause = format!(
            "{cause} Do not scale up: that would not reach a quorum before it came to a voter whose volume is gone, \
             and members on empty volumes could outvote the one with the latest writes."
        );
        return Some(by_recover(&cause, set, subject));
    };
    let stall = if stalls(set, &voters) { STALL } else { "" };
    Some(Recovery {
        message: format!(
            "{cause} Bring them back on their own volumes with these commands, then scale down with `zk-autopilot \
             scale`.{stall}{otherwise}"
        ),
        commands: commands(set, subject.name, replicas, !stall.is_empty()),
    })
}

/// The replicas that bring back as many of `voters` as can be without starting one on an empty volume, if those are
/// a quorum.
fn safe_replicas(set: &StatefulSetState, voters: &BTreeSet<u32>) -> Option<u32> {
    let has_data = |ordinal: &&u32| {
        set.ordinals.contains(ordinal) || set.claims_of(**ordinal).iter().any(|claim| !claim.terminating)
    };
    let start = set.ordinals.start;
    let returning: Vec<_> = voters.range(start..).take_while(has_data).collect();
    let last = **returning.last()?;
    (returning.len() >= majority(voters.len())).then_some(last - start + 1)
}

const STALL: &str = " Under OrderedReady no pod is made while a lower one is unready, so the StatefulSet is made again as \
                     Parallel. Its pods and claims stay.";

/// Whether a voter's pod would wait for a lower one that cannot be ready without it.
fn stalls(set: &StatefulSetState, voters: &BTreeSet<u32>) -> bool {
    let pods = || set.pods.values();
    let missing = voters.iter().rfind(|&&ordinal| pods().all(|pod| pod.ordinal != ordinal));
    set.ordered
        && set.pravega.is_none()
        && missing.is_some_and(|&missing| pods().any(|pod| pod.ordinal < missing && !pod.ready))
}

fn unorder(StatefulSetState { namespace, name, .. }: &StatefulSetState) -> String {
    let patch = r#"'{"spec":{"podManagementPolicy":"Parallel"}}'"#;
    format!(
        "kubectl patch -n {namespace} statefulset {name} --type merge -p {patch} --dry-run=client -o json \
         | kubectl replace -n {namespace} --force --cascade=orphan -f -"
    )
}

/// pravega's operator does not resize without a quorum, nor write `CLUSTER_SIZE` for a resize that it did not make.
fn commands(set: &StatefulSetState, resource: &str, replicas: u32, stalls: bool) -> Vec<String> {
    let StatefulSetState { namespace, name, .. } = set;
    let scale = format!("kubectl scale -n {namespace} statefulset {name} --replicas={replicas}");
    if set.pravega.is_none() {
        return std::iter::once(scale).chain(stalls.then(|| unorder(set))).collect();
    }
    let (owner, patch) = match &set.solr_cloud {
        Some(cloud) => (format!("solrcloud {cloud}"), solr::resize(replicas)),
        None => (format!("zookeepercluster {name}"), serde_json::json!({"spec": {"replicas": replicas}})),
    };
    vec![
        format!("kubectl patch -n {namespace} {owner} --type merge -p '{patch}'"),
        scale,
        format!("kubectl wait -n {namespace} zookeeperensemble {resource} --for=condition=Quorum --timeout=10m"),
        set_size(set, replicas),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::model::Claim;

    #[test]
    fn under_solrs_operator_the_replicas_are_raised_in_the_solr_cloud() {
        let (namespace, name, pravega) = ("prod".into(), "zk".into(), Some(Default::default()));
        let mut set = StatefulSetState { namespace, name, pravega, ..StatefulSetState::default() };
        let first = |set: &StatefulSetState| commands(set, "orders", 3, false).remove(0);
        assert_eq!(
            first(&set),
            r#"kubectl patch -n prod zookeepercluster zk --type merge -p '{"spec":{"replicas":3}}'"#
        );
        set.solr_cloud = Some("books".into());
        let patch = r#"{"spec":{"zookeeperRef":{"provided":{"replicas":3}}}}"#;
        assert_eq!(first(&set), format!("kubectl patch -n prod solrcloud books --type merge -p '{patch}'"));
    }

    #[test]
    fn no_voter_is_started_on_an_empty_volume() {
        for (volumes, replicas) in
            [(&[1, 2, 3, 4][..], Some(5)), (&[1, 2], Some(3)), (&[1, 2, 4], Some(3)), (&[2, 3, 4], None), (&[1], None)]
        {
            let claims = volumes.iter().map(|&ordinal| (ordinal, vec![Claim::default()])).collect();
            let set = StatefulSetState { ordinals: 0..1, claims, ..StatefulSetState::default() };
            assert_eq!(safe_replicas(&set, &(0..5).collect()), replicas, "{volumes:?}");
        }
    }
}
