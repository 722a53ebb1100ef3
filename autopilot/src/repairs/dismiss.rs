//! Ends the stall of an `OrderedReady` scale-down. Kubernetes deletes the highest pod first, and an unready one only if
//! no lower pod is unready too. Members that have left the config often are.

use zk_exporter::membership::Seat;

use super::repair::{Needs, Repair, Settle};
use crate::layers::journal::DISMISS_STEP;
use crate::layers::model::{Action, Draft, Grant, StepKind, Wait};
use crate::layers::safety::{Consent, MemberPod, Pacing, Terms, View, member_pods};

pub const DISMISS: StepKind =
    StepKind { name: DISMISS_STEP, meaning: "Deletes a drained pod that holds up a scale-down." };

pub static REPAIR: Repair = Repair {
    steps: &[DISMISS],
    needs: Needs::DynamicConfig(|view| Vec::from_iter(draft(view))),
    terms: Terms { beside: &[], consent: Consent::Spec, pacing: Pacing::AtOnce },
    // A disruption budget's status does not follow a scale-down until some pod changes, so it could refuse an eviction
    // for ever.
    grants: &[Grant::namespaced("evictions", "pods", &["delete"])],
    settle: Settle::ByPod,
};

fn draft(view: &View<'_>) -> Option<Result<Draft, Wait>> {
    let scaled_away: Vec<_> = member_pods(view).into_iter().filter(MemberPod::is_scaled_away).collect();
    let (highest, lower) = scaled_away.split_last()?;
    let is_stalled = highest.set.ordered
        && !highest.pod.ready
        && lower.iter().any(|it| !it.pod.ready)
        && highest.set.pods.values().all(|pod| !pod.terminating);
    let description =
        format!("Delete {}: it is scaled away, has no vote, and holds up the scale-down.", highest.pod.name);
    (is_stalled && highest.member.seat != Some(Seat::Voter)).then(|| highest.draft(DISMISS, Action::Stop, description))
}
