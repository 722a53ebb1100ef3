//! The holder's work on the record: it clears stops that are over, answers `roll`, and wakes a rollout that may go on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::api::{Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;
use tokio::sync::watch;
use tracing::{info, warn};

use super::observer::Observer;
use super::view::View;
use crate::layers::crd::{Annotation, EnsembleStatus, StopAnswer, StopRequest, allows_disruption};
use crate::layers::k8s::api::{ApiError, CALL_TIMEOUT, bounded};
use crate::layers::k8s::layout::STOPPED;
use crate::layers::k8s::resource::StoredEnsemble;
use crate::layers::k8s::status_update::update_status;
use crate::layers::k8s::workload::set_of;
use crate::layers::lease::{Tenure, is_held};
use crate::layers::safety::{OpenStop, Refusal, Ruling, is_blind};

/// `roll` evicts within 15 s of its request or not at all, and the API server may then take 34 s.
const ROLL_HOLD: Duration = Duration::from_secs(50);

/// For this long after a stop, the member's return is looked for each second.
const RECENT: Duration = Duration::from_secs(120);
const QUICKLY: Duration = Duration::from_secs(1);

/// Runs for ever. With nothing on record and nothing asked, it makes no call.
pub async fn keep_stops(observer: Arc<Observer>, tenure: watch::Receiver<Option<Tenure>>, interval: Duration) {
    let (mut resource, mut next) = (observer.resource.clone(), Instant::now());
    loop {
        let (is_asked, has_record) = {
            let cached = resource.borrow_and_update();
            let status = &cached.status;
            (unanswered(&cached, status).is_some(), !status.stops.is_empty() || status.held_rollout.is_some())
        };
        let ages = observer.ages();
        if !is_asked && !has_record {
            if resource.changed().await.is_err() {
                return;
            }
            continue;
        }
        let pause =
            if is_asked || ages.iter().any(|(_, age)| *age < RECENT) { QUICKLY.min(interval) } else { interval };
        next = next.min(Instant::now() + pause);
        if next <= Instant::now() {
            let is_holder = is_held(&tenure.borrow());
            if is_holder && let Err(error) = Box::pin(keep(&observer)).await {
                warn!("cannot bring status.stops up to date, and will try again: {error}");
            }
            next = Instant::now() + pause;
        }
        tokio::select! {
            () = tokio::time::sleep_until(next.into()) => {}
            Ok(()) = resource.changed() => {}
        }
    }
}

fn unanswered(resource: &StoredEnsemble, status: &EnsembleStatus) -> Option<StopRequest> {
    StopRequest::of(resource).filter(|request| status.stop_answer.as_ref().is_none_or(|it| it.request != request.id))
}

async fn keep(observer: &Observer) -> Result<(), ApiError> {
    let cached = observer.resource.borrow().clone();
    let (live, view) = match Box::pin(observer.look()).await {
        Ok((live, view)) => (live, Ok(view)),
        Err(wait) => (StoredEnsemble::clone(&cached), Err(wait)),
    };
    let resource = live.clone();
    let seen = view.as_ref().ok().filter(|view| !is_blind(&view.assessment, &view.members));
    seen.iter().for_each(|_| observer.staleness.note_success());
    // Without a view, a rollout is woken only once the guard would let it through.
    let keeps_holding = seen.is_none() && resource.denies() && !observer.is_stale();
    let change = |status: &mut EnsembleStatus| {
        let stops = view.as_ref().map(|view| view.settle(status)).unwrap_or_default();
        if view.as_ref().is_err_and(|wait| wait.reason == STOPPED) {
            status.stops.clear();
        }
        if let Some(request) = unanswered(&resource, status) {
            let view = view.as_ref().map_err(|wait| Refusal::from(wait.message.clone()));
            let refusal = view.and_then(|view| grant(&resource, view, &stops, &request, status)).err();
            let indispensable = refusal.as_ref().is_some_and(|refusal| refusal.is_indispensable);
            status.stop_answer =
                Some(StopAnswer { request: request.id, refusal: refusal.map(|it| it.message), indispensable });
        }
        let held = status.held_rollout.as_mut()?;
        match seen.and_then(|view| still_held(&resource, view, &stops, &held.uid)) {
            Some(message) => held.message = message,
            None if keeps_holding => {}
            None => return status.held_rollout.take(),
        }
        None
    };
    let (live, Some(held)) = update_status(&observer.ensembles(), live, change).await? else { return Ok(()) };
    let woken = wake_rollout(observer, &held.pod).await;
    if woken.is_err() {
        // So that it is tried again.
        update_status(&observer.ensembles(), live, |status| _ = status.held_rollout.get_or_insert(held.clone()))
            .await?;
    }
    woken
}

fn grant(
    resource: &StoredEnsemble,
    view: &View,
    stops: &[OpenStop],
    request: &StopRequest,
    status: &mut EnsembleStatus,
) -> Result<(), Refusal> {
    let pod @ (facts, member) = view.pod(|it| it.pod.uid == request.uid).ok_or("That pod has gone.".to_owned())?;
    if let Some(size) = view.stale_size.filter(|&size| facts.pod.ordinal >= size) {
        return Err(format!("pravega's CLUSTER_SIZE is {size}, so it would leave the config as it stops.").into());
    }
    // The override passes over a member that does not come back, and never over the quorum.
    let is_overridden = allows_disruption(resource) || facts.allows_disruption;
    let stops: Vec<_> = stops.iter().filter(|stop| stop.is_held || !is_overridden).cloned().collect();
    match view.maintenance(&stops).may_roll(member) {
        Err(refusal) if !(refusal.is_indispensable && request.allows_outage) => return Err(refusal),
        _ => View::record(status, pod, "a roll", ROLL_HOLD),
    }
    Ok(())
}

/// Why the guard would refuse to have the pod deleted, if it would.
fn still_held(resource: &StoredEnsemble, view: &View, stops: &[OpenStop], uid: &str) -> Option<String> {
    let (facts, member) = view.pod(|facts| facts.pod.uid == uid)?;
    let is_judged = resource.denies() && !facts.allows_disruption && view.workload.is_due_for_deletion(facts);
    match view.rule(stops, member, true) {
        Ruling::Refuse(why) if is_judged => Some(view.advise_rollout(why)),
        _ => None,
    }
}

/// After each refusal a StatefulSet's controller waits twice as long, up to 16 minutes, unless the object changes. It
/// drops this condition with its next status.
async fn wake_rollout(observer: &Observer, pod: &str) -> Result<(), ApiError> {
    let namespace = observer.resource.borrow().namespace().unwrap_or_default();
    let (sets, set) = (Api::<StatefulSet>::namespaced(observer.client.clone(), &namespace), set_of(pod));
    let message = format!("At {}, the guard no longer held {pod}.", Timestamp::now());
    let condition = json!({"type": "zk-autopilot.dev/MayContinue", "status": "True", "message": message});
    let patch = Patch::Strategic(json!({"status": {"conditions": [condition]}}));
    info!(pod, "the rollout may go on");
    match bounded(CALL_TIMEOUT, sets.patch_status(set, &PatchParams::default(), &patch)).await {
        Err(error) if error.code() != Some(404) => Err(error),
        _ => Ok(()),
    }
}
