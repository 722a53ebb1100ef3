use serde_json::{Value, json};

use crate::controller::{deploy, pods};
use zk_lab::install::{Install, NAMESPACE, text};

/// Puts the pod on a node, as the scheduler would. The node's name is its zone's with a digit.
fn schedule(install: &Install, pod: &str, node: &str) {
    let labels = json!({"topology.kubernetes.io/zone": node.trim_end_matches(char::is_numeric)});
    install
        .cluster
        .apply(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node, "labels": labels}}).to_string());
    let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod}, "target": {"name": node}});
    let output = install.cluster.kubectl(["create", "-n", NAMESPACE, "-f", "-"], Some(&binding.to_string()));
    assert!(output.success, "{output:?}");
}

fn report(install: &Install, pod: &str, status: Value) {
    let patch = json!({"status": status}).to_string();
    let args = ["patch", "-n", NAMESPACE, "pod", pod, "--subresource", "status", "--type", "merge", "-p", &patch];
    let output = install.cluster.kubectl(args, None);
    assert!(output.success, "{output:?}");
}

#[tokio::test]
async fn the_status_says_where_the_quorum_is_concentrated_and_why_a_member_is_down() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().voters(3).start());
    deploy(&install, &ensemble, 3).await;
    [("zk-0", "east1"), ("zk-1", "west1"), ("zk-2", "west2")]
        .into_iter()
        .for_each(|(pod, node)| schedule(&install, pod, node));
    install.apply("orders", "statefulSet: {name: zk}");
    let controller = install.controller("a", "").await;
    let status =
        install.await_status("orders", "a finding", |it| it["findings"][0]["kind"] == "shared_failure_domain").await;
    assert_eq!(status["findings"][0]["message"], "Losing zone west would lose the quorum: it holds 2 of 3 voters.");
    controller.await_metric("zookeeper_ensemble_finding", &[("kind", "shared_failure_domain")], 1).await;

    ensemble.kill(3);
    let last = json!({"exitCode": 1, "reason": "Error", "message": "RuntimeException: My id 3 not in the peer list"});
    let container = json!({
        "name": "zookeeper", "image": "zookeeper", "imageID": "", "ready": false, "restartCount": 1,
        "state": {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 10s"}},
        "lastState": {"terminated": last},
    });
    report(&install, "zk-2", json!({"conditions": [], "containerStatuses": [container]}));
    let cause = "Its pod is not ready, on node west2. It waits: CrashLoopBackOff. It last exited with code 1 (Error), \
                 saying that its id is not in the peer list. Its name does not resolve";
    // If it was the leader, the others have causes too until they have elected one.
    let is_alone =
        |it: &Value| text(&it["members"][2]["cause"]).starts_with(cause) && it["members"][0]["cause"].is_null();
    assert_eq!(install.await_status("orders", cause, is_alone).await["members"][0]["node"], "east1");
    assert!(install.command("status orders").stdout.contains("CrashLoopBackOff"));
}

#[tokio::test]
async fn ready_pods_that_cannot_be_reached_leave_the_quorum_unknown_and_unready_ones_leave_it_lost() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().voters(3).start());
    deploy(&install, &ensemble, 3).await;
    // A frozen server takes the connection and says nothing, as a mesh's proxy does.
    [1, 2].into_iter().for_each(|id| ensemble.freeze(id));
    install.apply("orders", "statefulSet: {name: zk}");
    let _controller = install.controller("a", "").await;
    let status =
        install.await_status("orders", "one without a quorum", |it| it["members"][2]["state"] == "not serving").await;
    assert_eq!(status["quorum"], "unknown");
    report(&install, "zk-0", json!({"conditions": []}));
    install.await_status("orders", "the loss", |status| status["quorum"] == "lost").await;

    install.apply("orders", "statefulSet: {name: zk, clusterDomain: example.org}, probeBy: DNS");
    let status = install.await_waiting("orders", "invalid_resource").await;
    assert!(text(&status["waiting"]["message"]).contains("--allow-members"), "{status:#}");
}
