//! TLS on the listener.

use zk_lab::{Authority, Identity, Program, StandIn, Visitor, eventually};

use super::{File, get, refusal, start};

/// The flags that serve `pair`, and the files that they name.
pub fn serving(pair: &Identity) -> (String, [File; 2]) {
    let (cert, key) = (File::new(&pair.certificate), File::new(&pair.key));
    (format!("--web.tls-cert-file {} --web.tls-key-file {}", cert.path, key.path), [cert, key])
}

/// None if TLS fails.
async fn status(program: &Program, trusted: &Authority, identity: Option<&Identity>, path: &str) -> Option<u16> {
    Some(Visitor::tls(program, trusted, identity).await.ok()?.get(path, &[]).await.ok()?.status)
}

#[tokio::test]
async fn both_programs_need_a_client_certificate_except_for_health_checks() {
    let (member, ours, foreign) = (StandIn::start().await, Authority::default(), Authority::default());
    let ((flags, _files), ca) = (serving(&ours.issue(&[Visitor::HOST])), File::new(ours.certificate()));
    for command in ["zk-exporter", "zk-autopilot run"] {
        let flags = format!("--members {} {flags} --web.tls-client-ca-file {}", member.address(), ca.path);
        let program = start(&format!("{command} {flags}")).await;
        assert_eq!(status(&program, &ours, Some(&ours.issue(&[Visitor::HOST])), "/metrics").await, Some(200));
        assert_eq!(status(&program, &ours, Some(&foreign.issue(&[Visitor::HOST])), "/metrics").await, None);
        assert_eq!(status(&program, &ours, None, "/metrics").await, Some(403));
        assert_eq!(status(&program, &ours, None, "/").await, Some(403));
        assert_eq!(status(&program, &ours, None, "/healthz").await, Some(200));
        let plain = get(&program, "/metrics", &[]).await;
        assert!(plain.status == 400 && plain.text().contains("use https://"), "{plain:?}");
    }
}

#[tokio::test]
async fn rotated_files_are_picked_up_once_they_make_a_pair() {
    let (member, old, new) = (StandIn::start().await, Authority::default(), Authority::default());
    let ((flags, [cert, key]), ca) = (serving(&old.issue(&[Visitor::HOST])), File::new(old.certificate()));
    let flags = format!("{flags} --web.tls-client-ca-file {} --web.client-timeout 1h", ca.path);
    let exporter = start(&format!("zk-exporter --members {} {flags}", member.address())).await;
    let (old_client, new_client) = (old.issue(&[Visitor::HOST]), new.issue(&[Visitor::HOST]));
    let mut standing = Visitor::tls(&exporter, &old, Some(&old_client)).await.unwrap();
    assert_eq!(standing.get("/metrics", &[]).await.unwrap().header("connection"), None);

    let next = new.issue(&[Visitor::HOST]);
    cert.replace(&next.certificate);
    exporter.await_log("keeping the old files: --web.tls-key-file is not the key").await;
    assert_eq!(status(&exporter, &old, Some(&old_client), "/metrics").await, Some(200));

    key.replace(&next.key);
    ca.replace(new.certificate());
    let renewed = async || status(&exporter, &new, Some(&new_client), "/metrics").await.filter(|&code| code == 200);
    eventually("the new files to be in use", renewed).await;
    assert_eq!(status(&exporter, &new, Some(&old_client), "/metrics").await, None);
    assert_eq!(standing.get("/metrics", &[]).await.unwrap().header("connection"), Some("close"));
}

#[test]
fn wrong_files_are_refused_without_being_quoted() {
    let authority = Authority::default();
    let (pair, other) = (authority.issue(&[Visitor::HOST]), authority.issue(&[Visitor::HOST]));
    for (certificate, key, words) in [
        (&pair.key, &pair.key, "--web.tls-cert-file holds no certificate"),
        (&pair.certificate, &pair.certificate, "--web.tls-key-file holds no private key"),
        (&pair.certificate, &pair.key.replace('\n', " "), "--web.tls-key-file holds no private key"),
        (&other.certificate, &pair.key, "is not the key of the first certificate"),
    ] {
        let (flags, _files) = serving(&Identity { certificate: certificate.clone(), key: key.clone() });
        let error = refusal(&format!("--members 127.0.0.1 {flags}"));
        assert!(error.contains(words) && !pair.key.lines().any(|line| error.contains(line)), "{error}");
    }
    assert!(refusal("--members 127.0.0.1 --web.tls-cert-file c").contains("--web.tls-key-file"));
    assert!(refusal("--members 127.0.0.1 --web.tls-client-ca-file c").contains("--web.tls-cert-file"));
}
