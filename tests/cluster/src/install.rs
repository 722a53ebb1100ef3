//! The autopilot's install. Most scenarios share one; those that disturb it have the cluster to themselves.

use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::{Namespace, eventually, get, items, kubectl};

const HOME: &str = "zk-autopilot";
const OVERLAY: &str = "tests/cluster/install";
const SELECTOR: &str = "app.kubernetes.io/name=zk-autopilot";

static CLUSTER: RwLock<()> = RwLock::new(());
static INSTALLED: Mutex<bool> = Mutex::new(false);

/// A further right in one namespace.
#[derive(Clone, Copy)]
pub enum Grant {
    Evictions,
    Volumes,
}

impl Grant {
    pub fn give(self, namespace: &Namespace) {
        let file = match self {
            Self::Evictions => "deploy/kubernetes/evictions-grant.yaml",
            Self::Volumes => "deploy/kubernetes/volumes-grant.yaml",
        };
        namespace.kubectl(&["apply", "--server-side", "--filename", file]).ok();
    }
}

/// The right to disturb the install, since no other scenario is running.
pub struct Install {
    _alone: RwLockWriteGuard<'static, ()>,
}

impl Install {
    /// Makes sure of the install, and keeps it undisturbed while the guard lives.
    pub fn shared() -> RwLockReadGuard<'static, ()> {
        let sharing = CLUSTER.read().unwrap_or_else(PoisonError::into_inner);
        install_once();
        sharing
    }

    pub fn exclusive() -> Self {
        let _alone = CLUSTER.write().unwrap_or_else(PoisonError::into_inner);
        install_once();
        Self { _alone }
    }

    /// A cluster without the autopilot.
    pub fn absent() -> Self {
        let install = Self { _alone: CLUSTER.write().unwrap_or_else(PoisonError::into_inner) };
        *INSTALLED.lock().unwrap_or_else(PoisonError::into_inner) = false;
        uninstall();
        install
    }

    /// Installs or upgrades with kustomize.
    pub fn apply(&self, directory: &str) {
        apply(directory);
    }

    /// The names of the controller's pods.
    pub fn pods(&self) -> Vec<String> {
        pods()
    }

    /// Takes away every replica at once, and waits for new ones, which know only what was written down.
    pub fn kill(&self) {
        let killed = pods();
        kubectl(&["delete", "pods", "--namespace", HOME, "--selector", SELECTOR, "--force", "--grace-period=0"]).ok();
        eventually("new controller pods", || {
            let running = pods();
            running.len() == killed.len() && running.iter().all(|pod| !killed.contains(pod))
        });
    }
}

fn install_once() {
    let mut installed = INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
    if !*installed {
        // An earlier run may have left pods of an older image under the same tag.
        uninstall();
        apply(OVERLAY);
        *installed = true;
    }
}

fn apply(directory: &str) {
    kubectl(&["apply", "--kustomize", directory]).ok();
    kubectl(&["rollout", "status", "--namespace", HOME, "deployment/zk-autopilot", "--timeout=4m"]).ok();
}

/// pravega's CRD goes too, so that the controller always starts without it.
fn uninstall() {
    let delete = |what: &[&str]| kubectl(&[&["delete", "--ignore-not-found"], what].concat()).ok();
    delete(&["--filename", "deploy/kubernetes/volumes-grant.yaml", "--namespace", HOME]);
    delete(&["--filename", "tests/cluster/manifests/pravega-crd.yaml"]);
    crate::originals::uninstall_operator();
    delete(&["--kustomize", OVERLAY]);
}

fn pods() -> Vec<String> {
    let pods = get(&format!("/api/v1/namespaces/{HOME}/pods?labelSelector={}", SELECTOR.replace('=', "%3D")));
    items(&pods["items"]).iter().filter_map(|pod| pod["metadata"]["name"].as_str()).map(str::to_owned).collect()
}

pub(crate) fn logs() -> String {
    kubectl(&["logs", "--namespace", HOME, "--selector", SELECTOR, "--prefix", "--tail=-1"]).stdout
}
