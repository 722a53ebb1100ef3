//! Evicts a pod, after setting its volumes aside if the step says so. Each call may be repeated, and names the object
//! by its UID. It makes no choices.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, Pod};
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use kube::{Api, Client};
use serde_json::{Value, json};

use super::api::{ApiError, CALL_TIMEOUT, bounded};
use crate::layers::engine::{API_UNAVAILABLE, Outcome, STEP_FAILED};
use crate::layers::model::{Action, Claim, SetAside, Wait, wait_reasons};

wait_reasons! {
    /// The step needs a grant that the controller does not have in this namespace.
    pub FORBIDDEN: Blocked = "forbidden";
    /// A PodDisruptionBudget does not allow the eviction now.
    pub DISRUPTION_BUDGET: Pending = "disruption_budget";
}

/// On a volume that was set aside, with the id of the proposal.
const SET_ASIDE: &str = "zk-autopilot.dev/set-aside";

/// On an eviction that the safety rules have judged already, so that the guard does not judge it by its own.
pub const BY_REPAIR: &str = "zk-autopilot.dev/repair";

pub struct Evictor<'a> {
    pub client: &'a Client,
    pub namespace: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Run {
    Dry,
    Real,
}

impl Evictor<'_> {
    /// Every call as a dry run, so that a rebuild is not begun unless it can be finished.
    pub async fn dry_run(&self, action: &Action) -> Result<(), Wait> {
        match self.run(action, Run::Dry, || Ok(())).await {
            // An object that has just been replaced shows when the spec is confirmed.
            Ok(()) | Err(Outcome::Applied | Outcome::Stale) => Ok(()),
            Err(Outcome::Failed(wait)) => Err(wait),
            Err(Outcome::Unknown) => Err(API_UNAVAILABLE.because("The API server does not answer.")),
        }
    }

    pub async fn evict(&self, action: &Action, may_act: impl Fn() -> Result<(), Wait>) -> Outcome {
        self.run(action, Run::Real, may_act).await.err().unwrap_or(Outcome::Applied)
    }

    /// No claim is deleted until every volume is retained.
    async fn run(&self, action: &Action, run: Run, may_act: impl Fn() -> Result<(), Wait>) -> Result<(), Outcome> {
        let (Action::Restart(pod) | Action::Stop(pod, _) | Action::SetDataAside(pod, _)) = action else {
            return Err(Outcome::Failed(STEP_FAILED.because("Kubernetes can only stop a pod.")));
        };
        if let Action::SetDataAside(_, aside) = action {
            for claim in &aside.claims {
                self.retain(claim, &pod.name, aside, run).await?;
            }
            for claim in aside.claims.iter().filter(|claim| !claim.terminating) {
                may_act().map_err(Outcome::Failed)?;
                self.delete(claim, run).await?;
            }
            may_act().map_err(Outcome::Failed)?;
        }
        let pods = Api::<Pod>::namespaced(self.client.clone(), self.namespace);
        let what = format!("evict pod {}", pod.name);
        if matches!(action, Action::Stop(..)) {
            let deleted = bounded(CALL_TIMEOUT, pods.delete(&pod.name, &deletion(&pod.uid, run))).await;
            return deleted.map(drop).map_err(|error| self.outcome(&error, &what, "evictions"));
        }
        let mut request = eviction(&pod.name, &pod.uid);
        request["metadata"]["annotations"] = json!({BY_REPAIR: "true"});
        let params = PostParams { dry_run: run == Run::Dry, ..PostParams::default() };
        let sent = pods.create_subresource::<_, Value>("eviction", &pod.name, &params, &request);
        bounded(CALL_TIMEOUT, sent).await.map(drop).map_err(|error| match error.code() {
            Some(429) => Outcome::Failed(DISRUPTION_BUDGET.because(format!("Cannot {what} yet: {error}"))),
            _ => self.outcome(&error, &what, "evictions"),
        })
    }

    async fn retain(&self, claim: &Claim, pod: &str, aside: &SetAside, run: Run) -> Result<(), Outcome> {
        let refuse =
            |why: &str| Outcome::Failed(STEP_FAILED.because(format!("Will not delete claim {}: {why}.", claim.name)));
        let name = claim.volume.as_ref().ok_or_else(|| refuse("it has no volume"))?;
        let failure = |error: ApiError| match error.code() {
            Some(404) => refuse("its volume has gone"),
            _ => self.outcome(&error, &format!("retain volume {name}"), "volumes"),
        };
        let volumes = Api::<PersistentVolume>::all(self.client.clone());
        let volume = bounded(CALL_TIMEOUT, volumes.get(name)).await.map_err(failure)?;
        // A claim can name any volume. Only the volume's own word shows that it is this namespace's.
        if volume.spec.and_then(|spec| spec.claim_ref?.uid).as_ref() != Some(&claim.uid) {
            return Err(refuse("its volume is not bound to it"));
        }
        if !aside.is_approved && volume.metadata.labels.unwrap_or_default().get(SET_ASIDE) != Some(&aside.proposal) {
            return Err(refuse("the ledger has a rebuild that is not approved, and that we did not begin"));
        }
        let patch = Patch::Merge(json!({
            "metadata": {
                "resourceVersion": volume.metadata.resource_version,
                "labels": {SET_ASIDE: aside.proposal},
                "annotations": {
                    "zk-autopilot.dev/namespace": self.namespace,
                    "zk-autopilot.dev/claim": claim.name,
                    "zk-autopilot.dev/pod": pod,
                },
            },
            "spec": {"persistentVolumeReclaimPolicy": "Retain"},
        }));
        let params = PatchParams { dry_run: run == Run::Dry, ..PatchParams::default() };
        let patched = bounded(CALL_TIMEOUT, volumes.patch(name, &params, &patch)).await.map_err(failure)?;
        match patched.spec.and_then(|spec| spec.persistent_volume_reclaim_policy).as_deref() {
            Some("Retain") => Ok(()),
            _ => Err(refuse("something keeps its volume's reclaim policy from being Retain")),
        }
    }

    async fn delete(&self, claim: &Claim, run: Run) -> Result<(), Outcome> {
        let claims = Api::<PersistentVolumeClaim>::namespaced(self.client.clone(), self.namespace);
        let deleted = bounded(CALL_TIMEOUT, claims.delete(&claim.name, &deletion(&claim.uid, run))).await;
        deleted.map(drop).map_err(|error| self.outcome(&error, &format!("delete claim {}", claim.name), "volumes"))
    }

    fn outcome(&self, error: &ApiError, what: &str, grant: &str) -> Outcome {
        match error.code() {
            None | Some(504) => Outcome::Unknown,
            Some(404 | 409) => Outcome::Stale,
            Some(403) => Outcome::Failed(FORBIDDEN.because(format!(
                "Cannot {what}: {error}. If the {grant} grant is missing, add this namespace to it in the chart's \
                 values; without the chart, run: kubectl apply -n {} -f deploy/kubernetes/{grant}-grant.yaml",
                self.namespace
            ))),
            Some(_) => Outcome::Failed(STEP_FAILED.because(format!("Cannot {what}: {error}."))),
        }
    }
}

pub fn eviction(pod: &str, uid: &str) -> Value {
    json!({
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod},
        "deleteOptions": {"preconditions": {"uid": uid}},
    })
}

fn deletion(uid: &str, run: Run) -> DeleteParams {
    let preconditions = Some(Preconditions { uid: Some(uid.to_owned()), resource_version: None });
    DeleteParams { dry_run: run == Run::Dry, preconditions, ..DeleteParams::default() }
}
