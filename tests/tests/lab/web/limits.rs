//! Each limit, from just inside it and from beyond it.

use zk_lab::{Authority, StandIn, Visitor, eventually};

use super::{File, get, refusal, start};

#[test]
fn a_config_file_over_a_limit_is_refused_by_name() {
    let large = File::new("#".repeat((4 << 20) + 1));
    assert!(refusal(&format!("--config {}", large.path)).contains("size limit of 4194304 bytes"));
    let many: String = (0..=1000).map(|n| format!("- {{name: e{n}, members: 127.0.0.1}}\n")).collect();
    let many = File::new(format!("ensembles:\n{many}"));
    assert!(refusal(&format!("--config {}", many.path)).contains("line 1002 is over the limit of 1000 ensembles"));
}

#[tokio::test]
async fn a_request_over_a_limit_is_refused_by_name() {
    let member = StandIn::start().await;
    let exporter = start(&format!("zk-exporter --members {}", member.address())).await;
    let with_cookie = async |bytes| get(&exporter, "/metrics", &[("Cookie", &"c".repeat(bytes))]).await;
    assert_eq!(with_cookie(32_000).await.status, 200);
    let over = with_cookie(33_000).await;
    assert!(over.status == 431 && over.text().contains("limit of 32768 bytes"), "{over:?}");
    assert_eq!(with_cookie(500_000).await.status, 431);

    let announced = get(&exporter, "/metrics", &[("Content-Length", "1000000000")]).await;
    assert!(announced.status == 413 && announced.text().contains("no request body"), "{announced:?}");
    assert_eq!(exporter.request("POST", "/metrics", &[], &"b".repeat(500_000)).await.0, 405);
    assert_eq!(member.probes(), 1);
}

#[tokio::test]
async fn connections_over_the_limit_are_told_so_and_health_checks_still_pass() {
    let member = StandIn::start().await;
    let flags = "--web.max-connections 2 --web.client-timeout 1h";
    let exporter = start(&format!("zk-exporter --members {} {flags}", member.address())).await;
    let served = async || {
        let mut visitor = Visitor::plain(&exporter).await;
        (visitor.get("/metrics", &[]).await.ok()?.status == 200).then_some(visitor)
    };
    let held = [eventually("a place", served).await, eventually("another place", served).await];

    let refused = get(&exporter, "/metrics", &[]).await;
    assert!(refused.status == 503 && refused.text().contains("--web.max-connections"), "{refused:?}");
    assert_eq!(get(&exporter, "/healthz", &[]).await.status, 200);
    Visitor::plain(&exporter).await.await_close().await;
    exporter.await_log("refusing connections").await;
    drop(held);
    eventually("a place to be free again", served).await;
}

#[tokio::test]
async fn a_client_that_is_silent_or_drips_its_request_is_disconnected() {
    let (member, pair) = (StandIn::start().await, Authority::default().issue(&[Visitor::HOST]));
    let command = format!("zk-exporter --members {} --web.client-timeout 300ms", member.address());
    let exporter = start(&command).await;
    Visitor::plain(&exporter).await.await_close().await;

    let mut dripping = Visitor::plain(&exporter).await;
    _ = dripping.write("GET /metrics HTTP/1.1\r\nCookie: ").await;
    eventually("the dripping client to be cut off", async || dripping.write("c").await.err()).await;

    let (cert, key) = (File::new(pair.certificate), File::new(pair.key));
    let secure = start(&format!("{command} --web.tls-cert-file {} --web.tls-key-file {}", cert.path, key.path)).await;
    let mut half_a_handshake = Visitor::plain(&secure).await;
    _ = half_a_handshake.write("\x16\x03").await;
    half_a_handshake.await_close().await;
}

#[tokio::test]
async fn a_client_that_does_not_read_is_disconnected() {
    // Some 30 MB of exposition, which no socket buffer holds.
    let figures: String = (0..10_000).map(|n| format!("zk_{}{n}\t1\n", "x".repeat(1000))).collect();
    let member = StandIn::with_figures(&figures).await;
    let flags = "--metrics.names legacy --timeout 1h --web.client-timeout 1s --log.level debug";
    let exporter = start(&format!("zk-exporter --members {} {flags}", member.address())).await;
    let mut visitor = Visitor::plain(&exporter).await;
    visitor.ask("/metrics", &[]).await.unwrap();
    exporter.await_log("--web.client-timeout").await;
    assert!(member.probes() == 1 && visitor.reply().await.is_err());
}

#[tokio::test]
async fn ensembles_that_share_a_ca_file_keep_one_copy_of_it() {
    let ca = File::new(Authority::default().certificate().repeat(500));
    let resident = async |count| {
        let entry =
            |n| format!("- {{name: e{n}, members: 127.0.0.1, tls: {{caFile: {}, serverName: e{n}}}}}\n", ca.path);
        let file = File::new(format!("ensembles:\n{}", (0..count).map(entry).collect::<String>()));
        start(&format!("zk-exporter --config {}", file.path)).await.usage().resident_mib
    };
    // A copy for each would take over 25 MiB.
    let (one, many) = (resident(1).await, resident(100).await);
    assert!(many - one < 8.0, "{one} MiB for one ensemble, and {many} MiB for 100");
}

#[tokio::test]
async fn no_error_repeats_much_of_its_input() {
    let long = "a".repeat(1 << 20);
    for (config, cause) in [
        (format!("? {long}\n: 1"), "ensembles"),
        (format!("ensembles: [{{name: {long}, members: a}}]"), "253 bytes"),
        (format!("ensembles: [{{name: a, members: {long}}}]"), "not a DNS name"),
        (format!("ensembles: [{{name: a, members: a, timeout: {long}}}]"), "too many digits"),
        (format!("ensembles: [{{name: a, members: a, digestFile: {long}}}]"), "too long"),
        (format!("ensembles: [{{name: a, members: a, admin: {{port: 1, path: {long}}}}}]"), "not a plain path"),
    ] {
        let file = File::new(config);
        let error = refusal(&format!("--config {}", file.path));
        assert!(error.len() < 9000 && error.contains(cause), "{} bytes for {cause}", error.len());
    }
    assert!(refusal(&format!("--members {}", &long[..100_000])).len() < 9000);

    let member = StandIn::start().await;
    let file = File::new(format!("ensembles: [{{name: a, members: '{}'}}]", member.address()));
    let exporter = start(&format!("zk-exporter --config {} --log-format json", file.path)).await;
    for (page, accept) in [("/metrics?", ""), ("/metrics?ensemble=", ""), ("/?ensemble=", "text/html")] {
        let reply = get(&exporter, &format!("{page}{}", &long[..30_000]), &[("Accept", accept)]).await;
        assert!(reply.status >= 400 && !reply.text().contains(&long[..1000]), "{page}");
    }
    file.replace(format!("ensembles: [{{name: a, members: a, digestFile: {long}}}]"));
    exporter.hang_up();
    exporter.await_log("bytes left out").await;
    assert!(exporter.log().len() < 10_000);
}
