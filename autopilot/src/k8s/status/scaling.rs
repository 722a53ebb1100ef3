//! What the status says about changing the number of pods.

use std::collections::BTreeSet;

use itertools::Itertools;
use zk_exporter::assess::{Quorum, Verdict};
use zk_exporter::membership::{Seat, majority};

use super::subject::Subject;
use crate::layers::crd::{FindingStatus, ScaleTarget, UnfitVolume};
use crate::layers::k8s::workload::pravega;
use crate::layers::model::{DeclaredMember, Intent, MemberList, Pod, PodState, StatefulSetState, Storage};
use crate::layers::report::Report;

fn replicas(members: &MemberList) -> impl Iterator<Item = &DeclaredMember> {
    members.entries().iter().filter(|entry| entry.pod == Some(PodState::Replica))
}

/// A StatefulSet keeps its lowest ordinals, so this is the shortest run of them that is a quorum.
pub(super) fn min_quorum_replicas(report: &Report, members: &MemberList) -> usize {
    let assessment = &report.assessment;
    let replicas: Vec<_> = replicas(members).collect();
    let is_enough = |&kept: &usize| {
        let members = replicas[..kept].iter().filter_map(|entry| assessment.member_at(&entry.address));
        let following = members.filter(|it| {
            report.assessment.trusts(it) && !it.id.is_some_and(|id| report.notes.distrusted.contains(&id))
        });
        match &assessment.config {
            _ if assessment.quorum != Quorum::Held || report.notes.may_be_impostor => false,
            Some(config) => config.is_quorum(&following.filter_map(|member| member.id).collect()),
            None => following.count() >= majority(assessment.voters),
        }
    };
    (1..replicas.len()).find(is_enough).unwrap_or(replicas.len())
}

/// Only a member that serves says where its data is, so without a quorum what was `stored` stands.
pub(super) fn loses_data_at_zero(assessment: &Verdict, set: &StatefulSetState, stored: bool) -> bool {
    let storage = |(address, pod): (_, &Pod)| Some(pod.storage(&assessment.member_at(address)?.conf()?.data_dirs));
    let least = set.pods.iter().filter_map(storage).min();
    set.loses_data_at_zero || least.map_or(stored && assessment.quorum != Quorum::Held, |it| it == Storage::Ephemeral)
}

pub(super) fn scale_target(set: &StatefulSetState) -> ScaleTarget {
    let kind = if set.pravega.is_some() { pravega::KIND } else { "StatefulSet" };
    ScaleTarget { kind: kind.to_owned(), name: set.name.clone() }
}

/// `None` while neither a quorum nor memory tells. Empty if some voter is no pod of ours.
pub(super) fn voter_pods(assessment: &Verdict, members: &MemberList) -> Option<Vec<String>> {
    let voters = assessment.members.iter().filter(|member| member.seat == Some(Seat::Voter));
    let pods: Option<Vec<_>> = voters.map(|member| members.entry(&member.address)?.pod_name()).collect();
    (assessment.quorum == Quorum::Held || assessment.config.is_some())
        .then(|| pods.unwrap_or_default().into_iter().sorted().collect())
}

pub(super) fn spent_retirements(report: &Report, subject: &Subject<'_>) -> Vec<String> {
    let is_scaled_away = |entry: &String| match &report.spec.desired {
        _ if report.spec.generation != subject.generation => false,
        Ok(desired) => desired.members.stateful_set().is_some_and(|set| {
            let pod = entry.parse().map_or_else(|_| entry.clone(), |ordinal| set.pod_name(ordinal));
            replicas(&desired.members).all(|replica| replica.pod_name().as_ref() != Some(&pod))
        }),
        Err(_) => report.spec.is_scaled_to_zero,
    };
    let is_spent = |entry: &&String| subject.stored.spent_retirements.contains(entry) || is_scaled_away(entry);
    subject.retire.iter().filter(is_spent).cloned().collect()
}

/// Without a quorum there are none, since the volumes beyond the replicas may be what brings it back.
pub(super) fn unfit_volumes(assessment: &Verdict, members: &MemberList) -> Vec<UnfitVolume> {
    let (Some(set), Some(pravega), Quorum::Held) = (members.stateful_set(), members.pravega(), assessment.quorum)
    else {
        return Vec::new();
    };
    let retired: BTreeSet<_> = members
        .entries()
        .iter()
        .filter(|it| it.intent == Intent::Retired)
        .filter_map(DeclaredMember::ordinal)
        .collect();
    let voters = voter_pods(assessment, members).unwrap_or_default();
    let is_unfit = |ordinal: u32| match ordinal >= pravega.replicas {
        true => !voters.is_empty() && !voters.contains(&set.pod_name(ordinal)),
        false => retired.contains(&ordinal) && pravega.retains_volumes,
    };
    let unfit = set.claims.iter().filter(|(ordinal, _)| is_unfit(**ordinal));
    let claims = unfit.flat_map(|(&ordinal, claims)| claims.iter().map(move |claim| (ordinal, &claim.name)));
    let volume = |(ordinal, claim): (u32, &String)| {
        let (pod, namespace) = (set.pod_name(ordinal), &set.namespace);
        let cure = match pravega.retains_volumes {
            true => {
                format!("Once {pod} is gone, and before scaling up, run: kubectl delete -n {namespace} pvc {claim}")
            }
            false => "Let the operator delete it before scaling up.".to_owned(),
        };
        let message = format!("A member that has left the config may not start again on claim {claim}. {cure}");
        UnfitVolume { ordinal: ordinal.into(), claim: claim.clone(), message }
    };
    claims.map(volume).collect()
}

/// Only the status knows that a retirement is spent, and a resource that is made again has none.
pub(super) fn forgotten_retirements(spent: &[String]) -> Option<FindingStatus> {
    (!spent.is_empty()).then(|| FindingStatus {
        kind: "spent_retirement".to_owned(),
        message: format!("spec.retire still names pods that have been scaled away: {}.", spent.join(", ")),
        advice: "Take them out of it. If this resource is deleted and made again, they are drained again.".to_owned(),
    })
}

pub(super) fn findings(report: &Report, unfit: &[UnfitVolume]) -> Vec<FindingStatus> {
    let members = report.spec.desired.as_ref().ok().map(|desired| &desired.members);
    let Some((set, pravega)) = members.and_then(|it| it.stateful_set().zip(it.pravega())) else {
        return Vec::new();
    };
    let stale = report.notes.stale_size.map(|size| FindingStatus {
        kind: "stale_cluster_size".to_owned(),
        message: format!(
            "CLUSTER_SIZE in {} is {size}, and there are {} replicas. A pod that stops leaves the config if its id is \
             above that number, and stays in it otherwise.",
            set.size_path(),
            pravega.replicas
        ),
        advice: format!("Before any pod is stopped, run: {}", set_size(set, pravega.replicas)),
    });
    let retained = (pravega.retains_volumes && !unfit.is_empty()).then(|| FindingStatus {
        kind: "unfit_volume".to_owned(),
        message: format!(
            "A scale-up may not start on these retained claims: {}.",
            unfit.iter().map(|it| &it.claim).join(", ")
        ),
        advice: "Delete each once its pod is gone, or set persistence.reclaimPolicy to Delete.".to_owned(),
    });
    stale.into_iter().chain(retained).collect()
}

/// We never write the operator's znode ourselves.
pub(super) fn set_size(set: &StatefulSetState, size: u32) -> String {
    let (namespace, pod, path) = (&set.namespace, set.pod_name(0), set.size_path());
    format!("kubectl exec -n {namespace} {pod} -- zkCli.sh set {path} CLUSTER_SIZE={size}")
}
