//! A scenario's own namespace. It is described if the scenario fails, and deleted either way.

use serde_json::Value;

use crate::command::{run, run_until};
use crate::{Output, eventually, get, items, kubectl, repository};

/// Commands and reads in one namespace.
#[derive(Clone)]
pub struct Namespace {
    pub name: String,
}

impl Namespace {
    pub fn kubectl(&self, arguments: &[&str]) -> Output {
        kubectl(&[&["--namespace", &self.name], arguments].concat())
    }

    /// Runs `zk-autopilot` as a person would, on this machine.
    pub fn autopilot(&self, arguments: &[&str]) -> Output {
        run(autopilot(), &[arguments, &["--namespace", &self.name]].concat(), "")
    }

    /// The same, and kills it at the first line of its output that `is_last` picks.
    pub fn autopilot_until(&self, arguments: &[&str], is_last: impl FnMut(&str) -> bool) -> Output {
        run_until(autopilot(), &[arguments, &["--namespace", &self.name]].concat(), is_last)
    }

    pub fn shell(&self, line: &str) -> Output {
        run("sh", &["-c", line], "")
    }

    pub fn apply(&self, manifest: &Value) {
        run("kubectl", &["apply", "--namespace", &self.name, "--filename", "-"], &manifest.to_string()).ok();
    }

    pub fn patch(&self, object: &str, patch: &Value) -> Output {
        self.kubectl(&["patch", object, "--type", "merge", "--patch", &patch.to_string()])
    }

    /// The path of `rest`, such as `pods/zk-0`, in an API such as `v1` or `apps/v1`.
    pub fn path(&self, api: &str, rest: &str) -> String {
        format!("/{}/{api}/namespaces/{}/{rest}", if api.contains('/') { "apis" } else { "api" }, self.name)
    }

    pub fn get(&self, api: &str, rest: &str) -> Value {
        get(&self.path(api, rest))
    }

    fn describe(&self) {
        let show = |output: Output| println!("$ {}\n{}{}", output.command, output.stdout, output.stderr);
        show(self.kubectl(&["get", "zookeeperensembles", "--output", "yaml"]));
        show(self.kubectl(&[
            "get",
            "statefulsets,pods,persistentvolumeclaims,poddisruptionbudgets",
            "--output",
            "wide",
        ]));
        show(self.kubectl(&["events", "--types", "Warning"]));
        for pod in items(&self.get("v1", "pods?labelSelector=app%3Dzk")["items"]) {
            show(self.kubectl(&["logs", "--tail", "15", pod["metadata"]["name"].as_str().unwrap_or_default()]));
        }
        let log = crate::install::logs();
        println!("The controller's lines about {}:", self.name);
        log.lines().filter(|line| line.contains(&self.name)).for_each(|line| println!("{line}"));
    }
}

fn autopilot() -> std::path::PathBuf {
    std::env::var_os("ZK_CLUSTER_AUTOPILOT").map_or(repository("target/image/zk-autopilot"), From::from)
}

/// Owns a namespace.
pub(crate) struct Tenancy(pub Namespace);

impl Tenancy {
    pub fn begin(scenario: &str) -> Self {
        let namespace = Namespace { name: format!("zk-test-{scenario}-{}", std::process::id()) };
        kubectl(&["create", "namespace", &namespace.name]).ok();
        eventually("the namespace to admit pods", || !namespace.get("v1", "serviceaccounts/default").is_null());
        Self(namespace)
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.describe();
            if std::env::var_os("ZK_CLUSTER_KEEP").is_some() {
                return;
            }
        }
        let _ = kubectl(&["delete", "namespace", &self.0.name, "--wait=false"]);
    }
}
