//! Mirrors the `Healthy` condition into the status of pravega's ZookeeperCluster, for those who look only there.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::warn;

use super::api;
use super::api::{ApiError, CALL_TIMEOUT, bounded};
use super::resource::StoredEnsemble;
use super::shared::Shared;
use super::workload::pravega;
use crate::layers::lease::{Tenure, is_held};
use crate::layers::model::Retry;

const TYPE: &str = "QuorumHealthy";

/// How often it reads whether the condition is still there.
const RECHECK: Duration = Duration::from_secs(60);

pub struct PravegaCondition {
    pub shared: Arc<Shared>,
    pub resource: watch::Receiver<Arc<StoredEnsemble>>,
    pub tenure: watch::Receiver<Option<Tenure>>,
}

/// The ZookeeperCluster's name, and the condition without its times.
type Image = (String, Value);

impl PravegaCondition {
    pub async fn run(mut self, stop: CancellationToken) {
        let mut mirrored = None;
        // Most resources never need the room for this.
        let is_wanted = async { self.resource.wait_for(|it| image(it).is_some()).await.is_ok() };
        if stop.run_until_cancelled(is_wanted).await == Some(true) {
            stop.run_until_cancelled(Box::pin(self.keep_up(&mut mirrored))).await;
        }
        // A condition that nobody keeps true is worse than none.
        if let Some(name) = mirrored
            && self.shared.routine.run(|| self.is_deleted()).await
        {
            _ = self.shared.routine.run(|| self.write(&name, None)).await;
        }
    }

    async fn keep_up(&mut self, mirrored: &mut Option<String>) {
        let mut retry = Retry::new(Duration::from_millis(200), RECHECK);
        loop {
            let (wanted, holds) =
                (image(&self.resource.borrow_and_update()), is_held(&self.tenure.borrow_and_update()));
            let written = match holds && (wanted.is_some() || mirrored.is_some()) {
                true => self.shared.routine.run(|| self.reflect(wanted.as_ref(), mirrored)).await,
                false => Ok(true),
            };
            let pause = match written {
                Ok(true) => {
                    retry.reset();
                    RECHECK
                }
                Ok(false) => retry.pause(),
                Err(error) => {
                    if !error.is_conflict() {
                        warn!("cannot mirror a condition into the ZookeeperCluster, and will try again: {error}");
                    }
                    retry.pause()
                }
            };
            tokio::select! {
                true = async { self.resource.wait_for(|it| image(it) != wanted).await.is_ok() } => {}
                true = async { self.tenure.wait_for(|it| is_held(it) != holds).await.is_ok() } => {}
                () = tokio::time::sleep(pause) => {}
            }
        }
    }

    async fn reflect(&self, wanted: Option<&Image>, mirrored: &mut Option<String>) -> Result<bool, ApiError> {
        if let Some(former) = mirrored.as_ref().filter(|&former| Some(former) != wanted.map(|(name, _)| name)) {
            self.write(former, None).await?;
        }
        *mirrored = wanted.map(|(name, _)| name.clone());
        match wanted {
            Some((name, condition)) => self.write(name, Some(condition)).await,
            None => Ok(true),
        }
    }

    /// The list has no merge key, so it is replaced whole, on the condition that the operator has not written since.
    /// Gives false if it is too early.
    async fn write(&self, name: &str, condition: Option<&Value>) -> Result<bool, ApiError> {
        let api = pravega::clusters(&self.shared.client, &self.resource.borrow().namespace().unwrap_or_default());
        let cluster = match bounded(CALL_TIMEOUT, api.get(name)).await {
            Err(error) if error.code() == Some(404) => return Ok(true),
            cluster => cluster?,
        };
        // The operator creates its znode and then records that here. If a write of ours makes the record conflict, it
        // fails on the existing znode from then on, and never finishes its status again.
        if condition.is_some() && cluster.data["status"]["metaRootCreated"] != true {
            return Ok(false);
        }
        let stored = cluster.data["status"]["conditions"].as_array().map_or(&[][..], Vec::as_slice);
        let Some(conditions) = revised(stored, condition, Timestamp::now()) else { return Ok(true) };
        let patch =
            json!({"metadata": {"resourceVersion": cluster.resource_version()}, "status": {"conditions": conditions}});
        bounded(CALL_TIMEOUT, api.patch_status(name, &PatchParams::default(), &Patch::Merge(patch))).await?;
        Ok(true)
    }

    async fn is_deleted(&self) -> bool {
        let known = self.resource.borrow().clone();
        let api = api::ensembles(&self.shared.client, known.namespace().as_deref());
        let live = bounded(CALL_TIMEOUT, api.get_opt(&known.name_any())).await;
        live.is_ok_and(|live| live.is_none_or(|live| live.metadata.deletion_timestamp.is_some()))
    }
}

fn image(resource: &StoredEnsemble) -> Option<Image> {
    let (status, name) = (&resource.status, resource.spec().ok()?.cluster_name()?);
    // A status that was made for another source says nothing of this one.
    status.scale_target.as_ref().is_none_or(|target| target.name == name).then_some(())?;
    let healthy = status.conditions.iter().find(|condition| condition.type_ == "Healthy")?;
    let condition =
        json!({"type": TYPE, "status": healthy.status, "reason": healthy.reason, "message": healthy.message});
    Some((name.to_owned(), condition))
}

/// The list to write, unless `stored` already says the same. The operator's own stay as and where they are.
fn revised(stored: &[Value], wanted: Option<&Value>, now: Timestamp) -> Option<Vec<Value>> {
    let place = stored.iter().position(|condition| condition["type"] == TYPE);
    let (mut conditions, old) = (stored.to_vec(), place.map(|place| &stored[place]));
    let Some(wanted) = wanted else {
        conditions.remove(place?);
        return Some(conditions);
    };
    // The operator drops an empty text when it writes the list back.
    let agrees =
        |key: &str| old.is_some_and(|old| old[key].as_str().unwrap_or("") == wanted[key].as_str().unwrap_or(""));
    if ["status", "reason", "message"].into_iter().all(agrees) {
        return None;
    }
    let (mut new, now) = (wanted.clone(), Value::from(format!("{now:.0}")));
    new["lastTransitionTime"] = match old {
        Some(old) if agrees("status") => old["lastTransitionTime"].clone(),
        _ => now.clone(),
    };
    new["lastUpdateTime"] = now;
    match place {
        Some(place) => conditions[place] = new,
        None => conditions.push(new),
    }
    Some(conditions)
}
