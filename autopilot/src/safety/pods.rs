//! What Kubernetes must be ready for before a pod is stopped.

use super::case::{Case, Consent};
use super::consent::{finishes_rebuild, half_done};
use super::managed::{Managed, Place, managed};
use super::preconditions::UNSAFE;
use crate::layers::model::{Action, Check, Pod, Storage, Wait, require, wait_reasons};

wait_reasons! {
    /// A member needs a restart or a rebuild, and its data is not on a volume that allows it.
    pub EPHEMERAL_VOLUME: Blocked = "ephemeral_volume";
    /// pravega's `CLUSTER_SIZE` is stale, so stopping a pod could remove its member.
    pub STALE_CLUSTER_SIZE: Blocked = "stale_cluster_size";
    /// A member's stop waits for a rollout, a roll, or another member.
    pub ROLLING_OUT: Pending = "rolling_out";
}

pub(super) fn can_start_again(&Case { situation, draft, .. }: &Case<'_>, target: &Managed<'_>) -> Result<(), Wait> {
    let Place::Pod(set, pod) = target.place else { return Ok(()) };
    match draft.action {
        Action::Stop(..) => return Ok(()),
        Action::Restart(_) => {
            require(Check::EphemeralData, target.storage(situation) != Some(Storage::Ephemeral), || {
                let why = "its data is on an emptyDir, or on no volume that we can tell, and would be lost";
                draft.refuse(EPHEMERAL_VOLUME, why)
            })?
        }
        Action::SetDataAside(..) if target.can_set_data_aside(situation) || half_done(situation).is_some() => {}
        Action::SetDataAside(..) => {
            return Err(draft.refuse(EPHEMERAL_VOLUME, "its data is not on claims that can be set aside"));
        }
        _ => return Err(draft.refuse(UNSAFE, "no file of a pod is edited")),
    }
    match situation.tracker.cluster_size.and_then(|reading| reading.size) {
        Some(size) if set.pravega.is_some() && pod.ordinal >= size => {
            let why =
                format!("CLUSTER_SIZE in {} is {size}, so it would leave the config as it stops", set.size_path());
            Err(draft.refuse(STALE_CLUSTER_SIZE, &why))
        }
        _ => Ok(()),
    }
}

pub(super) fn one_at_a_time(
    &Case { situation, terms, draft, .. }: &Case<'_>,
    target: &Managed<'_>,
) -> Result<(), Wait> {
    let Place::Pod(set, pod) = target.place else { return Ok(()) };
    // A pod on a lost node terminates for ever. It is not trusted, so the quorum is judged without it.
    if let Some((_, other)) = set.pods.iter().find(|(address, pod)| pod.terminating && !set.stuck.contains(address)) {
        require(Check::OneStop, false, || ROLLING_OUT.because(format!("Waiting for pod {} to stop.", other.name)))?;
    }
    let is_restart = matches!(draft.action, Action::Restart(_));
    if let Some(rebuild) = situation.ledger().and_then(|ledger| ledger.pods.rebuild.as_ref()) {
        // Without a quorum a rebuild cannot end, but the next start of its pod would be on empty volumes.
        let goes_ahead = if situation.has_quorum() {
            matches!(draft.action, Action::SetDataAside(..))
        } else {
            rebuild.id != draft.id
        };
        require(Check::OneStop, goes_ahead, || {
            ROLLING_OUT.because(format!("Waiting for the rebuild of server {} to end.", rebuild.id))
        })?;
    }
    if matches!(draft.action, Action::Stop(..)) || finishes_rebuild(situation, &draft.action) {
        return Ok(());
    }
    let is_approved = matches!(terms.consent, Consent::Approval(_));
    require(Check::Rollout, !set.rolling || is_approved || !situation.has_quorum(), || {
        draft.refuse(ROLLING_OUT, "a rollout is under way")
    })?;
    // The pod of an earlier restart must be back, and under `OrderedReady` this one would not be while a lower is
    // unready.
    let others = managed(situation);
    let holds_up = |&ordinal: &u32| {
        let is_awaited = set.ordered && ordinal < pod.ordinal;
        match others.iter().find_map(|other| Some((other, other.pod().filter(|it| it.ordinal == ordinal)?))) {
            None => is_awaited || (is_restart && situation.has_quorum()),
            Some((other, &Pod { ready, terminating, restarts, .. })) => {
                let is_starting = !other.member.is_up() && restarts == 0 && other.restarts(situation) > 0;
                (is_awaited && (!ready || terminating))
                    || (is_restart && is_starting && !terminating && ordinal != pod.ordinal)
            }
        }
    };
    let Some(other) = set.ordinals.clone().find(holds_up).map(|ordinal| set.pod_name(ordinal)) else { return Ok(()) };
    require(Check::OneStop, false, || {
        ROLLING_OUT.because(format!("Waiting for pod {other} to be ready, before {} is stopped.", pod.name))
    })
}
