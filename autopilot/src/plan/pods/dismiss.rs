//! Ends the stall of an `OrderedReady` scale-down. Kubernetes deletes the highest pod first, and an unready one only if
//! no lower pod is unready too. Members that have left the config often are.

use zk_exporter::membership::Seat;

use super::ward::wards;
use crate::plan::view::View;
use crate::plan::{Plan, StepKind};

pub(super) fn candidate(view: &View<'_>) -> Option<Plan> {
    let mut condemned = wards(view);
    condemned.retain(|ward| !ward.entry.intent.is_wanted() && !ward.deployment.ordinals.contains(&ward.pod.ordinal));
    let (highest, lower) = condemned.split_last()?;
    let is_stalled = highest.deployment.ordered
        && !highest.pod.ready
        && lower.iter().any(|ward| !ward.pod.ready)
        && highest.require_no_other_deletion().is_ok();
    let description =
        format!("Delete {}: it is scaled away, has no vote, and holds up the scale-down.", highest.pod.name);
    (is_stalled && highest.member.seat != Some(Seat::Voter))
        .then(|| highest.evict(view, StepKind::Dismiss, description, None))
}
