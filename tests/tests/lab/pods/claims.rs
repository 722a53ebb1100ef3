use serde_json::{Value, json};
use zk_lab::install::{Install, NAMESPACE, text};

use super::{claim_spec, start_pods, stateful_set};
use crate::controller::pods;

#[tokio::test]
async fn a_restored_claim_without_labels_is_found_by_its_name() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().start());
    stateful_set(&install, 3, &["data"], json!({}), json!({"image": "zookeeper"}));
    start_pods(&install, &ensemble, 3).await;
    install.apply("orders", "statefulSet: {name: zk}");
    let _controller = install.controller("a", "").await;
    install.await_waiting("orders", "nothing_to_do").await;

    let create = |name: &str, labels: Value| {
        let metadata = json!({"name": name, "namespace": NAMESPACE, "labels": labels});
        let claim =
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": claim_spec()});
        install.cluster.apply(&claim.to_string());
    };
    for stranger in ["data-zk-1-old", "log-zk-1", "data-kafka-1"] {
        create(stranger, json!({"app": "zk"}));
    }
    install.cluster.scale(NAMESPACE, "zk", 1).await;
    for id in [3, 2] {
        ensemble.kill(id);
        install.cluster.delete_pod(NAMESPACE, "zk", id - 1).await;
    }
    let says_gone = |status: &Value| text(&status["recovery"]["message"]).contains("whose volume is gone");
    let status = install.await_status("orders", "that the volumes are gone", says_gone).await;
    assert_eq!(status["recovery"]["commands"], json!(["zk-autopilot recover orders -n prod"]));

    create("data-zk-1", json!({}));
    let status = install.await_status("orders", "a way back", |status| !says_gone(status)).await;
    assert!(text(&status["recovery"]["message"]).contains("`zk-autopilot recover orders -n prod`"));
    assert_eq!(status["recovery"]["commands"], json!(["kubectl scale -n prod statefulset zk --replicas=2"]));
}

#[tokio::test]
async fn a_quorum_that_stays_lost_calls_for_recover_until_it_is_back() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().start());
    stateful_set(&install, 3, &["data"], json!({}), json!({"image": "zookeeper"}));
    start_pods(&install, &ensemble, 3).await;
    install.apply("orders", "statefulSet: {name: zk}, policy: {deadAfter: 2s}");
    let _controller = install.controller("a", "").await;
    [2, 3].into_iter().for_each(|id| ensemble.kill(id));
    let status = install.await_status("orders", "a way back", |status| status["recovery"].is_object()).await;
    assert_eq!(status["recovery"]["commands"], json!(["zk-autopilot recover orders -n prod"]));
    ensemble.restart(2);
    install.await_status("orders", "no more of it", |status| status["recovery"].is_null()).await;
}
