//! No member is stopped unless it can start again, and only one is stopped at a time.

use zk_exporter::membership::Seat;

use super::case::Case;
use super::consent::half_done;
use super::diagnosis::restart_ruled_out;
use super::member_pod::{MemberPod, member_pods};
use super::preconditions::{UNSAFE, no_majority};
use super::removal::require_complete_view;
use crate::layers::model::{Action, Check, Storage, Wait, require, wait_reasons};
use crate::layers::track::majority_serves;

wait_reasons! {
    /// A member needs a restart or a rebuild, and its data is not on a volume that allows it.
    pub EPHEMERAL_VOLUME: Blocked = "ephemeral_volume";
    /// pravega's `CLUSTER_SIZE` is stale, so stopping a pod could remove its member.
    pub STALE_CLUSTER_SIZE: Blocked = "stale_cluster_size";
    /// An eviction waits for a rollout, or for another pod.
    pub ROLLING_OUT: Pending = "rolling_out";
}

fn target<'a>(case: &Case<'a>) -> Result<Option<MemberPod<'a>>, Wait> {
    let Some(pod) = case.draft.action.pod() else { return Ok(None) };
    let found = member_pods(case.view).into_iter().find(|it| it.pod.uid == pod.uid && it.id == Some(case.draft.id));
    found.map(Some).ok_or_else(|| case.refuse(UNSAFE, "that is not its pod"))
}

pub(super) fn can_start_again(case: &Case<'_>) -> Result<(), Wait> {
    let (view, Some(target)) = (case.view, target(case)?) else { return Ok(()) };
    match case.draft.action {
        Action::Stop(_) if target.is_scaled_away() && target.member.seat != Some(Seat::Voter) => return Ok(()),
        Action::Stop(_) => return Err(case.refuse(UNSAFE, "it is wanted, or has a vote")),
        Action::Restart(_) => {
            if let Some(why) = restart_ruled_out(view, &target) {
                return Err(case.refuse(UNSAFE, why));
            }
            require(Check::EphemeralData, target.storage(view) != Storage::Ephemeral, || {
                case.refuse(
                    EPHEMERAL_VOLUME,
                    "its data is on an emptyDir, or on no volume that we can tell, and would be lost",
                )
            })?;
        }
        _ if !target.has_replaceable_claims(view) && half_done(view).is_none() => {
            return Err(case.refuse(EPHEMERAL_VOLUME, "its data is not on claims that can be set aside"));
        }
        _ => {}
    }
    if !majority_serves(view.assessment, view.members) {
        return Err(no_majority());
    }
    // The leader counts a member that is still receiving a snapshot, and a stop would only begin that again.
    if half_done(view).is_none() || !matches!(case.draft.action, Action::SetDataAside(..)) {
        require_complete_view(view)?;
    }
    match view.tracker.cluster_size.and_then(|reading| reading.size) {
        Some(size) if target.set.pravega.is_some() && target.pod.ordinal >= size => {
            let why = format!(
                "CLUSTER_SIZE in {} is {size}, so it would leave the config as it stops",
                target.set.size_path()
            );
            Err(case.refuse(STALE_CLUSTER_SIZE, &why))
        }
        _ => Ok(()),
    }
}

pub(super) fn one_at_a_time(case: &Case<'_>) -> Result<(), Wait> {
    let (view, Some(MemberPod { set, pod, .. })) = (case.view, target(case)?) else { return Ok(()) };
    if let Some(other) = set.pods.values().find(|pod| pod.terminating) {
        require(Check::OneStop, false, || ROLLING_OUT.because(format!("Waiting for pod {} to stop.", other.name)))?;
    }
    if let Some(rebuild) = view.ledger().and_then(|ledger| ledger.pods.rebuild.as_ref()) {
        require(Check::OneStop, matches!(case.draft.action, Action::SetDataAside(..)), || {
            ROLLING_OUT.because(format!("Waiting for the rebuild of server {} to end.", rebuild.id))
        })?;
    }
    if !matches!(case.draft.action, Action::Restart(_)) {
        return Ok(());
    }
    require(Check::Rollout, !set.rolling, || case.refuse(ROLLING_OUT, "a rollout is under way"))?;
    // The pod of an earlier restart must be back, and under `OrderedReady` this one would not be while a lower is
    // unready.
    let others = member_pods(view);
    let holds_up = |&ordinal: &u32| {
        others.iter().find(|other| other.pod.ordinal == ordinal).is_none_or(|other| {
            let is_starting = !other.member.is_up() && other.pod.restarts == 0 && other.restarts(view) > 0;
            is_starting || (set.ordered && ordinal < pod.ordinal && !other.pod.ready)
        })
    };
    let Some(other) = set.ordinals.clone().find(holds_up).map(|ordinal| set.pod_name(ordinal)) else { return Ok(()) };
    require(Check::OneStop, false, || {
        ROLLING_OUT.because(format!("Waiting for pod {other} to be ready, before {} is restarted.", pod.name))
    })
}
