//! The real deployers. Each runs in place of its imitation when a variable gives its path.

use std::path::Path;

use serde_json::{Value, json};

use crate::command::run;
use crate::{Namespace, Output, helm, kubectl};

/// The namespace of pravega's operator, which watches all others.
const OPERATORS: &str = "zk-test-pravega-operator";

/// Small enough for a dozen to share two cores.
const JVM_FLAGS: &str = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData";

/// A path that lacks the chart is an error, so that an imitation never passes for the original.
fn chart(variable: &str, within: &str) -> Option<String> {
    let chart = Path::new(&std::env::var_os(variable).filter(|path| !path.is_empty())?).join(within);
    assert!(chart.is_absolute(), "{variable} must be an absolute path");
    assert!(chart.join("Chart.yaml").is_file(), "{variable} is set, and {} has no Chart.yaml", chart.display());
    Some(chart.display().to_string())
}

pub(crate) fn pravega_chart() -> Option<String> {
    chart("ZK_CLUSTER_PRAVEGA", "charts/zookeeper-operator")
}

pub(crate) fn bitnami_chart() -> Option<String> {
    chart("ZK_CLUSTER_BITNAMI", "")
}

/// With its CRD. Its hooks only wait, and would pull an image.
pub(crate) fn install_operator(chart: &str) -> Result<String, String> {
    let image = "--set=image.repository=localhost/pravega/zookeeper-operator,image.tag=test,image.pullPolicy=Never";
    let cpu = "--set=resources.requests.cpu=50m";
    let objects = helm(&["template", "operator", chart, "--namespace", OPERATORS, "--no-hooks", image, cpu]).ok();
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": OPERATORS}});
    let apply = ["apply", "--server-side", "--namespace", OPERATORS, "--filename", "-"];
    run("kubectl", &apply, &format!("---\n{namespace}\n{objects}")).result()
}

/// Its CRD must go first, since only the operator ends its finalizers.
pub(crate) fn uninstall_operator() {
    kubectl(&["delete", "--ignore-not-found", "namespace", OPERATORS]).ok();
}

/// What a ZookeeperCluster needs besides the operator's defaults.
pub(crate) fn complete_pravega_spec(spec: &mut Value) {
    spec["image"]["repository"] = json!("localhost/pravega/zookeeper");
    spec["image"]["pullPolicy"] = json!("Never");
    spec["persistence"]["spec"] = json!({"resources": {"requests": {"storage": "1Gi"}}});
    spec["pod"] =
        json!({"env": [{"name": "JAVA_TOOL_OPTIONS", "value": JVM_FLAGS}], "resources": {"requests": {"cpu": "50m"}}});
    // On a busy machine the probe's two JVMs take longer than the default, and it is killed before it adds the member.
    spec["probes"] = json!({
        "readinessProbe": {"initialDelaySeconds": 10, "periodSeconds": 10, "timeoutSeconds": 60, "failureThreshold": 3},
        "livenessProbe": {"initialDelaySeconds": 60, "periodSeconds": 10, "timeoutSeconds": 10, "failureThreshold": 3},
    });
    spec["volumes"] = json!([{"name": "tmp", "emptyDir": {}}]);
    spec["volumeMounts"] = json!([{"name": "tmp", "mountPath": "/tmp"}]);
}

/// Installs or upgrades the release `zk`. `more` has further values.
pub(crate) fn release_bitnami(chart: &str, namespace: &Namespace, replicas: u32, tag: &str, more: &Value) -> Output {
    let agent = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:5005";
    let mut values = json!({
        "fullnameOverride": "zk",
        "replicaCount": replicas,
        "global": {"security": {"allowInsecureImages": true}},
        "image": {"registry": "localhost", "tag": tag, "pullPolicy": "Never"},
        "podLabels": {"app": "zk"},
        "persistence": {"size": "1Gi"},
        "resources": {"requests": {"cpu": "50m"}},
        "heapSize": 64,
        "jvmFlags": format!("{JVM_FLAGS} {agent}"),
    });
    more.as_object().into_iter().flatten().for_each(|(key, value)| values[key] = value.clone());
    let upgrade = ["upgrade", "--install", "zk", chart, "--namespace", &namespace.name, "--values", "-"];
    run("helm", &upgrade, &values.to_string())
}
