//! Reads the end of an exited container's log, once for each exit and in the background.
//!
//! That takes the volumes grant. Without it there is only the termination message. The status never shows the log's
//! text.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use futures::AsyncReadExt;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::LogParams;
use tokio::task::JoinSet;
use tracing::debug;

use super::exit_cause::ExitCause;
use super::facts::Workload;
use super::pod::PodFacts;
use crate::layers::k8s::api::{CALL_TIMEOUT, bounded};

const TAIL_LINES: i64 = 200;
const TAIL_BYTES: u32 = 256 << 10;

/// The pod's UID, and the container's id.
type ExitId = (String, String);

/// What the logs have said, for as long as some watch follows the exit. It belongs to the process, because a workload
/// that is read afresh must equal the one that is watched.
static CAUSES: Mutex<BTreeMap<ExitId, Weak<OnceLock<ExitCause>>>> = Mutex::new(BTreeMap::new());

fn exit_id(facts: &PodFacts) -> Option<ExitId> {
    Some((facts.pod.uid.clone(), facts.exited.as_ref()?.container_id.clone()))
}

/// Adds what has been read so far, and reads nothing.
pub fn with_exit_causes(mut workload: Workload) -> Workload {
    let causes = CAUSES.lock().unwrap_or_else(PoisonError::into_inner);
    for (_, facts) in workload.pods.iter_mut() {
        if let Some(cause) = exit_id(facts).and_then(|id| causes.get(&id)?.upgrade()?.get().copied()) {
            facts.learn(cause);
        }
    }
    workload
}

#[derive(Default)]
pub struct ExitLogs {
    followed: BTreeMap<ExitId, Arc<OnceLock<ExitCause>>>,
    reads: JoinSet<()>,
}

impl ExitLogs {
    /// Starts to read the log of each exit that is new, and forgets those that are past.
    pub fn follow(&mut self, api: &Api<Pod>, workload: &Workload) {
        let mut causes = CAUSES.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = std::mem::take(&mut self.followed);
        for facts in workload.pods.values() {
            let Some((id, exited)) = exit_id(facts).zip(facts.exited.as_ref()) else { continue };
            let cause = causes.get(&id).and_then(Weak::upgrade).unwrap_or_default();
            if !earlier.contains_key(&id) && cause.get().is_none() {
                let params = LogParams {
                    container: Some(workload.set.container.clone()),
                    previous: exited.is_previous,
                    tail_lines: Some(TAIL_LINES),
                    limit_bytes: Some(TAIL_BYTES.into()),
                    ..LogParams::default()
                };
                let (api, name, cause) = (api.clone(), facts.pod.name.clone(), cause.clone());
                self.reads.spawn(async move {
                    match tail(&api, &name, &params).await {
                        Ok(log) => _ = cause.set(ExitCause::of(&log)),
                        Err(why) => debug!("cannot tell from its log why pod {name} exited: {why}"),
                    }
                });
            }
            causes.insert(id.clone(), Arc::downgrade(&cause));
            self.followed.insert(id, cause);
        }
        drop(earlier);
        causes.retain(|_, cause| cause.strong_count() > 0);
    }

    /// Gives `None` at once if no log is being read.
    pub async fn next_read(&mut self) -> Option<()> {
        self.reads.join_next().await.map(drop)
    }
}

async fn tail(api: &Api<Pod>, name: &str, params: &LogParams) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = async {
        let stream = api.log_stream(name, params).await?;
        std::pin::pin!(stream).take(TAIL_BYTES.into()).read_to_end(&mut bytes).await.map_err(kube::Error::ReadEvents)
    };
    match bounded(CALL_TIMEOUT, read).await.map_err(|error| error.to_string())? {
        // The limit cuts off the last lines, which are those that count.
        length if length >= TAIL_BYTES as usize => Err("its last lines are too long".to_owned()),
        _ => Ok(String::from_utf8_lossy(&bytes).into_owned()),
    }
}
