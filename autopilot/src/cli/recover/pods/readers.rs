//! The pods that run this program beside the members' volumes, and the requests to them.

use std::cell::Cell;
use std::time::Duration;

use itertools::Itertools;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{AttachParams, DeleteParams, ListParams, PostParams, Preconditions};
use kube::{Api, ResourceExt};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use zk_exporter::process::duration::show;

use super::objects::{IMAGE_ANNOTATION, READER_CONTAINER, READER_LABEL, Templates, reader_name};
use crate::layers::cli::recover::request::{Request, SUBCOMMAND, Streams, exchange};
use crate::layers::k8s::{ApiError, CALL_TIMEOUT, bounded};

const POLL: Duration = Duration::from_millis(250);
/// For a pod to start or to go. A cloud's volume can take a minute to move to another node.
const POD_TIME: Duration = Duration::from_secs(120);

pub struct Readers {
    pub pods: Api<Pod>,
    pub templates: Templates,
    /// The owner of the data, where the template leaves the user to the server's image.
    pub user: Cell<Option<(u32, u32)>>,
    pub wait: Duration,
}

pub fn node_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

/// It is no failure that someone else has just made an object, or deleted it.
pub fn settled<T>(what: &str, outcome: Result<T, ApiError>) -> Result<(), String> {
    match outcome {
        Err(error) if !matches!(error.code(), Some(404 | 409)) => Err(format!("Cannot {what}: {error}.")),
        _ => Ok(()),
    }
}

impl Readers {
    pub async fn request(&self, member: &str, request: &Request) -> Result<Value, String> {
        let name = self.start(member).await?;
        let params = AttachParams::default().container(READER_CONTAINER).stdin(true);
        let process = bounded(CALL_TIMEOUT, self.pods.exec(&name, ["zk-autopilot", SUBCOMMAND], &params)).await;
        let mut process = process.map_err(|error| format!("Cannot run a command in pod {name}: {error}."))?;
        let ((input, output), errors) =
            &mut process.stdin().zip(process.stdout()).zip(process.stderr()).ok_or("The command has no streams.")?;
        exchange(&format!("Pod {name}"), Streams { input, output, errors }, request, self.wait).await
    }

    /// One that an earlier run has left is used again.
    async fn start(&self, member: &str) -> Result<String, String> {
        let (name, user) = (reader_name(member), self.user.get());
        let is_running = async |found: Option<Pod>| {
            let Some(pod) = found else {
                let beside = self.get(member).await?;
                let reader = self.templates.reader(member, beside.as_ref().and_then(node_of), user);
                let reader = serde_json::from_value(reader).map_err(|error| error.to_string())?;
                let created = bounded(CALL_TIMEOUT, self.pods.create(&PostParams::default(), &reader)).await;
                return settled(&format!("make pod {name}"), created).map(|()| false);
            };
            let container = pod.spec.iter().flat_map(|spec| &spec.containers).find(|it| it.name == READER_CONTAINER);
            let runs_as = container.and_then(|it| it.security_context.as_ref()?.run_as_user);
            // An admission webhook may have changed the image in the spec.
            let fits = pod.annotations().get(IMAGE_ANNOTATION) == Some(&self.templates.image)
                && user.is_none_or(|(user, _)| runs_as == Some(user.into()));
            match pod.status.as_ref().and_then(|status| status.phase.as_deref()) {
                _ if !pod.labels().contains_key(READER_LABEL) => {
                    Err(format!("Pod {name} is in the way, and not ours."))
                }
                _ if pod.metadata.deletion_timestamp.is_some() => Ok(false),
                Some("Running") if fits => Ok(true),
                Some("Pending") | None if fits => Ok(false),
                _ => self.delete(&pod).await.map(|()| false),
            }
        };
        self.until(&name, "start", is_running).await.map(|()| name)
    }

    pub async fn get(&self, name: &str) -> Result<Option<Pod>, String> {
        let found = bounded(CALL_TIMEOUT, self.pods.get_opt(name)).await;
        found.map_err(|error| format!("Cannot read pod {name}: {error}."))
    }

    /// The server keeps nothing in memory that is not in its log, so it needs no grace period.
    pub async fn delete(&self, pod: &Pod) -> Result<(), String> {
        let only_this = Preconditions { uid: pod.uid(), resource_version: None };
        let (name, params) = (pod.name_any(), DeleteParams::default().grace_period(1).preconditions(only_this));
        settled(&format!("delete pod {name}"), bounded(CALL_TIMEOUT, self.pods.delete(&name, &params)).await)
    }

    /// `verb` says what the pod is waited for to do.
    pub async fn until(
        &self,
        name: &str,
        verb: &str,
        is_so: impl AsyncFn(Option<Pod>) -> Result<bool, String>,
    ) -> Result<(), String> {
        let deadline = Instant::now() + POD_TIME.min(self.wait);
        loop {
            let pod = self.get(name).await?;
            let why = pod.as_ref().map(why_waiting).unwrap_or_default();
            if is_so(pod).await? {
                return Ok(());
            }
            if Instant::now() > deadline {
                return Err(format!("Pod {name} did not {verb} in {}. {why}", show(POD_TIME.min(self.wait))));
            }
            sleep(POLL).await;
        }
    }

    pub async fn remove_all(&self) -> Result<(), String> {
        let params = ListParams::default().labels(&format!("{READER_LABEL}={}", self.templates.facts.name));
        let pods = bounded(CALL_TIMEOUT, self.pods.list(&params)).await.map_err(|error| error.to_string())?;
        futures::future::try_join_all(pods.iter().map(|pod| self.delete(pod))).await.map(drop)
    }
}

fn why_waiting(pod: &Pod) -> String {
    let status = pod.status.clone().unwrap_or_default();
    let unscheduled = status.conditions.into_iter().flatten().filter(|it| it.type_ == "PodScheduled");
    let waiting = status.container_statuses.into_iter().flatten().filter_map(|it| it.state?.waiting);
    let reasons = waiting.flat_map(|it| it.reason.into_iter().chain(it.message));
    let why = unscheduled.filter_map(|it| it.message).chain(reasons).chain(status.message).join(": ");
    format!("{why} `kubectl describe pod` says more.").trim_start().to_owned()
}
