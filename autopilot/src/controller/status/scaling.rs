//! What the status says about changing the number of pods.

use std::collections::BTreeSet;

use itertools::Itertools;
use zk_exporter::assess::{Assessment, Quorum};
use zk_exporter::membership::{Seat, majority};

use super::Subject;
use crate::controller::layout;
use crate::controller::workload::pravega;
use crate::orders::{Deployment, Entry, Intent, PodState, Roster};
use crate::report::Report;
use crate::resource::{FindingStatus, ScaleTarget, UnfitVolume};

fn replicas(roster: &Roster) -> impl Iterator<Item = &Entry> {
    roster.entries().iter().filter(|entry| entry.pod == Some(PodState::Replica))
}

/// A StatefulSet keeps its lowest ordinals, so this is the shortest run of them that is a quorum.
pub fn min_quorum_replicas(report: &Report, roster: &Roster) -> usize {
    let assessment = &report.assessment;
    let replicas: Vec<_> = replicas(roster).collect();
    let is_enough = |&kept: &usize| {
        let members = replicas[..kept].iter().filter_map(|entry| assessment.member_at(&entry.address));
        let following = members.filter(|member| member.is_following());
        match &assessment.config {
            _ if assessment.quorum != Quorum::Held || report.notes.may_be_impostor => false,
            Some(config) => config.is_quorum(&following.filter_map(|member| member.id).collect()),
            None => following.count() >= majority(assessment.voters),
        }
    };
    (1..replicas.len()).find(is_enough).unwrap_or(replicas.len())
}

pub fn scale_target(deployment: &Deployment) -> ScaleTarget {
    let kind = if deployment.pravega.is_some() { pravega::KIND } else { "StatefulSet" };
    ScaleTarget { kind: kind.to_owned(), name: deployment.name.clone() }
}

/// `None` while neither a quorum nor memory tells. Empty if some voter is no pod of ours.
pub fn voter_pods(assessment: &Assessment, roster: &Roster) -> Option<Vec<String>> {
    let voters = assessment.members.iter().filter(|member| member.seat == Some(Seat::Voter));
    let pods: Option<Vec<_>> = voters.map(|member| roster.entry(&member.address)?.pod_name()).collect();
    (assessment.quorum == Quorum::Held || assessment.config.is_some())
        .then(|| pods.unwrap_or_default().into_iter().sorted().collect())
}

pub fn spent_retirements(report: &Report, subject: &Subject<'_>) -> Vec<String> {
    let is_scaled_away = |entry: &String| match &report.brief.orders {
        _ if report.brief.generation != subject.generation => false,
        Ok(orders) => orders.roster.deployment().is_some_and(|deployment| {
            let pod = entry.parse().map_or_else(|_| entry.clone(), |ordinal| deployment.pod_name(ordinal));
            replicas(&orders.roster).all(|replica| replica.pod_name().as_ref() != Some(&pod))
        }),
        Err(wait) => layout::is_scaled_to_zero(wait),
    };
    let is_spent = |entry: &&String| subject.stored.spent_retirements.contains(entry) || is_scaled_away(entry);
    subject.retire.iter().filter(is_spent).cloned().collect()
}

/// Without a quorum there are none, since the volumes beyond the replicas may be what brings it back.
pub fn unfit_volumes(assessment: &Assessment, roster: &Roster) -> Vec<UnfitVolume> {
    let (Some(deployment), Some(pravega), Quorum::Held) = (roster.deployment(), roster.pravega(), assessment.quorum)
    else {
        return Vec::new();
    };
    let retired: BTreeSet<_> =
        roster.entries().iter().filter(|it| it.intent == Intent::Retired).filter_map(Entry::ordinal).collect();
    let voters = voter_pods(assessment, roster).unwrap_or_default();
    let is_unfit = |ordinal: u32| match ordinal >= pravega.replicas {
        true => !voters.is_empty() && !voters.contains(&deployment.pod_name(ordinal)),
        false => retired.contains(&ordinal) && pravega.retains_volumes,
    };
    let unfit = deployment.claims.iter().filter(|(ordinal, _)| is_unfit(**ordinal));
    let claims = unfit.flat_map(|(&ordinal, claims)| claims.iter().map(move |claim| (ordinal, &claim.name)));
    let volume = |(ordinal, claim): (u32, &String)| {
        let (pod, namespace) = (deployment.pod_name(ordinal), &deployment.namespace);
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
pub fn forgotten_retirements(spent: &[String]) -> Option<FindingStatus> {
    (!spent.is_empty()).then(|| FindingStatus {
        kind: "spent_retirement".to_owned(),
        message: format!("spec.retire still names pods that have been scaled away: {}.", spent.join(", ")),
        advice: "Take them out of it. If this resource is deleted and made again, they are drained again.".to_owned(),
    })
}

pub fn findings(report: &Report, unfit: &[UnfitVolume]) -> Vec<FindingStatus> {
    let roster = report.brief.orders.as_ref().ok().map(|orders| &orders.roster);
    let Some((deployment, pravega)) = roster.and_then(|it| it.deployment().zip(it.pravega())) else {
        return Vec::new();
    };
    let stale = report.notes.stale_size.map(|size| FindingStatus {
        kind: "stale_cluster_size".to_owned(),
        message: format!(
            "CLUSTER_SIZE in {} is {size}, and there are {} replicas. A pod that stops leaves the config if its id is \
             above that number, and stays in it otherwise.",
            deployment.size_path(),
            pravega.replicas
        ),
        advice: format!("Before any pod is stopped, run: {}", set_size(deployment, pravega.replicas)),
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
pub fn set_size(deployment: &Deployment, size: u32) -> String {
    let (namespace, pod, path) = (&deployment.namespace, deployment.pod_name(0), deployment.size_path());
    format!("kubectl exec -n {namespace} {pod} -- zkCli.sh set {path} CLUSTER_SIZE={size}")
}
