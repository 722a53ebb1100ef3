//! The Stackable example, on servers that are set up as that operator's are from 25.7 on.

use serde_json::{Value, json};
use zk_lab::install::{Install, NAMESPACE};
use zk_lab::{Authority, Ensemble};

use super::{read, shipped};

const SET: &str = "orders-server-default";

#[tokio::test]
async fn the_example_and_what_is_discovered_reach_members_whose_certificate_names_only_the_listener() {
    let authority = Authority::default();
    let servers = Ensemble::builder().pods_of(SET).tls(&authority, &["orders-server.prod.svc.cluster.local"]);
    let servers = servers.setting("client.portUnification", "true").setting("ssl.clientAuth", "none");
    let (install, ensemble) = tokio::join!(Install::new(), servers.start());
    let container =
        json!({"name": "zookeeper", "image": "zookeeper", "ports": [{"name": "zk", "containerPort": 2181}]});
    let labels = json!({"app": SET, "app.kubernetes.io/managed-by": "zookeeper.stackable.tech_zookeepercluster"});
    let set = json!({
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": {"name": SET, "namespace": NAMESPACE, "labels": labels},
        "spec": {
            "replicas": 3,
            "serviceName": format!("{SET}-headless"),
            "selector": {"matchLabels": {"app": SET}},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    });
    install.cluster.apply(&set.to_string());
    for id in 1..=3 {
        install.cluster.create_pod(NAMESPACE, SET, id - 1, ensemble.ip(id)).await;
    }
    let ca = authority.file("ca.crt", authority.certificate());
    install.kubectl(&format!("create secret generic orders-ca --from-file {}", ca.display()));
    install.kubectl("label secret orders-ca zk-autopilot.dev/credentials=true");
    install.kubectl(&format!("apply -f {}", shipped("kubernetes/secrets-grant.yaml")));

    let discovered = install.command("discover").stdout;
    assert!(discovered.lines().next().is_some_and(|remark| remark.contains("serverName")), "{discovered}");
    let example = read(shipped("examples/ensembles/stackable.yaml"));
    let over_tls = example.replace("# tls:", "tls:");
    let unnamed = over_tls.replace(", serverName: orders-server.prod.svc.cluster.local", "");
    let controller = install.controller("a", "").await;
    for (name, manifest) in [("found", discovered), ("plain", example), ("tls", over_tls), ("unnamed", unnamed)] {
        let mut resource: Value = serde_saphyr::from_str(&manifest).unwrap();
        resource["metadata"] = json!({"name": name, "namespace": NAMESPACE});
        install.cluster.apply(&resource.to_string());
        if name == "unnamed" {
            let is_refused =
                |status: &Value| status["quorum"] == "unknown" && status.to_string().contains("not valid for name");
            install.await_status(name, "a certificate for another name", is_refused).await;
        } else {
            controller.await_metric("zookeeper_member_serving", &[("ensemble", name)], 3).await;
        }
        install.kubectl(&format!("delete zke {name}"));
    }
}
