//! `zk-exporter audit` on real ensembles, and the metric beside it.

use std::time::{Duration, SystemTime};

use serde_json::Value;
use zk_lab::{Authority, Ensemble, Program, eventually_ok, promtool_check_metrics};
use zookeeper_client::{Acl, Acls, AuthId, CreateMode, Permission};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The exit code, and what `--json` printed.
fn audit(args: &str) -> (i32, Value) {
    let output = Program::run("zk-exporter", format!("audit --json --timeout 20s {args}").split(' '));
    (output.code, serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")))
}

fn each<'a>(json: &'a Value, array: &str) -> impl Iterator<Item = &'a Value> {
    json[array].as_array().unwrap().iter()
}

fn evidence<'a>(json: &'a Value, kind: &str) -> &'a str {
    each(json, "risks").find(|risk| risk["kind"] == kind).map_or("", |risk| risk["evidence"].as_str().unwrap())
}

fn is_absent(json: &Value, kind: &str) -> bool {
    each(json, "absent").any(|absent| absent == kind)
}

fn remedy<'a>(json: &'a Value, kind: &str) -> &'a str {
    let hides = |unseen: &&Value| each(unseen, "kinds").any(|hidden| hidden == kind);
    each(json, "unseen").find(hides).map_or("", |unseen| unseen["remedy"].as_str().unwrap())
}

async fn create(ensemble: &Ensemble, path: &str, data: &[u8], acls: Acls<'_>) {
    ensemble.client(1).await.create(path, data, &CreateMode::Persistent.with_acls(acls)).await.unwrap();
}

#[tokio::test]
async fn a_neglected_ensemble_has_its_risks_named_and_the_metric_agrees() {
    let near_rollover = Ensemble::builder().property("zookeeper.testingonly.initialZxid", &0xf000_0000u32.to_string());
    let ensemble = near_rollover.version("3.9.3").start().await;
    let members = format!("--members {}", ensemble.addresses(&[1, 2, 3]));
    let (_, fresh) = audit(&members);
    assert!(is_absent(&fresh, "packet_size") && is_absent(&fresh, "logs_not_purged"), "{fresh:#}");

    create(&ensemble, "/large", &vec![0; 900_000], Acls::anyone_all()).await;
    for index in 0..10 {
        create(&ensemble, &format!("/small{index}"), b"", Acls::anyone_all()).await;
    }
    let client = ensemble.client(1).await;
    let config = client.get_data("/zookeeper/config").await.unwrap();
    let (code, json) = audit(&members);
    assert_eq!(code, 1);
    for (kind, sign) in [
        ("version_loses_writes", "3.9.3 has ZOOKEEPER-4925"),
        ("fsync_off", "never called fsync"),
        ("open_reconfig", "as `skipACL` allows"),
        ("packet_size", "proposal had 900"),
        ("zxid_rollover", "93%"),
    ] {
        assert!(evidence(&json, kind).contains(sign), "{kind}: {json:#}");
    }
    client.sync("/").await.unwrap();
    assert_eq!(client.get_data("/zookeeper/config").await.unwrap(), config);

    let exporter = Program::serve("zk-exporter", format!("{members} --timeout 20s").split(' '), &[]).await;
    let metrics = exporter.get("/metrics").await.1;
    promtool_check_metrics(&metrics).unwrap();
    let found = each(&json, "risks").map(|risk| (&risk["kind"], 1)).filter(|(kind, _)| *kind != "open_reconfig");
    let mut expected: Vec<_> = found.chain(each(&json, "absent").map(|kind| (kind, 0))).collect();
    let series = metrics.lines().filter(|line| line.starts_with("zookeeper_ensemble_risk{"));
    assert_eq!(series.clone().count(), expected.len(), "{metrics}");
    expected.retain(|(kind, value)| !series.clone().any(|line| line.contains(&format!("kind={kind}}} {value}"))));
    assert!(expected.is_empty(), "{expected:?} are not in {metrics}");

    let status: Value = serde_json::from_str(&exporter.get("/status.json").await.1).unwrap();
    assert_eq!(status["ensembles"][0]["risks"][0], json["risks"][0]);
    assert!(exporter.get("/").await.1.contains("ZOOKEEPER-4925"));
}

#[tokio::test]
async fn srvr_alone_lists_what_it_hides_and_silence_is_unknown() {
    let ensemble = Ensemble::builder().voters(1).property("zookeeper.4lw.commands.whitelist", "srvr").start().await;
    create(&ensemble, "/large", &vec![0; 900_000], Acls::anyone_all()).await;
    let (code, json) = audit(&format!("--members {}", ensemble.address(1)));
    assert!(code == 1 && evidence(&json, "voter_count").contains("one voter"), "{json:#}");
    assert!(evidence(&json, "packet_size").contains("proposal") && is_absent(&json, "zxid_rollover"), "{json:#}");
    assert!(remedy(&json, "file_descriptors").contains("`mntr`"), "{json:#}");
    assert!(remedy(&json, "logs_not_purged").contains("`conf`"), "{json:#}");

    ensemble.kill(1);
    let output = Program::run_with("zk-exporter", ["audit"], &[("ZK_EXPORTER_MEMBERS", &ensemble.address(1))]);
    assert!(output.code == 3 && output.stdout.starts_with("UNKNOWN"), "{output:?}");
}

#[tokio::test]
async fn enforced_acls_and_fsyncs_are_told_from_their_lack() {
    let careful = Ensemble::builder().voters(1).property("zookeeper.forceSync", "yes");
    let ensemble = crate::security::with_acls(careful.setting("jvm.pause.monitor", "true")).start().await;
    let members = format!("--members {}", ensemble.address(1));
    let json = eventually_ok("a pause and ten writes to be timed", async || {
        let (_, json) = audit(&members);
        // Each audit's session adds to the writes by which fsyncs are judged.
        if ["long_pauses", "fsync_off"].iter().all(|kind| remedy(&json, kind).is_empty()) {
            Ok(json)
        } else {
            Err(json.to_string())
        }
    })
    .await;
    assert!(is_absent(&json, "open_reconfig") && is_absent(&json, "fsync_off"), "{json:#}");

    let admin = ensemble.client(1).await;
    admin.auth("digest", format!("super:{}", crate::security::PASSWORD).as_bytes()).await.unwrap();
    let locked =
        [Acl::new(Permission::READ, AuthId::anyone()), Acl::new(Permission::ALL, AuthId::new("ip", "127.0.0.0/8"))];
    admin.set_acl("/zookeeper/config", &locked, None).await.unwrap();
    let (_, json) = audit(&members);
    assert!(remedy(&json, "open_reconfig").contains("that the ACL does not name"), "{json:#}");
    admin.set_acl("/zookeeper/config", &Acls::anyone_all(), None).await.unwrap();
    assert!(evidence(&audit(&members).1, "open_reconfig").contains("lets anyone"));

    let before = ensemble.zxid(1).await;
    let (_, json) = audit(&format!("{members} --config-refresh never"));
    assert!(remedy(&json, "open_reconfig").contains("--config-refresh never"), "{json:#}");
    assert_eq!(ensemble.zxid(1).await, before, "opening a session is a transaction");
}

#[tokio::test]
async fn a_certificate_is_reported_before_and_after_it_expires() {
    let now = SystemTime::now();
    for (end, sign) in [(now + 5 * DAY, "within 5 days"), (now - DAY, "has expired")] {
        let authority = Authority::default();
        let file = |name, contents: &str| authority.file(name, contents).display().to_string();
        let server = authority.issue_until(&["zk.test"], end);
        let builder = Ensemble::builder().voters(1).tls(&authority, &["zk.test"]);
        let keys = file("short.pem", &(server.key + &server.certificate));
        let ensemble = builder.property("zookeeper.ssl.keyStore.location", &keys).start().await;
        let args = format!("--members {}:2281 {}", ensemble.ip(1), authority.client_flags("zk.test").join(" "));
        let (code, json) = audit(&args);
        assert!(code == 1 && evidence(&json, "certificate_expiry").contains(sign), "{json:#}");
    }
}
