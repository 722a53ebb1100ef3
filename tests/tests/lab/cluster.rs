//! The lab's API server behaves as the controller's scenarios assume.

use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use zk_lab::Cluster;

const POD_READER: &str = "
apiVersion: v1
kind: ServiceAccount
metadata: {name: reader, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: shop}
rules: [{apiGroups: [''], resources: [pods], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: reader, namespace: shop}]
";

#[tokio::test]
async fn the_api_server_holds_a_workload_enforces_rbac_and_survives_a_restart() {
    let cluster = Cluster::start().await;
    cluster.create_namespace("shop").await;
    cluster.apply(POD_READER);
    cluster.create_stateful_set("shop", "zk", 3).await;
    cluster.create_pod("shop", "zk", 0, "127.1.2.3").await;
    cluster.scale("shop", "zk", 1).await;
    assert_eq!(cluster.requests("pods", "status", &["PUT", "PATCH", "APPLY"]).await, 1);
    assert_eq!(cluster.requests("leases", "", &["POST", "PUT"]).await, 0);

    let reader = cluster.kubeconfig_for("shop", "reader").await;
    let get = |resource| cluster.kubectl(["--kubeconfig", reader.to_str().unwrap(), "get", resource], None);
    assert!(get("pods").stdout.contains("zk-0"));
    assert!(get("secrets").stderr.contains("Forbidden"));

    cluster.freeze_apiserver();
    assert!(!cluster.kubectl(["get", "--raw=/readyz", "--request-timeout=200ms"], None).success);
    cluster.thaw_apiserver();
    cluster.stop_apiserver();
    cluster.start_apiserver().await;

    let pods = Api::<Pod>::namespaced(cluster.client(), "shop");
    let pod = pods.get("zk-0").await.unwrap();
    assert_eq!(pod.status.unwrap().pod_ip.as_deref(), Some("127.1.2.3"));
    assert_eq!(pod.metadata.owner_references.unwrap()[0].name, "zk");
    cluster.delete_pod("shop", "zk", 0).await;
    assert!(pods.get_opt("zk-0").await.unwrap().is_none());
}
