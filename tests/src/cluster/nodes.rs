//! Stands in for the scheduler and the kubelets of the StatefulSet `zk`. Pod N runs member N + 1, on `node-N`.
//!
//! As with most deployers, a pod is Ready once its member says `imok`. If it has the annotation `voters`, such as
//! `1 2 3`, its member starts with that list.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};

use super::{Cluster, connect};
use crate::Ensemble;
use crate::install::NAMESPACE;

const POLL: Duration = Duration::from_millis(100);
const NODES: u32 = 5;

pub struct Nodes {
    state: Arc<Mutex<State>>,
    worker: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

#[derive(Default)]
struct State {
    /// The members whose new pods stay pending.
    withheld: BTreeSet<u32>,
    /// The UID of the pod that each member runs in.
    running: BTreeMap<u32, String>,
}

impl Nodes {
    /// A member that runs already is taken over by its first pod.
    pub fn start(cluster: &Cluster, ensemble: Arc<Ensemble>) -> Self {
        let node = |index| format!("{{apiVersion: v1, kind: Node, metadata: {{name: node-{index}}}}}\n");
        cluster.apply(&format!("---\n{}", (0..NODES).map(node).collect::<Vec<_>>().join("---\n")));
        let ((keep_going, ended), state) = (mpsc::channel(), Arc::<Mutex<State>>::default());
        let (kubeconfig, shared) = (cluster.kubeconfig().to_owned(), state.clone());
        // Tests block their own thread while they run a command.
        let worker = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("no runtime");
            let pods = Api::namespaced(runtime.block_on(connect(&kubeconfig)), NAMESPACE);
            while ended.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                let mut state = shared.lock().unwrap_or_else(PoisonError::into_inner);
                // A call that fails is made again in the next round.
                _ = runtime.block_on(async { tokio::time::timeout(10 * POLL, state.sync(&pods, &ensemble)).await });
            }
        });
        Self { state, worker: Some((keep_going, worker)) }
    }

    /// The member's next pod stays pending, until this is called with `false`.
    pub fn withhold(&self, id: u32, is_withheld: bool) {
        let withheld = &mut self.state().withheld;
        _ = if is_withheld { withheld.insert(id) } else { withheld.remove(&id) };
    }

    /// Runs `action` while no member is being started or stopped.
    pub fn between_rounds<T>(&self, action: impl FnOnce() -> T) -> T {
        let _state = self.state();
        action()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    async fn sync(&mut self, api: &Api<Pod>, ensemble: &Ensemble) -> kube::Result<()> {
        let pods = api.list(&ListParams::default().labels("app=zk")).await?.items;
        self.running.retain(|&id, uid| {
            let stays =
                pods.iter().any(|pod| pod.uid().as_ref() == Some(uid) && pod.metadata.deletion_timestamp.is_none());
            if !stays {
                ensemble.stop_on_request(id);
            }
            stays
        });
        for pod in &pods {
            let (name, uid) = (pod.name_any(), pod.uid().unwrap_or_default());
            let id = name.trim_start_matches("zk-").parse::<u32>().expect("a pod of zk has an ordinal") + 1;
            let status = json!(pod.status);
            let report = |ready: &str| {
                let conditions = ["Ready", "ContainersReady"].map(|kind| json!({"type": kind, "status": ready}));
                let status = json!({"phase": "Running", "podIP": ensemble.ip(id), "conditions": conditions});
                Patch::Merge(json!({"metadata": {"uid": uid}, "status": status}))
            };
            if pod.metadata.deletion_timestamp.is_some() {
                let preconditions = kube::api::Preconditions { uid: Some(uid.clone()), resource_version: None };
                api.delete(&name, &DeleteParams::default().grace_period(0).preconditions(preconditions)).await?;
            } else if self.withheld.contains(&id) && !self.running.contains_key(&id) {
                continue;
            } else if pod.spec.as_ref().is_some_and(|spec| spec.node_name.is_none()) {
                let binding = json!({"metadata": {"name": name}, "target": {"name": format!("node-{}", id - 1)}});
                api.create_subresource::<_, Value>("binding", &name, &PostParams::default(), &binding).await?;
            } else if status["podIP"].is_null() {
                if self.running.insert(id, uid.clone()).is_none() && !ensemble.is_running(id) {
                    start(ensemble, id, pod);
                }
                api.patch_status(&name, &PatchParams::default(), &report("False")).await?;
            } else if status["conditions"][0]["status"] == "False" && ensemble.ask(id, "ruok") == "imok" {
                api.patch_status(&name, &PatchParams::default(), &report("True")).await?;
            }
        }
        Ok(())
    }
}

fn start(ensemble: &Ensemble, id: u32, pod: &Pod) {
    let ids = |list: &String| list.split(' ').map(|id| id.parse().expect("voters are ids")).collect::<Vec<_>>();
    match pod.annotations().get("voters").map(ids) {
        Some(voters) => ensemble.start_with(id, &voters, &[]),
        None => ensemble.restart(id),
    }
}

impl Drop for Nodes {
    fn drop(&mut self) {
        if let Some((keep_going, worker)) = self.worker.take() {
            drop(keep_going);
            _ = worker.join();
        }
    }
}
