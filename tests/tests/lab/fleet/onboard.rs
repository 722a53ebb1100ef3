use serde_json::json;
use zk_lab::eventually;
use zk_lab::install::{Install, NAMESPACE};

use crate::controller::{deploy, pods};
use crate::sources::PRAVEGA_CRD;

#[tokio::test]
async fn what_is_discovered_can_be_applied_and_then_read_from_a_laptop() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().divergent().start());
    assert!(install.command("discover").stderr.contains("No ZooKeeper was found in namespace prod"));
    deploy(&install, &ensemble, 3).await;
    install.cluster.create_stateful_set("default", "no", 1).await;
    let labels = json!({"app": "other"});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "zookeeper/exporter:1"}]}});
    let metadata = json!({"name": "other", "namespace": NAMESPACE});
    let spec = json!({"selector": {"matchLabels": labels}, "template": pod});
    install.cluster.apply(
        &json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec}).to_string(),
    );
    install.cluster.apply(PRAVEGA_CRD);
    install.kubectl("wait crd/zookeeperclusters.zookeeper.pravega.io --for condition=Established --timeout 2m");
    install.cluster.apply(
        "{apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, metadata: {name: pv, namespace: prod}}",
    );
    install.cluster.create_stateful_set(NAMESPACE, "pv", 3).await;

    assert_eq!(install.command("discover").stdout.matches("kind:").count(), 2);
    install.cluster.apply(&install.command("discover -A").stdout);
    let listed =
        install.kubectl("get zke -A --no-headers -o custom-columns=:metadata.name,:spec.mode,:spec.pravega.name");
    assert_eq!(
        listed.split_whitespace().collect::<Vec<_>>().join(" "),
        "no Observe <none> pv Observe pv zk Observe <none>"
    );
    let again = install.command("discover -A");
    assert!(again.stdout.is_empty() && again.stderr.contains("Left out prod/zk"), "{again:?}");
    assert!(install.command("status zk").stdout.contains("no controller has written a status"));

    let controller = install.controller("a", "").await;
    install.await_waiting("zk", "observe_mode").await;
    let one = install.command("status zk");
    assert_eq!(one.stdout.lines().next(), Some("DEGRADED: quorum held, healthy voters 1 of 1, failure tolerance 0"));
    assert!(
        one.code == 1 && one.stdout.contains("member_not_voting") && one.stdout.contains("Next step: add"),
        "{one:?}"
    );
    let fleet = install.command("status -A").stdout;
    let last: Vec<_> = fleet.lines().last().unwrap().split_whitespace().take(8).collect();
    assert_eq!(
        (fleet.lines().count(), last.join(" ")),
        (4, "prod zk degraded 1/1 0 Observe observe_mode (add)".into())
    );

    assert!(controller.terminate().success());
    eventually("the status to be called stale", async || {
        Some(install.command("status zk")).filter(|it| it.code == 3 && it.stdout.contains("may be out of date"))
    })
    .await;
}
