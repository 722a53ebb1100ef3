//! Posts that must do no harm.

use futures::future::select_all;
use serde_json::json;
use zk_lab::{Program, StandIn, Visitor, eventually};

use super::{POSTS, TOKEN, alert, is_firing, post, send, token_file, webhook};

async fn start(member: &StandIn, flags: &str) -> Program {
    let args = format!("run --members {} --log.level debug {flags}", member.address());
    let autopilot = Program::serve("zk-autopilot", args.split_whitespace(), &[]).await;
    eventually("the autopilot to be ready", async || (autopilot.get("/readyz").await.0 == 200).then_some(())).await;
    autopilot
}

async fn raw(autopilot: &Program, framing: &str, body: &str) -> u16 {
    let mut visitor = Visitor::plain(autopilot).await;
    let head = format!("POST /alerts HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {TOKEN}\r\n{framing}\r\n\r\n");
    visitor.write(&(head + body)).await.unwrap();
    visitor.reply().await.unwrap().status
}

#[tokio::test]
async fn bad_posts_are_refused_and_counted_and_permit_nothing() {
    let (member, (_token, flag)) = (StandIn::start().await, token_file());
    let autopilot = start(&member, &format!("--mode on-alert {flag} --web.client-timeout 2s")).await;
    let firing = alert("default", "a", "firing", 0);
    let good = webhook(std::slice::from_ref(&firing));

    for header in ["", "Bearer wrong-secret", TOKEN] {
        assert_eq!(autopilot.request("POST", "/alerts", &[("Authorization", header)], &good).await.0, 401);
    }
    assert_eq!(autopilot.get("/alerts").await.0, 405);
    let half_bad = webhook(&[firing.clone(), alert("default", "b", "marker\n", 0)]);
    for body in ["", &good[..good.len() - 1], &"[".repeat(100_000), &good.replace("\"4\"", "\"marker\""), &half_bad] {
        let (status, text) = send(&autopilot, body).await;
        assert!(status == 400 && !text.contains("marker"), "{status} {text}");
    }
    let padded = good.clone() + &" ".repeat(1 << 20);
    assert_eq!(send(&autopilot, &padded).await.0, 413);
    let chunked = format!("{:x}\r\n{padded}\r\n0\r\n\r\n", padded.len());
    assert_eq!(raw(&autopilot, "Transfer-Encoding: chunked", &chunked).await, 413);
    assert_eq!(raw(&autopilot, &format!("Content-Length: {}", good.len() + 1), &good).await, 503);
    for other in ["marker", "prod/default", ""] {
        assert_eq!(send(&autopilot, &webhook(&[alert(other, "a", "firing", 0)])).await.0, 200);
    }
    assert!(!is_firing(&autopilot).await);
    for (outcome, count) in
        [("unauthorized", 3), ("malformed", 5), ("oversized", 2), ("incomplete", 1), ("unmatched", 3)]
    {
        autopilot.await_metric(POSTS, &[("outcome", outcome)], count).await;
    }

    // An alert that a truncated post leaves out has not resolved.
    post(&autopilot, firing).await;
    let truncated = json!({"version": "4", "truncatedAlerts": 1, "alerts": [alert("default", "b", "resolved", 0)]});
    assert_eq!(send(&autopilot, &truncated.to_string()).await.0, 200);
    assert!(is_firing(&autopilot).await);
    autopilot.await_log("raise max_alerts").await;
    let log = autopilot.log();
    assert!(![TOKEN, "wrong-secret", "marker"].iter().any(|text| log.contains(text)), "{log}");
    zk_lab::promtool_check_metrics(&autopilot.get("/metrics").await.1).unwrap();
}

#[tokio::test]
async fn only_the_current_alert_token_admits_a_post_and_it_opens_no_other_page() {
    let (member, (token, flag), (scrapers, _)) = (StandIn::start().await, token_file(), token_file());
    std::fs::write(&scrapers, "scraper").unwrap();
    let flags = format!("--mode on-alert {flag} --web.bearer-token-file {}", scrapers.path().display());
    let (autopilot, body) = (start(&member, &flags).await, webhook(&[]));
    let status = async |method, path, token: &str, body| {
        autopilot.request(method, path, &[("Authorization", &format!("Bearer {token}"))], body).await.0
    };
    assert_eq!(status("POST", "/alerts", TOKEN, &body).await, 200);
    assert_eq!(status("POST", "/alerts", "scraper", &body).await, 401);
    assert_eq!(status("GET", "/metrics", TOKEN, "").await, 401);

    std::fs::write(&token, "next").unwrap();
    eventually("the new token", async || (status("POST", "/alerts", "next", &body).await == 200).then_some(())).await;
    assert_eq!(status("POST", "/alerts", TOKEN, &body).await, 401);
}

#[tokio::test]
async fn without_a_token_there_are_no_alerts() {
    let member = StandIn::start().await;
    let (status, text) = send(&start(&member, "").await, &webhook(&[])).await;
    assert!(status == 404 && text.contains("--alert-token-file"), "{status} {text}");
    let members = member.address();
    assert_eq!(Program::serve("zk-exporter", ["--members", &members], &[]).await.get("/alerts").await.0, 404);

    for flags in ["", "--alert-token-file /dev/null"] {
        let args = format!("run --members {members} --mode on-alert --web.listen-address 127.0.0.1:0 {flags}");
        let output = Program::run("zk-autopilot", args.split_whitespace());
        assert!(output.code == 64 && output.stderr.contains("--alert-token-file"), "{output:?}");
    }
}

#[tokio::test]
async fn large_posts_that_stall_crowd_out_only_other_large_ones() {
    let (member, (_token, flag)) = (StandIn::start().await, token_file());
    let autopilot = start(&member, &format!("--mode on-alert {flag} --web.client-timeout 1h")).await;
    let large = webhook(&[]) + &" ".repeat(1_000_000);
    let mut stalled = Vec::new();
    for _ in 0..18 {
        let mut visitor = Visitor::plain(&autopilot).await;
        let head = format!("POST /alerts HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 1000100\r\n\r\n");
        visitor.write(&(head + &large)).await.unwrap();
        stalled.push(visitor);
    }
    // All but one fit, and any of them may be the last to arrive.
    let refusal = select_all(stalled.iter_mut().map(|visitor| Box::pin(visitor.reply()))).await.0.unwrap();
    assert!(refusal.status == 503 && refusal.text().contains("16 MiB"), "{}", refusal.text());
    post(&autopilot, alert("default", "a", "firing", 0)).await;
    drop(stalled);
    eventually("a large post to fit again", async || (send(&autopilot, &large).await.0 == 200).then_some(())).await;
}
