//! Gives a member new volumes, once a person has approved that.

use itertools::Itertools;
use zk_exporter::assess::FindingKind;

use super::repair::{Drafts, Needs, Repair, Settle};
use super::restart::RESTART_SETTING;
use crate::layers::journal::RebuildRecord;
use crate::layers::model::{Action, Claim, Draft, Grant, Proposal, SetAside, StepKind, Storage, Wait};
use crate::layers::safety::{
    Consent, Diagnosis, EPHEMERAL_VOLUME, MemberPod, Pacing, Terms, View, half_done, in_need_of_new_data, member_pods,
    proposal_for,
};

const REBUILD: StepKind =
    StepKind { name: "rebuild", meaning: "Sets a member's volumes aside, and evicts it so that it gets new ones." };

pub static REPAIR: Repair = Repair {
    steps: &[REBUILD],
    needs: Needs::DynamicConfig(drafts),
    terms: Terms { beside: &[FindingKind::SplitBrain], consent: Consent::Approval(propose), pacing: Pacing::AtOnce },
    grants: &[
        Grant::EVICT_PODS,
        Grant::namespaced("volumes", "persistentvolumeclaims", &["delete"]),
        Grant { name: "volumes", resource: "persistentvolumes", verbs: &["get", "patch"], is_namespaced: false },
    ],
    settle: Settle::ByPod,
};

/// One at a time, since each rebuild changes the facts of the next.
fn first<'a>(view: &View<'a>) -> Option<(MemberPod<'a>, Diagnosis)> {
    in_need_of_new_data(view, may_restart(view)).into_iter().find(|(target, _)| target.has_replaceable_claims(view))
}

fn may_restart(view: &View<'_>) -> bool {
    view.consents.settings.contains(RESTART_SETTING)
}

fn propose(view: &View<'_>) -> Option<Proposal> {
    first(view).map(|(target, diagnosis)| proposal_for(view, &target, &diagnosis))
}

fn drafts(view: &View<'_>) -> Drafts {
    let proposed = || {
        let (target, Diagnosis { symptom, .. }) = first(view)?;
        let (name, id) = (&target.pod.name, view.consents.approved.clone().unwrap_or_default());
        let description = format!("Rebuild {name} on new volumes, as approved in {id}. Pod {name} {symptom}.");
        Some(draft(view, &target, description, id, target.claims().to_vec()))
    };
    let beyond_us = in_need_of_new_data(view, may_restart(view)).into_iter();
    let beyond_us =
        beyond_us.filter(|(target, _)| target.storage(view) != Storage::Templated).map(|(target, diagnosis)| {
            Err(EPHEMERAL_VOLUME.because(format!(
            "Pod {} {}. Its data is not on a claim from the StatefulSet's templates, so we cannot set that aside. Save \
             what you need of it, and start the member on an empty directory.",
            target.pod.name, diagnosis.symptom
        )))
        });
    finish(view).or_else(proposed).into_iter().chain(beyond_us).collect()
}

/// A claim cannot be undeleted, and goes with its pod's next restart. So the rest is done now, under the same checks.
fn finish(view: &View<'_>) -> Option<Result<Draft, Wait>> {
    let RebuildRecord { proposal, claims, .. } = half_done(view)?;
    let old =
        |it: &MemberPod<'_>| it.claims().iter().filter(|claim| claims.contains(&claim.uid)).cloned().collect_vec();
    let target = member_pods(view).into_iter().find(|it| !old(it).is_empty() && !it.pod.terminating)?;
    let description = format!("Finish the rebuild of {}, as approved in {proposal}.", target.pod.name);
    Some(draft(view, &target, description, proposal.clone(), old(&target)))
}

fn draft(
    view: &View<'_>,
    target: &MemberPod<'_>,
    description: String,
    proposal: String,
    claims: Vec<Claim>,
) -> Result<Draft, Wait> {
    let is_approved = view.consents.approved.as_ref() == Some(&proposal);
    target.draft(REBUILD, |pod| Action::SetDataAside(pod, SetAside { proposal, claims, is_approved }), description)
}
