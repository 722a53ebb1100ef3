//! The Lease, on a real API server.

use std::time::Instant;

use zk_lab::install::{Install, NAMESPACE, manifest};
use zk_lab::{Ensemble, Program, eventually};

use crate::autopilot::{await_history, steps};

const IDLE: &str = "statefulSet: {name: none}";

async fn holds(controller: &Program) -> bool {
    controller.metric("zookeeper_autopilot_lease_held", &[]).await == Some(1.0)
}

/// Prints how long it took, since speed is measured and not asserted.
async fn await_holding(controller: &Program, after: &str, since: Instant) {
    eventually("it to hold the Lease", async || holds(controller).await.then_some(())).await;
    println!("the Lease passed on {:.2?} after {after}", since.elapsed());
}

#[tokio::test]
async fn sigterm_hands_over_a_lease_that_would_last_an_hour_even_in_the_middle_of_a_probe() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(1));
    ensemble.freeze(1);
    install.cluster.apply(&format!(
        "{{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {{name: zk-autopilot-orders, namespace: {NAMESPACE}}}}}"
    ));
    install.apply("orders", &format!("members: ['{}']", ensemble.address(1)));
    let flags = "--allow-members 127.* --lease-duration 1h --interval 1s --timeout 1h";
    let a = install.controller("a", flags).await;
    a.await_metric("zookeeper_autopilot_lease_held", &[], 1).await;
    let b = install.controller("b", flags).await;
    b.await_metric("zookeeper_autopilot_lease_held", &[], 0).await;

    let since = Instant::now();
    assert!(a.terminate().success());
    await_holding(&b, "SIGTERM", since).await;
}

#[tokio::test]
async fn a_frozen_or_killed_holder_is_replaced_and_a_thawed_one_knows_it() {
    let install = Install::new().await;
    install.apply("orders", IDLE);
    let a = install.controller("a", "").await;
    a.await_metric("zookeeper_autopilot_lease_held", &[], 1).await;
    let b = install.controller("b", "").await;
    b.await_metric("zookeeper_autopilot_lease_held", &[], 0).await;

    a.freeze();
    await_holding(&b, "a freeze, with a Lease of 6s", Instant::now()).await;
    a.thaw();
    assert!(!holds(&a).await);
    b.kill();
    await_holding(&a, "a kill, with a Lease of 6s", Instant::now()).await;
}

#[tokio::test]
async fn two_installs_make_each_change_once_although_the_lease_and_the_resource_are_deleted_under_them() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::builder().voters(4).divergent().start());
    let elsewhere = install.in_second_namespace().await;
    let a = install.controller("a", "--allow-members 127.*").await;
    let b = elsewhere.controller("b", "--allow-members 127.*").await;
    let spec = format!(
        "members: ['{}'], mode: Repair, policy: {{stableFor: 0s, cooldown: 3s}}",
        ensemble.addresses(&[1, 2, 3, 4])
    );
    let await_voters = async |count| {
        eventually("a step", async || (ensemble.committed().await.voters.len() >= count).then_some(())).await
    };

    ensemble.kill(4);
    install.apply("orders", &spec);
    await_voters(2).await;
    install.kubectl("delete lease zk-autopilot-orders");
    await_voters(3).await;
    await_history(&ensemble, &["add 2 applied", "add 3 applied"]).await;
    install.kubectl("delete zke orders");
    for controller in [&a, &b] {
        let watching = async || controller.metric("zookeeper_autopilot_lease_held", &[]).await;
        eventually("it to let go", async || watching().await.is_none().then_some(())).await;
    }
    install.apply("orders", &spec);
    ensemble.start_with(4, &[1, 2, 3], &[4]);

    await_history(&ensemble, &["add 2 applied", "add 3 applied", "add 4 applied"]).await;
    assert_eq!(install.await_waiting("orders", "nothing_to_do").await["recentSteps"].as_array().unwrap().len(), 3);
    assert_eq!(ensemble.log(1).matches("Incremental reconfig").count(), 3);
    assert_eq!(steps(&a, &[]).await + steps(&b, &[]).await, 1, "since the resource was made again");
}

#[tokio::test]
async fn namespaces_and_selectors_shard_a_fleet() {
    let install = Install::new().await;
    for (name, place) in
        [("one", "prod, labels: {shard: a}"), ("two", "prod, labels: {shard: b}"), ("three", "default")]
    {
        install.cluster.apply(&manifest(name, IDLE).replace("namespace: prod", &format!("namespace: {place}")));
    }
    let shards =
        [("a", "--selector shard=a"), ("b", "--selector shard=b"), ("c", "--namespace default --namespace other")];
    let mut controllers = Vec::new();
    for (identity, flags) in shards {
        controllers.push(install.controller(identity, flags).await);
    }
    let holders = "get zke -A -o jsonpath={.items[*].status.holder}";
    eventually("each to have its own", async || (install.kubectl(holders) == "c a b").then_some(())).await;
    install.kubectl("label zke one shard=b --overwrite");
    eventually("one to move", async || (install.kubectl(holders) == "c b b").then_some(())).await;
    assert_eq!(controllers[0].metric("zookeeper_autopilot_lease_held", &[]).await, None);
}
