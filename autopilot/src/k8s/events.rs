//! Records an Event for each step. It runs apart from the status, which a refused Event must not hold up.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Resource};
use tokio::sync::watch;
use tracing::warn;

use super::api::{CALL_TIMEOUT, bounded};
use super::resource::StoredEnsemble;
use super::shared::Shared;
use super::status::camel_case;
use crate::layers::journal::{Entry, StepOutcome};
use crate::layers::model::Retry;
use crate::layers::report::{Report, pause_unless_stopped};

const MAX_NOTE_BYTES: usize = 1024;

/// Runs until the engine has stopped. A step that we took gets its Event even if the Lease has passed on since.
pub async fn record_events(
    shared: Arc<Shared>,
    resource: watch::Receiver<Arc<StoredEnsemble>>,
    mut reports: watch::Receiver<Option<Report>>,
) {
    let mut retry = Retry::new(Duration::from_millis(200), Duration::from_secs(30));
    let mut announced = 0;
    loop {
        let oldest = |report: &Option<Report>| {
            let (report, waiting) = report.as_ref().map(|report| (report, report.steps_after(announced)))?;
            Some((Box::new(waiting.first()?.clone()), report.step_total - waiting.len() + 1))
        };
        let next = reports.wait_for(|report| oldest(report).is_some()).await.ok().and_then(|report| oldest(&report));
        let Some((taken, number)) = next else { return };
        let create = || async {
            let resource = resource.borrow().object_ref(&());
            let api = Api::namespaced(shared.client.clone(), resource.namespace.as_deref().unwrap_or_default());
            bounded(CALL_TIMEOUT, api.create(&PostParams::default(), &event(&resource, &taken))).await.map(drop)
        };
        match shared.routine.run(create).await {
            Err(error) if !error.is_conflict() => {
                warn!("cannot record an Event: {error}");
                if !error.is_refusal() && pause_unless_stopped(&mut reports, retry.pause()).await {
                    continue;
                }
            }
            _ => retry.reset(),
        }
        announced = number;
    }
}

/// Named after the step's time, so that a second attempt, or a successor, makes no second Event. kube's `Recorder` would fold like
/// steps on different members into one.
fn event(resource: &ObjectReference, taken: &Entry) -> Event {
    let is_normal = matches!(taken.outcome, StepOutcome::Applied | StepOutcome::Would);
    let mut note = taken.message.clone();
    note.truncate(note.floor_char_boundary(MAX_NOTE_BYTES));
    let name = format!("{}.{:x}", resource.name.as_deref().unwrap_or_default(), taken.time.as_nanosecond());
    Event {
        metadata: ObjectMeta { name: Some(name), ..ObjectMeta::default() },
        event_time: Some(MicroTime(taken.time)),
        type_: Some(if is_normal { "Normal" } else { "Warning" }.to_owned()),
        action: Some(camel_case(&taken.step)),
        reason: Some(camel_case(&format!("step_{}", taken.outcome))),
        note: Some(note),
        regarding: Some(resource.clone()),
        reporting_controller: Some("zk-autopilot.dev/controller".to_owned()),
        reporting_instance: Some(taken.by.chars().take(128).collect()),
        ..Event::default()
    }
}
