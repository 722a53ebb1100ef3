//! Many slow clients at once, and an ordinary one among them.

use std::iter::repeat_n;

use tokio::time::{Instant, sleep};
use zk_lab::install::Install;
use zk_lab::{Authority, Service, Visitor, eventually, eventually_ok};

use super::cap::Capped;
use super::client::{Answer, STALL, ask, get, slowly, tally};
use super::{file, fleet, members, name, path, znode_lines};
use crate::replay::Recording;

pub async fn scrapes(three: &Recording, five: &Recording) {
    let replay = three.with_figures(&znode_lines(10_000, 50)).replay(None, |conf| conf).await;
    for program in ["zk-exporter", "zk-autopilot run"] {
        let capped =
            Capped::start(&format!("{program} --members {} --metrics.set all", members(&replay, 3)), None).await;
        capped.program.await_metric("zookeeper_member_up", &[], 3).await;
        let what = format!("{}, 400 slow scrapes of three members with 1,000 top-level znodes", name(program));
        crowd(&capped, &what, "/metrics", "/status.json").await;
    }
    for (count, page) in [(100, "/metrics"), (1000, "/metrics"), (1000, "/status.json")] {
        let (_replays, config) = fleet(repeat_n(five, count)).await;
        let capped = Capped::start(&format!("zk-exporter --config {}", path(&config)), None).await;
        let what = format!("zk-exporter, 400 slow requests for {page} of {count} ensembles");
        crowd(&capped, &what, page, "/metrics?ensemble=e0").await;
    }
}

async fn crowd(capped: &Capped, what: &str, page: &str, ordinary: &str) {
    let (address, request) = (capped.program.address(), get(page));
    let crowd = (0..400).map(|_| slowly(address, request.as_bytes(), false));
    capped.report(what, &among(crowd, ordinary, ask(address, &get(ordinary))).await);
}

/// `one` begins once the crowd is under way.
async fn among(
    crowd: impl Iterator<Item = impl Future<Output = Answer>>,
    label: &str,
    one: impl Future<Output = Answer>,
) -> String {
    let meanwhile = async {
        sleep(STALL / 2).await;
        one.await
    };
    let (crowd, one) = tokio::join!(tally(crowd), meanwhile);
    format!("{crowd}; meanwhile {label} {} in {:.1?}", one.status, one.took)
}

pub async fn posts(three: &Recording) {
    let (replay, token) = (three.replay(None, |conf| conf).await, file("token"));
    let flags = format!("--members {} --mode on-alert --alert-token-file {}", members(&replay, 3), path(&token));
    let capped = Capped::start(&format!("zk-autopilot run {flags}"), None).await;
    eventually("it to be ready", async || (capped.program.get("/readyz").await.0 == 200).then_some(())).await;
    let post = |length: usize| {
        let head = format!("POST /alerts HTTP/1.0\r\nAuthorization: Bearer token\r\nContent-Length: {length}\r\n\r\n");
        head + &padded(r#"{"version": "4", "alerts": []}"#, length)
    };
    let (address, large) = (capped.program.address(), post(1 << 20));
    let crowd = (0..500).map(|_| slowly(address, large.as_bytes(), true));
    let outcome = among(crowd, "an ordinary post", ask(address, &post(2 << 10))).await;
    capped.report("zk-autopilot, 500 slow alert posts of 1 MiB", &outcome);
}

pub async fn reviews() {
    let (install, service, authority) = (Install::new().await, Service::start(), Authority::default());
    let (pair, address) = (authority.issue(&[Visitor::HOST]), service.endpoint(0));
    let pem = file(pair.certificate + &pair.key);
    let flags =
        format!("--guard.listen-address {address} --guard.tls-cert-file {0} --guard.tls-key-file {0}", path(&pem));
    let capped = Capped::adopt(install.controller("a", &flags).await);
    let connect = async || Visitor::tls_at(address, &authority, None).await.map_err(|error| error.to_string());
    eventually_ok("the webhook to listen", connect).await;
    let request = |length: usize, sent: usize| {
        let body = padded(r#"{"request": {"uid": "7", "operation": "CONNECT"}}"#, sent);
        format!("POST / HTTP/1.1\r\nContent-Length: {length}\r\n\r\n{body}")
    };
    let review = async |request: &str| {
        let start = Instant::now();
        let exchange = async {
            let mut visitor = Visitor::tls_at(address, &authority, None).await?;
            visitor.write(request).await?;
            visitor.reply().await
        };
        let status = exchange.await.map_or_else(|error| error.kind().to_string(), |reply| reply.status.to_string());
        Answer { status, body: String::new(), took: start.elapsed() }
    };
    let (large, small) = (request(4 << 20, (4 << 20) - 1), request(2 << 10, 2 << 10));
    let outcome = among((0..200).map(|_| review(&large)), "an ordinary review", review(&small)).await;
    capped.report("zk-autopilot, 200 unfinished admission reviews of 4 MiB", &outcome);
}

fn padded(json: &str, length: usize) -> String {
    json.to_owned() + &" ".repeat(length - json.len())
}
