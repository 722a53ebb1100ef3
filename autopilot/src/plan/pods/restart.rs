//! Evicts a member that runs and does not join a quorum that is serving.

use zk_exporter::assess::Standing;
use zk_exporter::process::duration::show;

use super::diagnosis::{MAX_RESTARTS, restart_ruled_out, restarts};
use super::size;
use super::ward::{Ward, wards};
use crate::orders::Storage;
use crate::plan::view::View;
use crate::plan::{Plan, StepKind, Wait, WaitReason, claim, gates};

pub(super) fn candidates(view: &View<'_>) -> Vec<Plan> {
    let is_stranded = |ward: &Ward<'_>| {
        ward.entry.intent.is_wanted() && ward.member.standing == Standing::NotServing && !ward.pod.terminating
    };
    wards(view).into_iter().filter(is_stranded).filter_map(|ward| restart(view, &ward)).collect()
}

fn restart(view: &View<'_>, ward: &Ward<'_>) -> Option<Plan> {
    let (name, dead_after) = (&ward.pod.name, show(view.policy.dead_after));
    let due = view.memory.chart.apart_since(&ward.member.address)? + view.policy.dead_after;
    let may_restart = ward.deployment.may_restart;
    let ruled_out = restart_ruled_out(view, ward).is_some();
    if view.now < due {
        let then = if ruled_out { "a rebuild is proposed" } else { "it is restarted" };
        let message = format!("Waiting for {name} to join the quorum; after {dead_after} {then}.");
        return may_restart.then(|| Err(WaitReason::NotDeadYet.because(message).until(due)));
    }
    if ruled_out {
        return None;
    }
    if !may_restart {
        return Some(Err(WaitReason::RestartOff.because(format!(
            "Pod {name} has run for {dead_after} without joining the quorum. Restart it, or set spec.repairs.restart."
        ))));
    }
    let description = format!(
        "Restart {name}, which has run for {dead_after} without joining the quorum (attempt {} of {MAX_RESTARTS}).",
        restarts(view, ward) + 1
    );
    Some(require_safety(view, ward).and_then(|()| ward.evict(view, StepKind::Restart, description, None)))
}

fn require_safety(view: &View<'_>, ward: &Ward<'_>) -> Result<(), Wait> {
    let name = &ward.pod.name;
    if ward.storage(view) == Storage::Ephemeral {
        return Err(WaitReason::EphemeralVolume.because(format!(
            "Will not restart {name}: its data is on an emptyDir, or on no volume that we can tell, and would be lost."
        )));
    }
    if !claim::majority_serves(view.assessment, view.roster) {
        return Err(gates::no_majority());
    }
    // The leader counts a member that is still receiving a snapshot, and a restart would only begin that again.
    view.require_complete_view()?;
    if ward.deployment.rolling {
        return Err(WaitReason::RollingOut.because(format!("Will not restart {name} during a rollout.")));
    }
    ward.require_no_other_deletion()?;
    require_turn(view, ward)?;
    size::require_true(view, ward)
}

/// The pod of an earlier restart must be back, and under `OrderedReady` this one would not be while a lower is unready.
fn require_turn(view: &View<'_>, ward: &Ward<'_>) -> Result<(), Wait> {
    let (deployment, others) = (ward.deployment, wards(view));
    let holds_up = |&ordinal: &u32| match others.iter().find(|other| other.pod.ordinal == ordinal) {
        None => true,
        Some(other) => {
            let is_starting = !other.member.is_up() && other.pod.restarts == 0 && restarts(view, other) > 0;
            is_starting || (deployment.ordered && ordinal < ward.pod.ordinal && !other.pod.ready)
        }
    };
    deployment.ordinals.clone().find(holds_up).map_or(Ok(()), |ordinal| {
        let (other, name) = (deployment.pod_name(ordinal), &ward.pod.name);
        Err(WaitReason::RollingOut.because(format!("Waiting for pod {other} to be ready, before {name} is restarted.")))
    })
}
