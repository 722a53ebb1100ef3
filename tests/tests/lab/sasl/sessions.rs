//! Every kind of session, with credentials from a file or a Secret.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::json;
use zk_exporter::access::{Access, Digest, Scheme};
use zk_exporter::discover::Host;
use zk_exporter::session::Session;
use zk_lab::install::{Install, NAMESPACE, manifest, text};
use zk_lab::{Ensemble, Program, eventually, eventually_ok};
use zookeeper_client::{Acls, Client, CreateMode, Error, Permission, SaslOptions};

use super::Files;
use crate::autopilot::{await_waiting, run};
use crate::controller::{deploy, pods};
use crate::security::{PASSWORD, secure_members};
use crate::stalls::{ALL, check};

const LEDGER: &str = "/zk-autopilot";

async fn client(ensemble: &Ensemble, user: &'static str) -> Client {
    let connector = Client::connector().with_sasl(SaslOptions::digest_md5(user, PASSWORD));
    connector.connect(&ensemble.address(1)).await.unwrap()
}

/// Whom the ledger's ACL lets do more than read.
async fn writers(client: &Client) -> Vec<String> {
    let acl = client.get_acl(LEDGER).await.map(|(acl, _)| acl).unwrap_or_default();
    let writers = acl.iter().filter(|entry| entry.permission() != Permission::READ);
    writers.map(|entry| format!("{}:{}", entry.scheme(), entry.id())).collect()
}

#[tokio::test]
async fn a_rotated_file_is_followed_from_a_wrong_password_to_a_repair_and_the_ledger_is_protected() {
    let files = Files::default();
    let ensemble = files.demanding(Ensemble::builder()).divergent().start().await;
    let flag = files.flag("admin", "not-the-password");
    let autopilot = run(&ensemble, &ALL, &format!("--mode repair --log.level debug {flag}")).await;
    await_waiting(&autopilot, "unauthorized").await;
    autopilot.await_log("the server refuses the SASL user or password").await;

    files.flag("app", PASSWORD);
    autopilot.await_log("such as the superDigest user or the SASL superUser").await;
    let app = client(&ensemble, "app").await;
    assert_eq!((writers(&app).await, ensemble.committed().await.voters), (vec!["sasl:app".into()], vec![1]));

    files.flag("admin", PASSWORD);
    ensemble.await_config(&ALL, &[]).await;
    await_waiting(&autopilot, "nothing_to_do").await;
    for shown in [autopilot.log(), autopilot.get("/").await.1, autopilot.get("/status.json").await.1] {
        assert!(!shown.contains(PASSWORD) && !shown.contains("not-the-password"));
    }
    assert!(autopilot.terminate().success());

    let (members, path) = (ensemble.addresses(&ALL), files.write("sasl", &format!("other:{PASSWORD}")));
    let command = |name| {
        let args = [name, "--members", &members, "--owner", "next"];
        let output = Program::run_with("zk-autopilot", args, &[("ZK_AUTOPILOT_SASL_FILE", &path)]);
        assert!(output.success, "{output:?}");
    };
    command("adopt");
    assert_eq!(writers(&app).await, ["sasl:other"]);
    assert_eq!(app.set_data(LEDGER, b"{}", None).await.unwrap_err(), Error::NoAuth);
    command("release");
    eventually("the ledger to go", async || app.check_stat(LEDGER).await.unwrap().is_none().then_some(())).await;
}

#[tokio::test]
async fn the_exporter_reads_the_config_and_sends_the_canary_with_each_ensembles_own_scheme() {
    let files = Files::default();
    let builder = files.offering(Ensemble::builder()).property("zookeeper.4lw.commands.whitelist", "srvr");
    let builder = builder.property("zookeeper.enforce.auth.enabled", "true");
    let ensemble = builder.property("zookeeper.enforce.auth.schemes", "sasl").start().await;
    let (members, flag) = (ensemble.addresses(&ALL), files.flag("app", PASSWORD));

    // The library pads one client nonce in sixteen with a zero byte.
    for _ in 0..16 {
        let verdict = check(&members, &["--canary", &flag]).await;
        assert_eq!((&verdict["canary"]["success"], &verdict["code"]), (&true.into(), &0.into()), "{verdict}");
    }
    let audit = Program::run("zk-exporter", ["audit", "--json", "--members", &members, &flag]);
    let without = Program::run("zk-exporter", ["audit", "--json", "--members", &members]);
    let gap = "No member shows the config's version";
    assert!(without.stdout.contains(gap) && audit.stdout.contains("risks") && !audit.stdout.contains(gap), "{audit:?}");

    let entry = |name: &str, more: &str| format!("- {{name: {name}, members: '{members}', {more}}}\n");
    let entries = [entry("own", "saslFile: sasl"), entry("flags", ""), entry("digest", "digestFile: sasl")];
    let config = files.write("config.yaml", &format!("ensembles:\n{}", entries.concat()));
    let other_scheme = flag.replace("--sasl-file", "--digest-file");
    for (flag, outcomes) in [(flag, [1, 1, 0]), (other_scheme, [1, 0, 0])] {
        let exporter = Program::serve("zk-exporter", ["--config", &config, "--canary", &flag], &[]).await;
        for (name, success) in ["own", "flags", "digest"].into_iter().zip(outcomes) {
            exporter.await_metric("zookeeper_ensemble_canary_success", &[("ensemble", name)], success).await;
        }
    }
}

#[tokio::test]
async fn sasl_works_over_tls_with_local_sessions_and_a_wrong_password_is_named_there_too() {
    let files = Files::default();
    let builder = files.demanding(Ensemble::builder()).divergent().tls(&files.0, &["zk.test"]);
    let builder = builder.setting("localSessionsEnabled", "true").setting("localSessionsUpgradingEnabled", "true");
    let ensemble = builder.start().await;
    let args = format!(
        "run {} --mode repair --stable-for 0s --cooldown 0s {} {}",
        secure_members(&ensemble),
        files.flag("admin", "not-the-password"),
        files.0.client_flags("zk.test").join(" "),
    );
    let autopilot = Program::serve("zk-autopilot", args.split(' '), &[]).await;
    autopilot.await_log("the server refuses the SASL user or password").await;
    files.flag("admin", PASSWORD);
    ensemble.await_config(&ALL, &[]).await;
    assert!(writers(&client(&ensemble, "admin").await).await.contains(&"sasl:admin".to_owned()));
}

#[tokio::test]
async fn a_session_authenticates_again_when_it_reconnects() {
    let files = Files::default();
    let ensemble = files.demanding(Ensemble::builder().voters(1)).setting("maxSessionTimeout", "60000").start().await;
    let digest = Digest::parse_as(Scheme::Sasl, format!("app:{PASSWORD}").as_bytes()).ok();
    let (server, access): (SocketAddr, _) =
        (ensemble.address(1).parse().unwrap(), Access { digest, ..Access::default() });
    let session = Session::open(server, &Host::Ip(server.ip()), &access, Duration::from_secs(60)).await.unwrap();
    let lock = CreateMode::Ephemeral.with_acls(Acls::creator_all());
    session.client().create("/lock", b"ours", &lock).await.unwrap();

    ensemble.restart(1);
    let read = async || session.client().get_data("/lock").await.map_err(|error| error.to_string());
    assert_eq!(eventually_ok("the session to go on", read).await.0, b"ours");
}

#[tokio::test]
async fn the_controller_follows_the_secret_that_spec_sasl_names() {
    let files = Files::default();
    let (install, ensemble) = tokio::join!(Install::new(), files.demanding(pods()).divergent().start());
    deploy(&install, &ensemble, 3).await;
    install.kubectl(concat!("apply -f ", env!("CARGO_MANIFEST_DIR"), "/../deploy/kubernetes/secrets-grant.yaml"));
    let spec = "statefulSet: {name: zk}, mode: Repair, policy: {stableFor: 0s, cooldown: 0s}, sasl: {secretName: a}";
    let both = manifest("orders", &format!("{spec}, digest: {{secretName: a}}"));
    let refusal = install.cluster.kubectl(["apply", "-f", "-"], Some(&both));
    assert!(refusal.stderr.contains("give only one of digest and sasl"), "{refusal:?}");

    install.apply("orders", spec);
    let controller = install.controller("a", "--log.level debug").await;
    for (labelled, password, message) in [
        (false, PASSWORD, "Secret \"a\": there is none of that name with the label"),
        (true, "s\u{e9}same", "Secret \"a\": for SASL, use a user and a password in ASCII"),
        (true, "not-the-password", "the server refuses the SASL user or password"),
        (true, PASSWORD, ""),
    ] {
        let labels = json!({ "zk-autopilot.dev/credentials": labelled.to_string() });
        let metadata = json!({ "name": "a", "namespace": NAMESPACE, "labels": labels });
        let data = json!({ "username": "admin", "password": password });
        let secret = json!({ "apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data });
        install.cluster.apply(&secret.to_string());
        install.await_status("orders", message, |status| text(&status["waiting"]["message"]).contains(message)).await;
    }
    assert_eq!(install.await_waiting("orders", "nothing_to_do").await["voters"], 3);
    assert_eq!(writers(&client(&ensemble, "app").await).await, ["sasl:admin"]);
    for shown in [controller.log(), install.kubectl("get zke,events -o yaml"), controller.get("/metrics").await.1] {
        assert!([PASSWORD, "not-the-password", "s\u{e9}same"].iter().all(|it| !shown.contains(it)));
    }
}
