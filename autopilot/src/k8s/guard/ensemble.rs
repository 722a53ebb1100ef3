//! One ensemble's guard: it looks, has the request judged, and takes the record.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use kube::ResourceExt;
use tracing::{info, warn};

use super::case::Case;
use super::health::{Reachability, health};
use super::refusals::record_refusal;
use super::review::{Answer, Deleter, Operation, Request};
use crate::layers::crd::{DisruptionGuard, EnsembleStatus};
use crate::layers::k8s::api::Queue;
use crate::layers::k8s::layout::STOPPED;
use crate::layers::k8s::status_update::update_status;
use crate::layers::k8s::stops::Observer;
use crate::layers::report::{GuardHealth, GuardReport, RequestCounts, RequestKind, RequestOutcome};
use crate::layers::safety::is_blind;

/// The API server waits 15 s, and would then let the request through without a word.
const DEADLINE: Duration = Duration::from_secs(12);

pub struct Guard {
    observer: Arc<Observer>,
    reachability: Reachability,
    requests: Mutex<RequestCounts>,
}

impl Guard {
    pub fn new(observer: Arc<Observer>) -> Self {
        Self { observer, reachability: Reachability::default(), requests: Mutex::default() }
    }

    /// Keeps finding out whether the API server reaches the webhook.
    pub async fn check_reachability(&self, queue: &Queue) {
        self.reachability.check(&self.observer, queue).await;
    }

    pub fn health(&self) -> Option<GuardHealth> {
        let (resource, report) = (self.observer.resource.borrow().clone(), self.observer.reports.borrow().clone());
        health(&resource, report.as_ref(), self.reachability.last())
    }

    pub fn report(&self) -> GuardReport {
        let resource = self.observer.resource.borrow().clone();
        GuardReport {
            health: self.health(),
            requests: self.requests.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            holds_rollout: resource.status.held_rollout.is_some(),
            open_stops: resource.status.stops.len(),
        }
    }

    pub(super) fn covers(&self, request: &Request) -> bool {
        let resource = self.observer.resource.borrow().clone();
        resource.guard != DisruptionGuard::Disabled
            && match request.set_name() {
                Some(set) => resource.spec().is_ok_and(|spec| spec.set_name() == Some(set)),
                None => request.operation == Operation::Check && request.name == resource.name_any(),
            }
    }

    pub(super) async fn answer(&self, request: &Request) -> Answer {
        let mut kind = match request.operation {
            Operation::Evict(_) => RequestKind::Eviction,
            Operation::Delete(_, Deleter::StatefulSet) => RequestKind::Rollout,
            Operation::Delete(..) => RequestKind::Deletion,
            Operation::Resize(_) => RequestKind::Resize,
            Operation::Check | Operation::Other => return Reachability::answer(),
        };
        let judged = tokio::time::timeout(DEADLINE, self.judge(request, &mut kind)).await;
        let judged = judged.unwrap_or_else(|_| Err("It has not seen the ensemble in time.".to_owned()));
        judged.iter().for_each(|_| self.observer.staleness.note_success());
        let (outcome, answer) = match judged {
            Ok(answer @ Answer::Allow(None)) => (RequestOutcome::Allowed, answer),
            Ok(answer @ Answer::Allow(Some(_))) => (RequestOutcome::Warned, answer),
            Ok(answer) => (RequestOutcome::Refused, answer),
            Err(why) => self.unjudged(request, kind, &why),
        };
        if !request.is_dry_run {
            let (request_kind, outcome_name): (&str, &str) = (kind.into(), outcome.into());
            let reason = answer.text();
            info!(
                request = request_kind,
                name = request.name,
                user = request.user,
                outcome = outcome_name,
                reason,
                "guard"
            );
            record_refusal(&self.observer, request, (kind, outcome), reason.unwrap_or_default());
            *self.requests.lock().unwrap_or_else(PoisonError::into_inner).entry((kind, outcome)).or_default() += 1;
        }
        answer
    }

    /// Those who try again by themselves are told to, until the failure has lasted.
    fn unjudged(&self, request: &Request, kind: RequestKind, why: &str) -> (RequestOutcome, Answer) {
        let (is_stale, resource) = (self.observer.is_stale(), self.observer.resource.borrow().clone());
        if !is_stale && resource.denies() && matches!(kind, RequestKind::Eviction | RequestKind::Rollout) {
            let message =
                format!("ZooKeeper's disruption guard cannot judge this yet. {why} If that lasts, it passes.");
            return (RequestOutcome::Refused, Answer::Wait(message));
        }
        warn!(name = request.name, "the guard has let a request through unjudged: {why}");
        let warning = format!("ZooKeeper's disruption guard is down, and has not judged this. {why}");
        (RequestOutcome::Unjudged, Answer::Allow(Some(warning)))
    }

    /// The error says why it cannot judge.
    async fn judge(&self, request: &Request, kind: &mut RequestKind) -> Result<Answer, String> {
        if matches!(request.operation, Operation::Delete(..)) && self.observer.resource.borrow().recovering().is_some()
        {
            return Ok(Answer::Allow(None));
        }
        let (live, view) = match Box::pin(self.observer.look()).await {
            Err(wait) if wait.reason == STOPPED => return Ok(Answer::Allow(None)),
            looked => looked.map_err(|wait| wait.message)?,
        };
        if view.workload.set.is_being_deleted {
            return Ok(Answer::Allow(None));
        }
        if is_blind(&view.assessment, &view.members) {
            return Err("No member answers it.".to_owned());
        }
        let case = Case::new(request, &live, &view);
        if let Operation::Resize(resize) = request.operation {
            return Ok(case.resize(resize));
        }
        *kind = if case.is_rollout() { RequestKind::Rollout } else { *kind };
        let mut last = Answer::Allow(None);
        let change = |status: &mut EnsembleStatus| {
            last = if request.is_dry_run { case.stop(&mut status.clone()) } else { case.stop(status) };
        };
        match update_status(&self.observer.ensembles(), live, change).await {
            // A refusal holds without a record, and so many conflicts may be with another stop.
            Err(error) if matches!(last, Answer::Allow(_)) && error.is_conflict() => {
                Ok(case.object("The status is changing too fast to take the record."))
            }
            Err(error) if matches!(last, Answer::Allow(_)) => Err(format!("It cannot write the status: {error}.")),
            _ => Ok(last),
        }
    }
}
