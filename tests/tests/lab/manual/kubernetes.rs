//! The manual's commands and resources for Kubernetes, on a real API server with the real StatefulSet controller.

use std::os::unix::fs::symlink;

use zk_lab::{Ensemble, Guarded, locate};

use super::{ROOT, Shell, blocks, runnable};

/// What is right to say of a healthy ensemble.
const ANSWERS: &[(&str, i32, &str)] = &[("zk-autopilot approve", 69, "propos")];

/// They would replace the lab's webhook, take the controller's rights, or take a node away.
const DRY_RUNS: [&str; 3] = ["apply -k deploy/disruption-guard", "delete -k ", " taint "];

#[tokio::test]
async fn the_commands_for_kubernetes_work() {
    let (mut lab, home) = (Guarded::without_controller(Ensemble::builder()).await, tempfile::tempdir().unwrap());
    lab.add_replica("--guard.webhook zk-autopilot-guard").await;
    symlink(format!("{ROOT}/deploy"), home.path().join("deploy")).unwrap();
    std::fs::write(home.path().join("ca.crt"), "").unwrap();
    let kubeconfig = lab.install.cluster.kubeconfig().display();
    let shell = Shell::new(format!("cd '{}'; export KUBECONFIG='{kubeconfig}'", home.path().display()));
    shell.add_program("kubectl", &format!(r#"exec '{}' "$@""#, locate("kubernetes", "KUBECTL")));

    let commands = runnable().0;
    assert!(commands.len() > 20, "{commands:#?}");
    for command in commands {
        let is_dry_run = DRY_RUNS.iter().any(|part| command.contains(part));
        shell.expect(&(command.clone() + if is_dry_run { " --dry-run=server" } else { "" }), ANSWERS).await;
        if command.contains("discover -A | ") {
            lab.install.await_waiting("zk", "nothing_to_do").await;
            lab.install
                .apply("zk", "statefulSet: {name: zk}, mode: Repair, policy: {stableFor: 500ms, cooldown: 200ms}");
            lab.install.await_waiting("zk", "nothing_to_do").await;
        }
    }

    let header =
        "apiVersion: zk-autopilot.dev/v1alpha1\nkind: ZookeeperEnsemble\nmetadata: {name: other, namespace: prod}\n";
    let resources: Vec<_> = blocks("yaml\n").into_iter().filter(|block| block.contains("spec:")).collect();
    assert!(resources.len() > 2);
    for block in resources {
        let resource = if block.starts_with("spec:") { format!("{header}{block}") } else { block };
        let applied = lab.install.cluster.kubectl(["apply", "--dry-run=server", "-f", "-"], Some(&resource));
        assert!(applied.success, "{resource}{}", applied.stderr);
    }
}
