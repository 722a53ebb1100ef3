//! Puts the guard's refusals and warnings into the timeline. Any replica may answer a request, so they go by the status.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tracing::warn;
use zk_exporter::timeline::{Entry, Kind, Timeline};

use super::review::Request;
use crate::layers::crd::EnsembleStatus;
use crate::layers::k8s::status_update::update_status;
use crate::layers::k8s::stops::Observer;
use crate::layers::report::{RequestKind, RequestOutcome};

/// A drain asks every five seconds. Repeats within this time are not worth a write.
const REPEAT_AFTER: Duration = Duration::from_secs(30);

/// It returns at once, since the API server is waiting for the answer.
pub(super) fn record_refusal(
    observer: &Arc<Observer>,
    request: &Request,
    (kind, outcome): (RequestKind, RequestOutcome),
    reason: &str,
) {
    let verb = match outcome {
        RequestOutcome::Refused => "refused",
        RequestOutcome::Warned => "allowed, with a warning,",
        RequestOutcome::Unjudged => "could not judge, and allowed,",
        RequestOutcome::Allowed => return,
    };
    let (Request { name, user, .. }, kind, outcome): (_, &str, &str) = (request, kind.into(), outcome.into());
    let message = format!("The disruption guard {verb} the {kind} of {name} by {user}. {reason}");
    let entry = Entry::new(Kind::Refusal, SystemTime::now().into(), &format!("{kind} {outcome}"), name, &message);
    let (entry, observer) = (entry.done(user, outcome), observer.clone());
    tokio::spawn(async move {
        let cached = observer.resource.borrow().as_ref().clone();
        if let Err(error) = update_status(&observer.ensembles(), cached, |status| add(status, &entry)).await {
            warn!("cannot put the guard's answer into the timeline: {error}");
        }
    });
}

fn add(status: &mut EnsembleStatus, refusal: &Entry) {
    let Ok(mut timeline) = Timeline::decode(&status.timeline.json()) else { return };
    let is_recent = |it: &Entry| {
        (&it.name, &it.member) == (&refusal.name, &refusal.member)
            && it.ended.is_some_and(|last| refusal.began.since(last) < REPEAT_AFTER)
    };
    if !timeline.entries(Kind::Refusal).any(is_recent) {
        timeline.record_refusal(refusal.clone());
        status.timeline = timeline.encode().into();
    }
}
