//! Gives a member new volumes, once a person has approved that.

use itertools::Itertools;

use super::proposal::{self, can_be_rebuilt, fingerprint_of};
use super::size;
use super::ward::{Ward, care, wards};
use crate::orders::{Claim, Storage};
use crate::plan::step::SetAside;
use crate::plan::view::View;
use crate::plan::{Plan, StepKind, Wait, WaitReason, claim, gates};

/// The rebuild that is half done, or else the one that is approved.
pub fn approved(view: &View<'_>) -> Option<Plan> {
    unfinished(view).or_else(|| {
        let (ward, proposal) = proposal::first(view)?;
        let id = ward.deployment.approved.as_ref().filter(|id| fingerprint_of(id) == proposal.fingerprint)?;
        let begun = care(view).and_then(|care| care.rebuild.as_ref()).map(|rebuild| &rebuild.proposal);
        ward.deployment.proposed.iter().chain(begun).contains(id).then(|| {
            view.require_complete_view()?;
            let description =
                format!("Rebuild {} on new volumes, as approved in {id}. {}", ward.pod.name, proposal.message);
            step(view, &ward, description, id, ward.claims().to_vec())
        })
    })
}

/// A claim cannot be undeleted, and goes with its pod's next restart. So the rest is done now, under the same guards.
fn unfinished(view: &View<'_>) -> Option<Plan> {
    let rebuild = care(view)?.rebuild.as_ref()?;
    let old = |ward: &Ward<'_>| -> Vec<Claim> {
        ward.claims().iter().filter(|claim| rebuild.claims.contains(&claim.uid)).cloned().collect()
    };
    let ward = wards(view).into_iter().find(|ward| !old(ward).is_empty() && !ward.pod.terminating)?;
    let claims = old(&ward);
    let untouched = claims.len() == rebuild.claims.len() && !claims.iter().any(|claim| claim.terminating);
    let description = format!("Finish the rebuild of {}, as approved in {}.", ward.pod.name, rebuild.proposal);
    (!untouched).then(|| step(view, &ward, description, &rebuild.proposal, claims))
}

fn step(view: &View<'_>, ward: &Ward<'_>, description: String, proposal: &String, claims: Vec<Claim>) -> Plan {
    if !claim::majority_serves(view.assessment, view.roster) {
        return Err(gates::no_majority());
    }
    ward.require_no_other_deletion()?;
    size::require_true(view, ward)?;
    let is_approved = ward.deployment.approved.as_ref() == Some(proposal);
    let set_aside = SetAside { proposal: proposal.clone(), claims, is_approved };
    ward.evict(view, StepKind::Rebuild, description, Some(set_aside))
}

/// Why the members that need a rebuild do not get one yet.
pub(super) fn obstacles(view: &View<'_>) -> Vec<Wait> {
    let awaited = proposal::first(view).map(|(ward, proposal)| {
        WaitReason::Approval.because(format!(
            "{} A rebuild is proposed: read status.proposal, then approve it with `zk-autopilot approve -n {}` and \
             this resource's name.",
            proposal.message, ward.deployment.namespace
        ))
    });
    let beyond_us = proposal::ripe(view).into_iter().filter(|(ward, _)| !can_be_rebuilt(view, ward));
    let beyond_us = beyond_us.filter(|(ward, _)| ward.storage(view) != Storage::Templated).map(|(ward, diagnosis)| {
        WaitReason::EphemeralVolume.because(format!(
            "Pod {} {}. Its data is not on a claim from the StatefulSet's templates, so we cannot set that aside. Save \
             what you need of it, and start the member on an empty directory.",
            ward.pod.name, diagnosis.symptom
        ))
    });
    awaited.into_iter().chain(beyond_us).collect()
}
