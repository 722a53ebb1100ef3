//! The kinds of StatefulSet that a resource can follow.

use serde_json::{Value, json};
use zk_lab::Ensemble;
use zk_lab::install::{Install, NAMESPACE, condition, text};

use crate::controller::{deploy, pods};

const QUICK: &str = "mode: Repair, policy: {stableFor: 500ms, cooldown: 200ms}";

fn stateful_set(install: &Install, metadata: Value, spec: Value, container: Value) {
    let mut set = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec});
    (set["metadata"]["name"], set["metadata"]["namespace"]) = ("zk".into(), NAMESPACE.into());
    set["spec"]["serviceName"] = "zk-headless".into();
    set["spec"]["selector"] = json!({"matchLabels": {"app": "zk"}});
    set["spec"]["template"] = json!({"metadata": {"labels": {"app": "zk"}}, "spec": {"containers": [container]}});
    install.cluster.apply(&set.to_string());
}

#[tokio::test]
async fn ordinals_ids_ports_observers_and_the_domain_follow_the_set_and_the_source() {
    let named = Ensemble::builder().named(|id| format!("zk-{}.zk-headless.{NAMESPACE}.svc.corp.example", id + 9));
    let (install, ensemble) = tokio::join!(Install::new(), named.voters(4).start());
    let ports = json!([{"name": "client", "containerPort": 9}, {"name": "plain", "containerPort": 2181}]);
    let container = json!({"name": "zookeeper", "image": "zookeeper", "ports": ports});
    stateful_set(&install, json!({}), json!({"replicas": 5, "ordinals": {"start": 10}}), container);
    for id in 1..=4 {
        install.cluster.create_pod(NAMESPACE, "zk", id + 9, ensemble.ip(id)).await;
    }
    let _controller = install.controller("a", "").await;

    install.apply("orders", "statefulSet: {name: zk, clientPort: nope}");
    let status = install.await_waiting("orders", "invalid_resource").await;
    assert!(text(&status["waiting"]["message"]).contains(r#"there are ["client", "plain"]"#), "{status:#}");

    let source = "name: zk, clientPort: plain, clusterDomain: corp.example, idOffset: -9, observersFrom: 13";
    install.apply("orders", &format!("statefulSet: {{{source}}}, {QUICK}"));
    ensemble.await_config(&[1, 2, 3], &[4]).await;
    let status =
        install.await_status("orders", "three voters", |it| it["voters"] == 3 && it["healthyVoters"] == 3).await;
    assert_eq!((&status["voterPods"], &status["minQuorumReplicas"]), (&json!(["zk-10", "zk-11", "zk-12"]), &json!(2)));
    // The fifth pod has never run, and the config does not name it.
    let last = &status["members"][4];
    assert_eq!((text(&last["address"]), &last["id"]), ("zk-14.zk-headless.prod.svc.corp.example:2181", &json!(5)));
}

#[tokio::test]
async fn other_deployers_are_not_reconfigured_and_the_status_says_why() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().divergent().start());
    deploy(&install, &ensemble, 3).await;
    let owned_by = |api_version| json!({"ownerReferences": [{"apiVersion": api_version, "kind": "ZookeeperCluster", "name": "zk", "uid": api_version}]});
    let mut controller = None;
    for (metadata, image, cause) in [
        (owned_by("zookeeper.pravega.io/v1beta1"), "zookeeper", "pravega: {name: zk}"),
        (json!({}), "bitnami/zookeeper:3.9", "ZOO_SERVERS"),
        (owned_by("zookeeper.stackable.tech/v1alpha1"), "zookeeper", "Stackable's operator"),
    ] {
        stateful_set(&install, metadata, json!({"replicas": 3}), json!({"name": "zookeeper", "image": image}));
        if controller.is_none() {
            install.apply("orders", &format!("statefulSet: {{name: zk}}, {QUICK}"));
            controller = Some(install.controller("a", "").await);
        }
        let says_why = |status: &Value| text(&status["waiting"]["message"]).contains(cause);
        let status = install.await_status("orders", cause, says_why).await;
        assert_eq!(
            (text(&status["quorum"]), condition(&status, "Repairable")),
            ("held", "False ForeignDeployer".into())
        );
        assert_eq!(condition(&status, "Reconfigurable"), "False ForeignDeployer");
        // Under pravega's operator the wrong kind of source rules out everything, the ledger too.
        if cause.starts_with("pravega") {
            assert!(ensemble.client(1).await.check_stat("/zk-autopilot").await.unwrap().is_none());
        }
    }
    crate::autopilot::await_looks(&controller.unwrap(), 30).await;
    assert_eq!(ensemble.committed().await.voters, [1]);
}

#[tokio::test]
async fn a_pod_that_serves_alone_is_not_what_the_set_may_be_scaled_down_to() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().voters(1).start());
    deploy(&install, &ensemble, 3).await;
    install.apply("orders", "statefulSet: {name: zk}");
    let _controller = install.controller("a", "").await;
    let status = install.await_waiting("orders", "no_majority").await;
    assert_eq!((&status["minQuorumReplicas"], &status["voterPods"]), (&json!(3), &Value::Null));

    // Nor does retiring the others make it the majority.
    install.apply("orders", &format!("statefulSet: {{name: zk}}, retire: [zk-1, zk-2], {QUICK}"));
    let status = install.await_waiting("orders", "no_majority").await;
    assert_eq!((&status["minQuorumReplicas"], &status["voterPods"]), (&json!(3), &Value::Null));
    assert!(ensemble.client(1).await.check_stat("/zk-autopilot").await.unwrap().is_none());
}

#[tokio::test]
async fn a_lone_pod_is_doubted_also_where_reconfig_is_off() {
    let (install, ensemble) =
        tokio::join!(Install::new(), pods().voters(1).setting("reconfigEnabled", "false").start());
    deploy(&install, &ensemble, 3).await;
    install.apply("orders", "statefulSet: {name: zk}");
    let _controller = install.controller("a", "").await;
    assert_eq!(install.await_waiting("orders", "reconfig_disabled").await["minQuorumReplicas"], 3);
}

#[tokio::test]
async fn a_mistake_in_the_spec_leaves_the_guard_closed_and_only_scaling_away_spends_a_retirement() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().start());
    deploy(&install, &ensemble, 3).await;
    install.apply("orders", "statefulSet: {name: zk}");
    let _controller = install.controller("a", "").await;
    install.await_waiting("orders", "nothing_to_do").await;
    install.apply("orders", "statefulSet: {name: zk}, retire: [zk2]");
    let status = install.await_waiting("orders", "invalid_resource").await;
    assert_eq!((&status["minQuorumReplicas"], text(&status["scaleTarget"]["name"])), (&json!(2), "zk"));

    install.apply("orders", "statefulSet: {name: zk}, retire: [zk-2]");
    install.kubectl("delete statefulset zk");
    assert_eq!(install.await_waiting("orders", "stopped").await["spentRetirements"], Value::Null);
    install.cluster.create_stateful_set(NAMESPACE, "zk", 0).await;
    let status = install.await_status("orders", "it spent", |it| it["spentRetirements"] == json!(["zk-2"])).await;
    assert!(status["findings"].to_string().contains("spent_retirement"), "{status:#}");
}

pub const PRAVEGA_CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: zookeeperclusters.zookeeper.pravega.io}
spec:
  group: zookeeper.pravega.io
  scope: Namespaced
  names: {kind: ZookeeperCluster, plural: zookeeperclusters}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

#[tokio::test]
async fn a_pravega_cluster_is_followed_once_its_crd_is_there_and_gets_one_condition_while_the_resource_lasts() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().voters(3).start());
    deploy(&install, &ensemble, 3).await;
    install.apply("orders", "pravega: {name: zk}");
    let controller = install.controller("a", "").await;
    let status = install.await_waiting("orders", "stopped").await;
    assert!(text(&status["waiting"]["message"]).contains("CRD is not installed"), "{status:#}");
    assert_eq!(controller.get("/readyz").await.0, 200);

    install.cluster.apply(PRAVEGA_CRD);
    install.kubectl("wait crd/zookeeperclusters.zookeeper.pravega.io --for condition=Established --timeout 2m");
    let metadata = json!({"name": "zk", "namespace": NAMESPACE});
    install.cluster.apply(
        &json!({"apiVersion": "zookeeper.pravega.io/v1beta1", "kind": "ZookeeperCluster", "metadata": metadata, "spec": {}})
            .to_string(),
    );
    let status = install.await_waiting("orders", "nothing_to_do").await;
    assert_eq!(status["scaleTarget"], json!({"kind": "ZookeeperCluster", "name": "zk"}));
    let writes = async || install.cluster.requests("zookeeperclusters", "status", &["PUT", "PATCH"]).await;
    crate::autopilot::await_looks(&controller, 5).await;
    assert_eq!(writes().await, 0, "it could make the operator's record of its znode conflict");

    let theirs = json!({"type": "PodsReady", "status": "True", "lastUpdateTime": "then"});
    let patch = json!({"status": {"readyReplicas": 3, "metaRootCreated": true, "conditions": [theirs]}});
    install.kubectl(&format!("patch zookeepercluster zk --subresource status --type merge -p {patch}"));

    let await_conditions = async |expected: &str| {
        zk_lab::eventually_ok(expected, async || {
            let found = install.kubectl("get zookeepercluster zk -o jsonpath={.status.conditions[*]['type','status']}");
            if found == expected { Ok(()) } else { Err(found) }
        })
        .await;
    };
    await_conditions("PodsReady QuorumHealthy True True").await;
    let before = writes().await;
    crate::autopilot::await_looks(&controller, 15).await;
    assert_eq!(writes().await, before);
    ensemble.kill(1);
    await_conditions("PodsReady QuorumHealthy True False").await;

    install.kubectl("delete zke orders");
    await_conditions("PodsReady True").await;
    let left: Value = serde_json::from_str(&install.kubectl("get zookeepercluster zk -o jsonpath={.status}")).unwrap();
    assert_eq!(left, patch["status"]);
}

#[tokio::test]
async fn scale_and_approve_say_what_stands_in_their_way_and_change_nothing() {
    let install = Install::new().await;
    install.cluster.create_stateful_set(NAMESPACE, "zk", 3).await;
    install.apply("watched", "statefulSet: {name: zk}");
    install.apply("listed", "members: [a], mode: Repair");
    install.apply("unattended", "statefulSet: {name: zk}, mode: Repair");
    for (args, code, cause) in [
        ("scale watched --to 1", 69, "the mode is Observe"),
        ("scale listed --to 1", 69, "lists its members"),
        ("scale absent --to 1", 69, "not found"),
        ("scale unattended --to 1 --timeout 1s", 69, "Waiting for the controller"),
        ("scale watched --to 0", 64, "can delete all the data"),
        ("scale ../x --to 1", 64, "lower-case letters"),
        ("approve watched", 69, "proposes no rebuild"),
        ("approve watched --context other", 69, "no usable kubeconfig"),
        ("approve watched --local.state /nonexistent", 64, "unset ZK_AUTOPILOT_LOCAL_CONFIG"),
    ] {
        let output = install.command(args);
        assert!(output.code == code && output.stderr.contains(cause), "{args}: {}", output.stderr);
    }
    assert_eq!(install.kubectl("get statefulset zk -o jsonpath={.spec.replicas}"), "3");
    assert_eq!(install.kubectl("get zke -o jsonpath={..spec.retire}"), "");
}

#[tokio::test]
async fn without_conf_bitnamis_members_have_their_ids_and_an_unknown_vote_is_not_no() {
    let whitelist = pods().property("zookeeper.4lw.commands.whitelist", "srvr, mntr, ruok");
    let (install, ensemble) = tokio::join!(Install::new(), whitelist.setting("reconfigEnabled", "false").start());
    let servers = [1, 2, 3].map(|id| format!("{}:2888:3888::{id}", ensemble.host(id))).join(" ");
    let env = json!([{"name": "ZOO_SERVERS", "value": servers}]);
    let container = json!({"name": "zookeeper", "image": "bitnami/zookeeper:3.9", "env": env});
    stateful_set(&install, json!({}), json!({"replicas": 3}), container);
    for id in 1..=3 {
        install.cluster.create_pod(NAMESPACE, "zk", id - 1, ensemble.ip(id)).await;
    }
    install.apply("orders", "statefulSet: {name: zk}");
    let _controller = install.controller("a", "").await;
    install.await_status("orders", "health", |it| condition(it, "Healthy") == "True Healthy").await;

    ensemble.kill(1);
    let is_missed = |it: &Value| it["healthyVoters"] == 2 && it["members"][0]["state"] == "down";
    install.await_status("orders", "a member to be down", is_missed).await;
    let shown = install.command("status orders").stdout;
    let row = |line: &str| line.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let rows = shown.lines().filter(|line| line.starts_with("zk-")).map(row).filter(|row| row.len() > 4);
    assert_eq!(
        rows.map(|row| format!("{} {}", row[1], row[4])).collect::<Vec<_>>(),
        ["1 -", "2 yes", "3 yes"],
        "{shown}"
    );
}
