//! deploy/kubernetes on a real API server.

use zk_lab::Cluster;
use zk_lab::install::{NAMESPACE, manifest};

use super::{await_right, create_pod, get, kubectl, read, shipped};

pub async fn installed() -> Cluster {
    let cluster = Cluster::start().await;
    cluster.create_namespace(NAMESPACE).await;
    kubectl(&cluster, &format!("apply -k {}", shipped("kubernetes")));
    kubectl(&cluster, "wait --for=condition=Established crd/zookeeperensembles.zk-autopilot.dev");
    cluster
}

#[tokio::test]
async fn one_command_installs_restricted_pods_behind_alertmanagers_url_and_an_uninstall_keeps_the_resources() {
    let cluster = installed().await;
    let labels = &get(&cluster, "namespace zk-autopilot")["metadata"]["labels"];
    assert_eq!(labels["pod-security.kubernetes.io/enforce"], "restricted");
    let pod = create_pod(&cluster);

    let service = &get(&cluster, "-n zk-autopilot service zk-autopilot")["spec"];
    let (port, listener) = (&service["ports"][0], &pod["spec"]["containers"][0]["ports"][0]);
    assert_eq!((&port["targetPort"], listener["containerPort"].as_u64()), (&listener["name"], Some(9142)));
    assert_eq!(service["selector"], pod["metadata"]["labels"]);
    assert_eq!(
        get(&cluster, "-n zk-autopilot pdb zk-autopilot")["spec"]["selector"]["matchLabels"],
        service["selector"]
    );
    let url = format!("http://zk-autopilot.zk-autopilot.svc:{}/alerts", port["port"]);
    assert!(read(shipped("prometheus/alertmanager.yaml")).contains(&url));

    cluster.apply(&manifest("orders", "statefulSet: {name: zk}"));
    let args = ["delete", "-k", &shipped("kubernetes"), "-l", "app.kubernetes.io/name=zk-autopilot", "--wait=false"];
    assert!(cluster.kubectl(args, None).success);
    let kinds = "deployments,services,clusterroles,validatingadmissionpolicies";
    assert!(!kubectl(&cluster, &format!("get {kinds} -A -o name")).contains("zk-autopilot"));
    assert_eq!(get(&cluster, "-n prod zke orders")["spec"]["statefulSet"]["name"], "zk");
}

#[tokio::test]
async fn each_grant_is_off_until_it_is_applied_and_then_holds_in_one_namespace() {
    let cluster = installed().await;
    await_right(&cluster, "list pods -n prod", true).await;
    let grants = [
        ("secrets", "list secrets"),
        ("evictions", "create pods --subresource eviction"),
        ("volumes", "delete persistentvolumeclaims"),
    ];
    for (grant, request) in grants {
        await_right(&cluster, "patch persistentvolumes", false).await;
        await_right(&cluster, &format!("{request} -n prod"), false).await;
        kubectl(&cluster, &format!("apply -n prod -f {}", shipped(&format!("kubernetes/{grant}-grant.yaml"))));
        await_right(&cluster, &format!("{request} -n prod"), true).await;
        await_right(&cluster, &format!("{request} -n default"), false).await;
    }
    await_right(&cluster, "patch persistentvolumes", true).await;
    for request in ["create pods", "delete persistentvolumes", "patch statefulsets", "patch zke"] {
        await_right(&cluster, &format!("{request} -n prod"), false).await;
    }
}
