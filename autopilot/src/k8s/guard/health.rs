//! Whether the guard is up. The API server passes over a webhook that it cannot reach, and tells nobody.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use kube::ResourceExt;
use kube::api::PostParams;

use super::review::{Answer, CHECK_MANAGER};
use crate::layers::crd::{ALLOW_DISRUPTION, DisruptionGuard, allows_disruption};
use crate::layers::k8s::api::{CALL_TIMEOUT, Queue, bounded};
use crate::layers::k8s::layout::STOPPED;
use crate::layers::k8s::resource::StoredEnsemble;
use crate::layers::k8s::stops::Observer;
use crate::layers::model::Retry;
use crate::layers::report::{GuardHealth, Report};
use crate::layers::safety::{Disputes, Maintenance, is_blind};

const REACHED: &str = "the guard has been reached";
const PERIOD: Duration = Duration::from_secs(30);

/// The result of the last check, and why it failed.
#[derive(Default)]
pub struct Reachability(Mutex<Option<Result<(), String>>>);

impl Reachability {
    pub fn answer() -> Answer {
        Answer::Forbid(REACHED.to_owned())
    }

    pub fn last(&self) -> Option<Result<(), String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// While the guard is on, sends a dry run that only the webhook refuses.
    pub async fn check(&self, observer: &Observer, queue: &Queue) {
        let (mut resource, mut retry) = (observer.resource.clone(), Retry::new(Duration::from_millis(250), PERIOD / 3));
        let params = PostParams { dry_run: true, field_manager: Some(CHECK_MANAGER.to_owned()) };
        loop {
            if resource.wait_for(|it| it.guard != DisruptionGuard::Disabled).await.is_err() {
                return;
            }
            let dry_run = || async {
                let (api, cached) = (observer.ensembles(), observer.resource.borrow().clone());
                bounded(CALL_TIMEOUT, api.replace_status(&cached.name_any(), &params, &*cached)).await.map(drop)
            };
            let result = match queue.run(dry_run).await {
                Err(error) if error.to_string().contains(REACHED) => Some(Ok(())),
                Err(error) if error.is_conflict() => None,
                Err(error) => Some(Err(format!("The check of the webhook failed: {error}."))),
                Ok(()) => {
                    Some(Err("The API server does not reach the webhook. Look at its ValidatingWebhookConfiguration, \
                                   its certificate, and any network policy."
                        .to_owned()))
                }
            };
            let pause = if result == Some(Ok(())) { PERIOD } else { retry.pause() };
            if let Some(result) = result {
                result.iter().for_each(|()| retry.reset());
                *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
            }
            tokio::time::sleep(pause).await;
        }
    }
}

/// `None` while the guard is off. `reached` is `None` where this replica has no webhook, or has yet to check it.
pub fn health(
    resource: &StoredEnsemble,
    report: Option<&Report>,
    reached: Option<Result<(), String>>,
) -> Option<GuardHealth> {
    let state = |is_up, reason, message: &str| Some(GuardHealth { is_up, reason, message: message.to_owned() });
    let mode = resource.guard;
    let (report, desired) = match (report.map(|it| (it, &it.spec.desired)), reached) {
        _ if mode == DisruptionGuard::Disabled => return None,
        _ if resource.spec().is_ok_and(|spec| spec.members.is_some()) => {
            return state(false, "no_pods", "The resource lists its members, so there are no pods to guard.");
        }
        (_, None) => {
            let message = "The webhook has not been seen to answer. If it is not installed, set the chart's \
                           disruptionGuard.install, or apply deploy/disruption-guard.";
            return state(false, "not_installed", message);
        }
        (_, Some(Err(why))) => return state(false, "unreachable", &why),
        (None, _) => return state(false, "no_view", "The members have not been probed yet."),
        (Some((_, Err(wait))), _) => return state(wait.reason == STOPPED, wait.reason.name, &wait.message),
        (Some((report, Ok(desired))), _) => (report, desired),
    };
    let (assessment, members) = (&report.assessment, &desired.members);
    if is_blind(assessment, members) {
        state(false, "no_view", "No member answers the controller, so every request passes.")
    } else if allows_disruption(resource) {
        state(
            false,
            "overridden",
            &format!("The resource has the annotation {ALLOW_DISRUPTION}, so every request passes."),
        )
    } else if Maintenance::new(assessment, members, &Disputes::new(), &[]).never_spares_a_voter() {
        let message = "This ensemble can never spare a voter. Its pods go one at a time, and writes stop meanwhile.";
        state(true, "cannot_spare_a_voter", message)
    } else if mode == DisruptionGuard::Warn {
        state(true, "warns", "An eviction or a rollout that would take the quorum gets a warning.")
    } else {
        state(true, "denies", "An eviction or a rollout that would take the quorum waits.")
    }
}
