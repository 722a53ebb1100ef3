//! Install, upgrade and uninstall, around an ensemble that must not notice.

use serde_json::json;
use zk_cluster::{Ensemble, Install, Load, Resource, Workload, eventually, helm, kubectl};

/// `upgrade` must replace the controller's pods. Gives the ensemble as the uninstall left it.
fn lives_through(install: &Install, scenario: &str, upgrade: impl Fn(), uninstall: impl Fn()) -> (Ensemble, Resource) {
    let ensemble = Ensemble::start(scenario, Workload::plain(3).ephemeral());
    let resource = ensemble.entrust(json!({"mode": "Repair", "disruptionGuard": "Deny"}));
    let (load, pods) = (Load::start(&ensemble), ensemble.uids());
    let before = resource.until("a history id", |status| !status["historyId"].is_null());
    eventually("the guard to be in force", || !ensemble.try_resize(1).success);

    let old = install.pods();
    upgrade();
    let after = resource.until("a new replica to take over", |status| !old.iter().any(|pod| status["holder"] == *pod));
    resource.until("the new replicas' guard to be up", |status| status.condition("Guarded")["status"] == "True");
    assert_eq!(after["historyId"], before["historyId"]);
    assert!(!ensemble.try_resize(1).success);
    ensemble.resize(4).ok();
    assert_eq!(resource.await_healthy(4).steps(), ["add zk-3"]);

    uninstall();
    eventually("the controller to go", || install.pods().is_empty());
    eventually("the guard to go", || ensemble.try_resize(1).success);
    let kinds = "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings,\
                 validatingwebhookconfigurations";
    assert_eq!(kubectl(&["get", kinds, "--selector=app.kubernetes.io/name=zk-autopilot", "--output=name"]).ok(), "");
    assert_eq!(ensemble.uids()[..3], pods);
    load.assert_nothing_lost();
    (ensemble, resource)
}

#[test]
fn kustomize_installs_upgrades_and_uninstalls() {
    let install = Install::absent();
    install.apply("tests/cluster/install");

    let upgrade = || install.apply("tests/cluster/upgrade");
    let all_but_the_crd = "--selector=app.kubernetes.io/name=zk-autopilot";
    let uninstall = || drop(kubectl(&["delete", "--kustomize", "tests/cluster/upgrade", all_but_the_crd]).ok());
    let (_ensemble, resource) = lives_through(&install, "kustomize", upgrade, uninstall);

    assert_eq!(resource.object()["status"]["voters"], 4, "the CRD and its resources are kept");
}

#[test]
fn helm_installs_tests_upgrades_and_uninstalls() {
    let install = Install::absent();
    let release = |verb: &str, rest: &[&str]| {
        helm(&[&[verb, "zk-autopilot", "--namespace=zk-autopilot", "--timeout=4m"], rest].concat()).ok();
    };
    let chart = ["deploy/chart", "--values=tests/cluster/install/values.yaml", "--wait"];
    release("install", &[&chart[..], &["--create-namespace"]].concat());
    release("test", &[]);

    let upgrade = || {
        release("upgrade", &[&chart[..], &["--set-string=podAnnotations.upgraded=true"]].concat());
        release("test", &[]);
    };
    let (_ensemble, resource) = lives_through(&install, "helm", upgrade, || release("uninstall", &["--wait"]));

    assert_eq!(resource.object()["status"]["voters"], 4, "the CRD and its resources are kept");
}
