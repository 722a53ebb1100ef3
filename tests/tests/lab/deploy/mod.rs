//! What is in deploy/, as the tools that users would give it to judge it.

mod examples;
mod helm;
mod image;
mod kubectl;
mod stackable;
mod volumes;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use zk_lab::{Cluster, eventually};

const CONTROLLER: &str = "system:serviceaccount:zk-autopilot:zk-autopilot";

/// The path of something in deploy/.
pub fn shipped(path: &str) -> String {
    format!("{}/../deploy/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.as_ref().display()))
}

/// What the command prints. It must succeed.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// What kubectl prints. It must succeed with no warning.
fn kubectl(cluster: &Cluster, args: &str) -> String {
    let output = cluster.kubectl(args.split_whitespace(), None);
    assert!(output.success && output.stderr.is_empty(), "kubectl {args}: {}", output.stderr);
    output.stdout
}

fn get(cluster: &Cluster, what: &str) -> Value {
    serde_json::from_str(&kubectl(cluster, &format!("get {what} -o json"))).unwrap()
}

/// Waits until the controller may, or may not, make a request that is written as for `kubectl auth can-i`.
async fn await_right(cluster: &Cluster, request: &str, granted: bool) {
    let args = format!("auth can-i --as {CONTROLLER} {request}");
    let answer = if granted { "yes" } else { "no" };
    let answered = async || cluster.kubectl(args.split_whitespace(), None).stdout.starts_with(answer).then_some(());
    eventually(&format!("the answer {answer} to {request}"), answered).await;
}

/// Makes a pod as the Deployment's ReplicaSet would, and gives it back.
fn create_pod(cluster: &Cluster) -> Value {
    let template = &get(cluster, "-n zk-autopilot deployment zk-autopilot")["spec"]["template"];
    let metadata = json!({"name": "replica", "namespace": "zk-autopilot", "labels": template["metadata"]["labels"]});
    cluster
        .apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}).to_string());
    get(cluster, "-n zk-autopilot pod replica")
}

/// Stands in for the CRD of another project.
pub fn foreign_crd(group: &str, version: &str, kind: &str) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced",
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    })
    .to_string()
}
