//! What the resources of one controller share, on a real API server.

use base64::Engine;
use serde_json::{Value, json};
use zk_lab::install::{Install, NAMESPACE, manifest};
use zk_lab::{Authority, Subnet, eventually};

const COUNT: u32 = 40;
const HELD: &str = "zookeeper_autopilot_lease_held";

/// Resources `zk-0` and so on, each for a StatefulSet of its name that has one pod. Nothing listens at its address.
async fn create_fleet(install: &Install, subnet: &Subnet) {
    let mut manifests = Vec::new();
    for index in 0..COUNT {
        let name = format!("zk-{index}");
        install.cluster.create_stateful_set(NAMESPACE, &name, 1).await;
        install.cluster.create_pod(NAMESPACE, &name, 0, subnet.ip(index + 1)).await;
        manifests.push(manifest(&name, &format!("statefulSet: {{name: {name}}}")));
    }
    install.cluster.apply(&manifests.join("---\n"));
}

/// Waits until the status says of each member that its pod is missing, or that it is there.
async fn await_pods(install: &Install, name: &str, expected: &[bool]) {
    let has_pod = |member: &Value| !member.to_string().contains("no pod");
    let shows =
        |status: &Value| status["members"].as_array().is_some_and(|it| it.iter().map(has_pod).eq(expected.to_vec()));
    install.await_status(name, &format!("the pods {expected:?}"), shows).await;
}

#[tokio::test]
async fn they_share_one_watch_of_each_kind_and_each_sees_only_its_own_pods() {
    let (install, subnet) = (Install::new().await, Subnet::claim());
    let cluster = &install.cluster;
    create_fleet(&install, &subnet).await;
    // Its pods would have the names of the other StatefulSets.
    cluster.create_stateful_set(NAMESPACE, "zk", 2).await;
    install.apply("zk", "statefulSet: {name: zk}");
    let lists =
        async || cluster.requests("pods", "", &["LIST"]).await + cluster.requests("statefulsets", "", &["LIST"]).await;
    let before = lists().await;

    let controller = install.controller("a", "--interval 1h --lease-duration 1h").await;
    controller.await_metric(HELD, &[], COUNT + 1).await;
    await_pods(&install, &format!("zk-{}", COUNT - 1), &[true]).await;
    await_pods(&install, "zk", &[false, false]).await;
    assert_eq!(lists().await - before, 2);
    let connections = controller.connections_to(cluster.address());
    assert!((3..30).contains(&connections), "{connections} connections");

    cluster.create_pod(NAMESPACE, "zk", 1, subnet.ip(COUNT + 1)).await;
    await_pods(&install, "zk", &[false, true]).await;
    cluster.delete_pod(NAMESPACE, "zk-1", 0).await;
    await_pods(&install, "zk-1", &[false]).await;
    // A pod that the selector no longer matches is not the set's.
    install.kubectl("label pod zk-1 app=other --overwrite");
    await_pods(&install, "zk", &[false, false]).await;
}

#[tokio::test]
async fn with_no_right_to_watch_every_namespace_each_reads_its_own_objects() {
    let (install, subnet) = (Install::new().await, Subnet::claim());
    let rbac = include_str!("../../../deploy/kubernetes/rbac.yaml");
    install.cluster.apply(&rbac.replace("[pods], verbs: [list, watch]", "[pods], verbs: [get]"));
    install.kubectl("create role pods --verb=list,watch --resource=pods");
    install.kubectl("create rolebinding pods --role=pods --serviceaccount=zk-autopilot:zk-autopilot");
    install.cluster.create_stateful_set(NAMESPACE, "zk", 1).await;
    install.apply("orders", "statefulSet: {name: zk}");

    let controller = install.controller("a", "").await;
    await_pods(&install, "orders", &[false]).await;
    install.cluster.create_pod(NAMESPACE, "zk", 0, subnet.ip(1)).await;
    await_pods(&install, "orders", &[true]).await;
    assert_eq!(controller.log().matches("cannot watch pods").count(), 1, "{}", controller.log());
}

#[tokio::test]
async fn their_leases_are_renewed_while_every_status_write_hangs() {
    let (install, subnet) = (Install::new().await, Subnet::claim());
    create_fleet(&install, &subnet).await;
    // It accepts connections, and never answers.
    let webhook = std::net::TcpListener::bind((subnet.ip(COUNT + 1), 0)).unwrap();
    let ca = base64::prelude::BASE64_STANDARD.encode(Authority::default().certificate());
    let rule = json!({
        "apiGroups": ["zk-autopilot.dev"], "apiVersions": ["*"], "operations": ["UPDATE"],
        "resources": ["zookeeperensembles/status"],
    });
    let hook = json!({
        "name": "hangs.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule],
        "clientConfig": {"url": format!("https://{}", webhook.local_addr().unwrap()), "caBundle": ca},
    });
    let (version, kind) = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration");
    let configuration = json!({"apiVersion": version, "kind": kind, "metadata": {"name": "hangs"}, "webhooks": [hook]});
    install.cluster.apply(&configuration.to_string());

    let controller = install.controller("a", "--interval 1s --lease-duration 15s").await;
    // That takes longer than a Lease lasts.
    let timeouts = async || (controller.log().matches("did not answer in time").count() > 12).then_some(());
    eventually("four rounds of status writes to time out", timeouts).await;
    assert_eq!(controller.metric(HELD, &[]).await, Some(COUNT.into()));
    let log = controller.log();
    assert!(!log.contains("no longer holding") && !log.contains("renewed late"), "{log}");

    install.kubectl("delete validatingwebhookconfiguration hangs");
    await_pods(&install, &format!("zk-{}", COUNT - 1), &[true]).await;
}
