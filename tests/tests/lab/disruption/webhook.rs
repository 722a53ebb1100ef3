//! The webhook's certificate, its limits, and what happens while it is down.

use base64::prelude::{BASE64_STANDARD, Engine};
use zk_lab::install::{Install, condition};
use zk_lab::{Authority, Guarded, Service, Visitor, eventually, eventually_ok};

use super::{DENY, THREE, members, roles};

const CONFIGURATION: &str = "validatingwebhookconfiguration zk-autopilot-guard";
const UP: &str = "zookeeper_autopilot_guard_up";

fn bundle(lab: &Guarded) -> String {
    let bundle =
        lab.install.kubectl(&format!("get {CONFIGURATION} -o jsonpath={{.webhooks[0].clientConfig.caBundle}}"));
    String::from_utf8(BASE64_STANDARD.decode(bundle).unwrap()).unwrap()
}

fn set_bundle(lab: &Guarded, pem: &str) {
    let value = BASE64_STANDARD.encode(pem);
    let patch = format!(r#"[{{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"{value}"}}]"#);
    lab.install.kubectl(&format!("patch {CONFIGURATION} --type json -p {patch}"));
}

#[tokio::test]
async fn the_certificates_renew_themselves_and_a_guard_that_is_blind_or_away_lets_requests_through() {
    let lab = Guarded::start(members(), DENY, "--guard.certificate-lifetime 30s").await;
    let (_, sick, other) = roles(&lab.ensemble).await;
    lab.strand(sick).await;
    let first = bundle(&lab);
    let last = first.trim_end().rsplit_once("-----BEGIN").unwrap().1;
    eventually("the first certificates to expire and go", async || {
        assert!(lab.evict(other, true).is_err(), "there is no gap");
        (!bundle(&lab).contains(last)).then_some(())
    })
    .await;

    set_bundle(&lab, Authority::default().certificate());
    eventually("both to be put back", async || (bundle(&lab).matches("BEGIN").count() > 2).then_some(())).await;
    eventually("a refusal by each", async || (0..4).all(|_| lab.evict(other, true).is_err()).then_some(())).await;

    THREE.into_iter().for_each(|id| lab.ensemble.freeze(id));
    assert!(lab.evict(other, true).unwrap_err().contains("cannot judge this yet"), "one bad moment opens nothing");
    assert!(eventually("the view to be stale", async || lab.evict(other, true).ok()).await.contains("guard is down"));
    lab.replicas[0].await_metric(UP, &[], 0).await;
    THREE.into_iter().for_each(|id| lab.ensemble.thaw(id));
    lab.replicas[0].await_metric(UP, &[], 1).await;

    lab.replicas[0].kill();
    eventually("a refusal by the other replica", async || lab.evict(other, true).err()).await;
    assert!(lab.replicas[1].terminate().success());
    assert_eq!(lab.evict(other, true), Ok(String::new()));
}

#[tokio::test]
async fn the_guard_is_down_until_the_api_server_trusts_the_certificate_from_the_files() {
    let mut lab = Guarded::without_controller(members().voters(1)).await;
    let plain = lab.install.controller("plain", "").await;
    lab.install.apply("orders", &format!("statefulSet: {{name: zk}}, {DENY}"));
    lab.await_status("no webhook", |status| condition(status, "Guarded") == "False NotInstalled").await;
    plain.await_metric("zookeeper_autopilot_guard_enabled", &[], 1).await;
    plain.terminate();

    let (old, new, host) = (Authority::default(), Authority::default(), lab.service.address().ip().to_string());
    let issue = |authority: &Authority| {
        let identity = authority.issue(&[&host]);
        [("tls.crt", identity.certificate), ("tls.key", identity.key)].map(|(name, text)| old.file(name, &text))
    };
    let [certificate, key] = issue(&old).map(|path| path.display().to_string());
    set_bundle(&lab, new.certificate());
    lab.add_replica(&format!("--guard.tls-cert-file {certificate} --guard.tls-key-file {key}")).await;
    lab.await_status("no trust", |status| condition(status, "Guarded") == "False Unreachable").await;
    issue(&new);
    lab.replicas[0].await_metric(UP, &[], 1).await;
    assert_eq!(bundle(&lab), new.certificate());
    zk_lab::promtool_check_metrics(&lab.replicas[0].get("/metrics").await.1).unwrap();
}

#[tokio::test]
async fn what_is_too_large_too_slow_or_no_review_is_refused_with_its_cause() {
    let (install, service, authority) = (Install::new().await, Service::start(), Authority::default());
    let (dir, pair, address) = (tempfile::tempdir().unwrap(), authority.issue(&[Visitor::HOST]), service.endpoint(0));
    let file = dir.path().join("pair.pem");
    std::fs::write(&file, pair.certificate + &pair.key).unwrap();
    let flags =
        format!("--guard.listen-address {address} --guard.tls-cert-file {0} --guard.tls-key-file {0}", file.display());
    let _controller = install.controller("a", &flags).await;
    let connect = async || Visitor::tls_at(address, &authority, None).await.map_err(|error| error.to_string());
    let review = r#"{"request": {"uid": "7", "operation": "CONNECT"}}"#;
    let long = |field: &str| format!(r#"{{"request": {{"{field}": "{}"}}}}"#, "a".repeat(1 << 20));
    let (long_uid, long_flag) = (long("uid"), long("dryRun"));
    for (method, length, body, status, text) in [
        ("POST", review.len(), review, 200, r#""allowed":true"#),
        ("POST", 2, "[]", 400, "no AdmissionReview"),
        ("POST", long_uid.len(), &long_uid, 400, "over 253 bytes"),
        ("POST", long_flag.len(), &long_flag, 400, "bytes left out"),
        ("POST", 5 << 20, "", 413, "over the limit"),
        ("POST", 100, "{", 408, "did not arrive"),
        ("GET", 0, "", 405, "POST"),
    ] {
        let mut visitor = eventually_ok("the webhook to listen", connect).await;
        visitor.write(&format!("{method} / HTTP/1.1\r\nContent-Length: {length}\r\n\r\n{body}")).await.unwrap();
        let reply = visitor.reply().await.unwrap();
        assert!(reply.status == status && reply.text().contains(text), "{} {}", reply.status, reply.text());
    }
    connect().await.unwrap().await_close().await;
}
