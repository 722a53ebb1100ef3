//! `roll` and the other commands, with no more than an operator's rights and network.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use zk_lab::install::{Install, NAMESPACE};
use zk_lab::{Guarded, Job, Program, Writer, eventually};

use super::{THREE, assert_quorum_kept, members, roles};
use crate::deploy::shipped;

#[tokio::test]
async fn an_editor_rolls_without_the_guard_and_carries_on_and_a_viewer_only_reads() {
    let mut lab = Guarded::without_controller(members()).await;
    lab.install.kubectl("delete validatingwebhookconfiguration zk-autopilot-guard");
    lab.replicas.push(lab.install.controller("a", "").await);
    lab.apply("mode: Observe").await;
    lab.install.kubectl(&format!("apply -f {}", shipped("kubernetes/user-roles.yaml")));
    let may = |role: &str, request: &str| {
        let args = format!("auth can-i -n {NAMESPACE} --as system:serviceaccount:{NAMESPACE}:{role} {request}");
        lab.install.cluster.kubectl(args.split(' '), None).success
    };
    let mut kubeconfigs = Vec::new();
    for role in ["view", "edit", "admin"] {
        lab.install.kubectl(&format!("create serviceaccount {role}"));
        lab.install.kubectl(&format!("create rolebinding {role} --clusterrole {role} --serviceaccount prod:{role}"));
        eventually("the aggregation", async || (may(role, "list zke") && may(role, "list pods")).then_some(())).await;
        kubeconfigs.push(lab.install.cluster.kubeconfig_for(NAMESPACE, role).await.display().to_string());
    }
    eventually("the aggregation", async || (may("admin", "patch zke") && may("edit", "patch zke")).then_some(())).await;
    assert!(!may("view", "patch zke") && !may("admin", "update zke --subresource status"));
    let [viewer, editor] = [0, 1].map(|index| {
        let kubeconfig = &kubeconfigs[index];
        move |args: &str| Job::start(Program::path("zk-autopilot"), args.split(' '), &[("KUBECONFIG", kubeconfig)])
    });
    assert!(viewer("discover").succeed().await.contains("Left out prod/zk"));
    viewer("status orders").succeed().await;

    let ((leader, first, second), writer) = (roles(&lab.ensemble).await, Writer::start(&lab.ensemble));
    let plan = viewer("roll orders --dry-run").succeed().await;
    assert!(plan.contains(&format!("[3/3] zk-{}, the leader", leader - 1)), "{plan}");
    let (code, refusal) = viewer("roll orders").finish().await;
    assert!(code == 69 && refusal.contains("forbidden"), "{refusal}");

    lab.nodes.withhold(second, true);
    let roll = editor("roll orders");
    roll.await_output("[2/3]").await;
    drop(roll);
    let (code, output) = editor("roll orders --only 0,1,2 --wait 1s --from-start --dry-run").finish().await;
    assert!(code == 0 && !output.contains("Carrying on"), "{output}");
    lab.nodes.withhold(second, false);
    lab.await_calm().await;
    let rivals = [editor("roll orders"), editor("roll orders")];
    let output = futures::future::join_all(rivals.map(Job::succeed)).await.concat();
    assert!(output.contains("with 1 of 3 to go"), "{output}");
    assert_eq!(lab.ensemble.stopped(), [first, second, leader]);
    assert!(
        !lab.install.kubectl("get zke orders -o jsonpath={.metadata.annotations}").contains("zk-autopilot.dev/roll")
    );
    assert_quorum_kept(&lab.ensemble);
    writer.finish(&lab.ensemble, &THREE).await;
}

/// An HTTP proxy that tunnels to loopback, and counts that.
async fn proxy(tunnels: Arc<AtomicUsize>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (mut client, mut head) = (BufReader::new(client), String::new());
            while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await.unwrap() > 0 {}
            let target = head.strip_prefix("CONNECT 127.").unwrap().split(' ').next().unwrap();
            let mut server = TcpStream::connect(format!("127.{target}")).await.unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            tunnels.fetch_add(1, Ordering::SeqCst);
            tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
        }
    });
    url
}

#[tokio::test]
async fn a_proxy_is_used_as_kubectl_would() {
    let (install, dir, tunnels) = (Install::new().await, tempfile::tempdir().unwrap(), Arc::<AtomicUsize>::default());
    let (url, plain, proxied) = (proxy(tunnels.clone()).await, install.cluster.kubeconfig(), dir.path().join("config"));
    let with_url =
        std::fs::read_to_string(plain).unwrap().replace(r#""server":"#, &format!(r#""proxy-url":"{url}","server":"#));
    std::fs::write(&proxied, with_url).unwrap();
    let (plain, proxied) = (("KUBECONFIG", plain.to_str().unwrap()), ("KUBECONFIG", proxied.to_str().unwrap()));
    for (env, is_used) in [
        (&[plain, ("HTTPS_PROXY", &url)][..], true),
        (&[plain, ("HTTPS_PROXY", url.trim_start_matches("http://"))], true),
        (&[proxied], true),
        (&[plain, ("https_proxy", &url), ("NO_PROXY", "localhost,.example.com,127.0.0.0/8")], false),
    ] {
        let output = Job::start(Program::path("zk-autopilot"), ["discover"], env).succeed().await;
        assert!(output.contains("No ZooKeeper was found"), "{output}");
        assert_eq!(tunnels.swap(0, Ordering::SeqCst) > 0, is_used, "{env:?}");
    }
}
