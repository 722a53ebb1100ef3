//! deploy/chart under the real Helm.

use std::process::Command;

use serde_json::{Value, json};
use zk_lab::install::{NAMESPACE, manifest};
use zk_lab::{Alerting, Chart, Cluster, Ensemble, Program, eventually};

use super::{await_right, create_pod, foreign_crd, get, kubectl, read, run, shipped};

const CRD: &str = "crd zookeeperensembles.zk-autopilot.dev";

fn install(chart: &Chart, cluster: &Cluster) {
    let output = chart.install(cluster);
    assert!(output.success && !output.stderr.contains("Warning"), "{output:?}");
}

/// The pod's arguments, with this directory in place of the one at which its volume is mounted.
fn arguments(pod: &Value, dir: &tempfile::TempDir) -> Vec<String> {
    let container = &pod["spec"]["containers"][0];
    let mount = container["volumeMounts"][0]["mountPath"].as_str().unwrap();
    let args = container["args"].as_array().unwrap().iter();
    args.map(|arg| arg.as_str().unwrap().replace(mount, dir.path().to_str().unwrap())).collect()
}

#[tokio::test]
async fn an_upgrade_updates_the_crd_and_an_uninstall_keeps_it_for_the_next_install() {
    let (cluster, dir) = (Cluster::start().await, tempfile::tempdir().unwrap());
    run(Command::new("cp").arg("-r").arg(shipped("chart")).arg(dir.path()));
    let crd = dir.path().join("chart/files/crd.yaml");
    std::fs::write(&crd, read(&crd).replace("name: Tolerance", "name: Outdated")).unwrap();
    install(&Chart::default().copy_at(&dir.path().join("chart")), &cluster);
    assert!(get(&cluster, CRD)["spec"].to_string().contains("Outdated"));
    kubectl(&cluster, &format!("wait --for=condition=Established {CRD}"));
    cluster.create_namespace(NAMESPACE).await;
    cluster.apply(&manifest("orders", "statefulSet: {name: zk}"));

    install(&Chart::default(), &cluster);
    let upgraded = get(&cluster, CRD)["spec"].clone();
    // Helm reads and writes the CRD, which must change nothing in it.
    cluster.apply(&read(shipped("kubernetes/crd.yaml")));
    assert_eq!(upgraded, get(&cluster, CRD)["spec"]);

    let second = Chart::default().namespace("second").set("crd.install=false");
    install(&second, &cluster);
    assert!(second.uninstall(&cluster).success && Chart::default().uninstall(&cluster).success);
    let kinds = "deployments,services,clusterroles,validatingadmissionpolicies";
    assert!(!kubectl(&cluster, &format!("get {kinds} -A -o name")).contains("zk-autopilot"));
    assert_eq!(get(&cluster, "-n prod zke orders")["spec"]["statefulSet"]["name"], "zk");
    install(&Chart::default(), &cluster);
}

#[tokio::test]
async fn with_its_options_set_the_controller_is_ready_and_has_rights_only_in_its_namespaces() {
    let (cluster, dir) = (Cluster::start().await, tempfile::tempdir().unwrap());
    cluster.create_namespace(NAMESPACE).await;
    cluster.create_namespace("2024").await;
    cluster.apply(&read(shipped("kubernetes/namespace.yaml")));
    for kind in ["ServiceMonitor", "PrometheusRule"] {
        cluster.apply(&foreign_crd("monitoring.coreos.com", "v1", kind));
    }
    let monitoring = json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}});
    let chart = Chart::default().values(&json!({
        "image": {"repository": "registry.example.com/zk", "tag": "1.10"},
        "imagePullSecrets": [{"name": "login"}],
        "namespaces": ["prod", "2024"],
        "selector": "shard=a,tier!=test",
        "allowMembers": ["*.zk.example.com"],
        "grants": {"secrets": ["prod", "2024"], "evictions": ["2024"], "volumes": ["prod"]},
        "alerts": {"tokenSecret": "token"},
        "extraArgs": ["--interval=1s"],
        "commonLabels": {"team": "storage", "app.kubernetes.io/name": "other"},
        "commonAnnotations": {"owner": "storage"},
        "podLabels": {"mesh": "off"},
        "tolerations": [{"operator": "Exists"}],
        "serviceMonitor": {"enabled": true, "labels": {"release": "prometheus"}},
        "prometheusRule": {"enabled": true},
        "networkPolicy": {"enabled": true, "from": [monitoring], "egress": [{"ports": [{"port": 2181}]}]},
    }));
    assert!(chart.lint().success);
    install(&chart, &cluster);
    cluster.apply(&chart.render(&["tests/ready"]));

    let pod = create_pod(&cluster);
    assert_eq!(pod["spec"]["containers"][0]["image"], "registry.example.com/zk:1.10");
    assert_eq!(pod["spec"]["imagePullSecrets"], json!([{"name": "login"}]));
    let selected = "-l app.kubernetes.io/name=zk-autopilot,app.kubernetes.io/instance=zk-autopilot,team=storage";
    assert_eq!(kubectl(&cluster, &format!("get pods -A {selected} -o name")), "pod/replica\n");
    assert_eq!(pod["metadata"]["labels"]["mesh"], "off");
    let own = |kind| get(&cluster, &format!("-n zk-autopilot {kind} zk-autopilot"));
    assert_eq!(own("service")["metadata"]["annotations"]["owner"], "storage");
    assert_eq!(own("servicemonitor")["metadata"]["labels"]["release"], "prometheus");
    assert_eq!(own("servicemonitor")["spec"]["selector"]["matchLabels"], own("service")["spec"]["selector"]);
    assert_eq!(own("networkpolicy")["spec"]["ingress"][0]["from"][0], monitoring);
    assert_eq!(own("networkpolicy")["spec"]["policyTypes"], json!(["Ingress", "Egress"]));
    let rules = dir.path().join("rules.json");
    std::fs::write(&rules, own("prometheusrule")["spec"].to_string()).unwrap();
    let count = read(shipped("prometheus/rules.yaml")).matches("- alert: ").count();
    let checked = Alerting::promtool(&format!("check rules {}", rules.display()));
    assert!(checked.success && checked.stdout.contains(&format!(" {count} rules found")), "{checked:?}");

    await_right(&cluster, "create pods --subresource eviction -n 2024", true).await;
    await_right(&cluster, "create pods --subresource eviction -n prod", false).await;
    await_right(&cluster, "list pods -n default", false).await;
    std::fs::write(dir.path().join("token"), "0123456789abcdef0123456789abcdef").unwrap();
    let kubeconfig = cluster.kubeconfig_for("zk-autopilot", "zk-autopilot").await;
    let env = [("KUBECONFIG", kubeconfig.to_str().unwrap())];
    let controller = Program::serve("zk-autopilot", arguments(&pod, &dir), &env).await;
    eventually("the controller to be ready", async || (controller.get("/readyz").await.0 == 200).then_some(())).await;
    assert_eq!(controller.request("POST", "/alerts", &[], "{}").await.0, 401);

    cluster.create_stateful_set(NAMESPACE, "zk", 3).await;
    cluster.apply(&labelled("orders", "shard: a"));
    let members = async || get(&cluster, "-n prod zke orders")["status"]["members"].as_array().map(Vec::len);
    assert_eq!(eventually("a status", members).await, 3);
    assert!(!controller.log().contains("cannot watch"), "{}", controller.log());
}

fn labelled(name: &str, labels: &str) -> String {
    manifest(name, "statefulSet: {name: zk}")
        .replace("namespace: prod", &format!("namespace: prod, labels: {{{labels}}}"))
}

/// With the values that the manual gives.
#[tokio::test]
async fn two_releases_split_a_fleet_and_a_label_moves_a_resource_without_waiting_for_its_lease() {
    let cluster = Cluster::start().await;
    let (first, second) = ("selector=shard!=b", "selector=shard=b,crd.install=false,scaleGuard.install=false");
    let mut controllers = Vec::new();
    for (namespace, values) in [("zk-autopilot", first), ("zk-autopilot-b", second)] {
        assert!(read(shipped("../docs/install.md")).contains(&format!("--set '{values}'")));
        install(&Chart::default().namespace(namespace).set(values), &cluster);
        kubectl(&cluster, &format!("wait --for=condition=Established {CRD}"));
        let template = &get(&cluster, &format!("-n {namespace} deployment zk-autopilot"))["spec"]["template"];
        let args = template["spec"]["containers"][0]["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let args = args.chain(["--identity", namespace, "--lease-duration", "1h"]);
        let kubeconfig = cluster.kubeconfig_for(namespace, "zk-autopilot").await;
        controllers.push(Program::serve("zk-autopilot", args, &[("KUBECONFIG", kubeconfig.to_str().unwrap())]).await);
    }
    cluster.create_namespace(NAMESPACE).await;
    // A Lease that a controller has to make is not handed over at first.
    cluster.apply(
        "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: zk-autopilot-one, namespace: prod}}",
    );
    cluster.apply(&[labelled("one", ""), labelled("two", "shard: b")].join("---\n"));

    let await_holders = async |expected: &str| {
        let holders = || kubectl(&cluster, "get zke -A -o jsonpath={.items[*].status.holder}");
        eventually(&format!("the holders {expected}"), async || (holders() == expected).then_some(())).await;
    };
    await_holders("zk-autopilot zk-autopilot-b").await;
    kubectl(&cluster, "label -n prod zke one shard=b");
    await_holders("zk-autopilot-b zk-autopilot-b").await;
    assert_eq!(controllers[0].metric("zookeeper_autopilot_lease_held", &[]).await, None);
}

#[tokio::test]
async fn the_exporter_alone_gets_its_ensembles_and_nothing_of_the_cluster() {
    let (cluster, dir) = (Cluster::start().await, tempfile::tempdir().unwrap());
    let ensemble = Ensemble::start(3).await;
    let ensembles = json!([{"name": "orders", "members": ensemble.addresses(&[1, 2, 3])}]);
    install(&Chart::default().values(&json!({"exporterOnly": {"enabled": true, "ensembles": ensembles}})), &cluster);
    assert!(!kubectl(&cluster, "get crds,roles,clusterroles,validatingadmissionpolicies -A -o name").contains("zk-"));

    let pod = create_pod(&cluster);
    assert_eq!(pod["spec"]["automountServiceAccountToken"], false);
    assert_eq!(pod["spec"]["containers"][0]["ports"][0]["containerPort"], 9141);
    let config = pod["spec"]["volumes"][0]["configMap"]["name"].as_str().unwrap();
    for (file, text) in get(&cluster, &format!("-n zk-autopilot configmap {config}"))["data"].as_object().unwrap() {
        std::fs::write(dir.path().join(file), text.as_str().unwrap()).unwrap();
    }
    let program = pod["spec"]["containers"][0]["command"][0].as_str().unwrap();
    let exporter = Program::serve(program, arguments(&pod, &dir), &[]).await;
    exporter.await_metric("zookeeper_ensemble_healthy_voters", &[("ensemble", "orders")], 3).await;
}

#[tokio::test]
async fn the_guard_is_installed_on_request_and_with_cert_manager_may_not_write_its_configuration() {
    let cluster = Cluster::start().await;
    cluster.create_namespace(NAMESPACE).await;
    cluster.apply(&foreign_crd("cert-manager.io", "v1", "Certificate"));
    install(&Chart::default(), &cluster);
    assert!(!kubectl(&cluster, "get validatingwebhookconfigurations,clusterroles -o name").contains("guard"));

    let configuration = "validatingwebhookconfigurations/zk-autopilot-guard";
    let chart = Chart::default().set("disruptionGuard.install=true,namespaces={prod},crd.writers=admin");
    install(&chart, &cluster);
    await_right(&cluster, &format!("update {configuration}"), true).await;
    await_right(&cluster, "update validatingwebhookconfigurations/another", false).await;
    await_right(&cluster, "patch statefulsets --subresource status -n prod", true).await;
    await_right(&cluster, "patch statefulsets --subresource status -n default", false).await;
    let aggregated =
        |to| kubectl(&cluster, &format!("get clusterroles -o name -l rbac.authorization.k8s.io/aggregate-to-{to}"));
    assert!(aggregated("admin").contains("zk-autopilot-write") && !aggregated("edit").contains("zk-autopilot"));

    install(&chart.set("disruptionGuard.issuerRef.name=internal-ca"), &cluster);
    await_right(&cluster, &format!("update {configuration}"), false).await;
    let (webhook, pod) = (get(&cluster, configuration), create_pod(&cluster));
    let certificate = &get(&cluster, "-n zk-autopilot certificate zk-autopilot")["spec"];
    assert_eq!(webhook["metadata"]["annotations"]["cert-manager.io/inject-ca-from"], "zk-autopilot/zk-autopilot");
    assert_eq!(certificate["dnsNames"], json!(["zk-autopilot.zk-autopilot.svc"]));
    assert_eq!(pod["spec"]["volumes"][0]["secret"]["secretName"], certificate["secretName"]);
    let mount = pod["spec"]["containers"][0]["volumeMounts"][0]["mountPath"].as_str().unwrap();
    assert!(
        pod["spec"]["containers"][0]["args"].to_string().contains(&format!("--guard.tls-key-file={mount}/tls.key"))
    );
}

#[test]
fn wrong_values_are_refused_by_name() {
    for (values, cause) in [
        ("replica=3", "replica"),
        ("grants.secrets=true", "secrets"),
        ("namespaces={Prod}", "namespaces"),
        ("image.digest=latest", "digest"),
        ("namespaces={prod},grants.volumes={test}", "grants.volumes names test"),
        ("exporterOnly.enabled=true", "set exporterOnly.ensembles"),
        ("exporterOnly.enabled=true,exporterOnly.ensembles[0].name=a", "members"),
    ] {
        let error = Chart::default().set(values).try_render(&[]).expect_err(values);
        assert!(error.contains(cause), "{values}: {error}");
    }
}
