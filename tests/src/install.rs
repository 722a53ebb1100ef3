//! A real API server with the CRD and the RBAC from deploy/, and controllers that run under that RBAC.

use std::ops::Deref;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::Value;

use crate::{Chart, Cluster, Output, Program, eventually_ok};

pub const NAMESPACE: &str = "prod";

pub struct Install {
    pub cluster: Rc<ClusterInUse>,
    kubeconfig: PathBuf,
}

/// With a fingerprint, the cluster is left for the next scenario.
pub struct ClusterInUse(Option<Cluster>, Option<Vec<Value>>);

impl Deref for ClusterInUse {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        self.0.as_ref().expect("it is there until the drop")
    }
}

impl Drop for ClusterInUse {
    fn drop(&mut self) {
        if let Some((cluster, fingerprint)) = self.0.take().zip(self.1.take()) {
            cluster.release(fingerprint);
        }
    }
}

impl Install {
    /// On a cluster that an earlier scenario has left, if there is one.
    pub async fn new() -> Self {
        if let Some((cluster, fingerprint)) = Cluster::reuse(&[NAMESPACE, "default"]).await {
            return Self::on(cluster, Some(fingerprint)).await;
        }
        let cluster = Self::start_cluster().await;
        apply_crd(&cluster);
        let fingerprint = cluster.fingerprint().await;
        Self::on(cluster, fingerprint).await
    }

    pub async fn without_crd() -> Self {
        Self::on(Self::start_cluster().await, None).await
    }

    async fn start_cluster() -> Cluster {
        let cluster = Cluster::start().await;
        cluster.apply(concat!(
            include_str!("../../deploy/kubernetes/namespace.yaml"),
            "---\n",
            include_str!("../../deploy/kubernetes/rbac.yaml")
        ));
        cluster.create_namespace(NAMESPACE).await;
        cluster
    }

    async fn on(cluster: Cluster, fingerprint: Option<Vec<Value>>) -> Self {
        let kubeconfig = cluster.kubeconfig_for("zk-autopilot", "zk-autopilot").await;
        Self { kubeconfig, cluster: Rc::new(ClusterInUse(Some(cluster), fingerprint)) }
    }

    /// Another install in the same cluster, with a service account in a namespace of its own.
    pub async fn in_second_namespace(&self) -> Self {
        self.cluster.create_namespace("second").await;
        self.cluster.apply(&Chart::default().namespace("second").render(&["rbac"]));
        Self { kubeconfig: self.cluster.kubeconfig_for("second", "zk-autopilot").await, cluster: self.cluster.clone() }
    }

    pub fn apply_crd(&self) {
        apply_crd(&self.cluster);
    }

    pub async fn controller(&self, identity: &str, flags: &str) -> Program {
        let args =
            ["controller", "--identity", identity].into_iter().chain(with_defaults(flags, "--lease-duration 6s"));
        Program::serve("zk-autopilot", args, &[("KUBECONFIG", self.kubeconfig.to_str().unwrap())]).await
    }

    pub fn apply(&self, name: &str, spec: &str) {
        self.cluster.apply(&manifest(name, spec));
    }

    /// A subcommand, as a person with every right runs it in the namespace of the resources.
    pub fn command(&self, args: &str) -> Output {
        let target = ["-n", NAMESPACE, "--kubeconfig", self.cluster.kubeconfig().to_str().unwrap()];
        Program::run("zk-autopilot", args.split(' ').chain(target))
    }

    /// What kubectl prints in the namespace of the resources.
    pub fn kubectl(&self, args: &str) -> String {
        let output = self.cluster.kubectl(["-n", NAMESPACE].into_iter().chain(args.split_whitespace()), None);
        assert!(output.success, "kubectl {args}: {}", output.stderr);
        output.stdout
    }

    pub async fn get(&self, path: String) -> Result<Value, String> {
        let request = http::Request::get(path).body(Vec::new()).unwrap();
        self.cluster.client().request(request).await.map_err(|error| error.to_string())
    }

    pub async fn post(&self, path: String, body: &str) -> Result<Value, String> {
        let request = http::Request::post(path).header("Content-Type", "application/json").body(body.into()).unwrap();
        self.cluster.client().request(request).await.map_err(|error| error.to_string())
    }

    pub async fn patch_status(&self, path: String, status: Value) {
        let request =
            http::Request::patch(format!("{path}/status")).header("Content-Type", "application/merge-patch+json");
        let request = request.body(serde_json::json!({"status": status}).to_string().into()).unwrap();
        self.cluster.client().request::<Value>(request).await.unwrap_or_else(|error| panic!("{path}: {error}"));
    }

    /// Fails while the status is of an earlier spec.
    pub async fn status(&self, name: &str) -> Result<Value, String> {
        let path = format!("/apis/zk-autopilot.dev/v1alpha1/namespaces/{NAMESPACE}/zookeeperensembles/{name}");
        let resource = self.get(path).await?;
        let status = &resource["status"];
        let current = status["observedGeneration"] == resource["metadata"]["generation"];
        if current { Ok(status.clone()) } else { Err(format!("{status:#}")) }
    }

    /// The first status for which `wanted` holds.
    pub async fn await_status(&self, name: &str, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually_ok(&format!("the status of {name} to show {what}"), async || {
            let status = self.status(name).await?;
            if wanted(&status) { Ok(status) } else { Err(format!("{status:#}")) }
        })
        .await
    }

    pub async fn await_waiting(&self, name: &str, reason: &str) -> Value {
        self.await_status(name, reason, |status| status["waiting"]["reason"] == reason).await
    }

    /// Waits until the Events are exactly these, oldest first, each as `reason action by`.
    pub async fn await_events(&self, expected: &[&str]) {
        eventually_ok("an Event for each step", async || {
            let list = self.get(format!("/apis/events.k8s.io/v1/namespaces/{NAMESPACE}/events")).await?;
            let line = |event: &Value| ["reason", "action", "reportingInstance"].map(|key| text(&event[key])).join(" ");
            let found: Vec<_> = list["items"].as_array().unwrap().iter().map(line).collect();
            if found == expected { Ok(()) } else { Err(format!("{found:?}")) }
        })
        .await;
    }
}

fn apply_crd(cluster: &Cluster) {
    cluster.apply(&Program::run("zk-autopilot", ["crd"]).stdout);
}

pub fn manifest(name: &str, spec: &str) -> String {
    let metadata = format!("{{name: {name}, namespace: {NAMESPACE}}}");
    format!("apiVersion: zk-autopilot.dev/v1alpha1\nkind: ZookeeperEnsemble\nmetadata: {metadata}\nspec: {{{spec}}}\n")
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `True Reason`
pub fn condition(status: &Value, kind: &str) -> String {
    let found = status["conditions"].as_array().unwrap().iter().find(|condition| condition["type"] == kind).unwrap();
    format!("{} {}", text(&found["status"]), text(&found["reason"]))
}

/// `flags`, and those of `defaults` and of a quick probe that are not among them.
pub fn with_defaults<'a>(flags: &'a str, defaults: &'a str) -> Vec<&'a str> {
    let defaults: Vec<_> = defaults.split(' ').chain(["--interval", "200ms"]).collect();
    let missing = defaults.chunks(2).filter(|pair| !flags.contains(pair[0])).flatten().copied();
    flags.split_whitespace().chain(missing).collect()
}
