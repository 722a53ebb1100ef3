//! What is large is streamed, or refused while it would take too much memory. What is ordinary is served meanwhile.

use std::io::read_to_string;

use flate2::read::GzDecoder;
use futures::FutureExt;
use futures::future::{join_all, select_all};
use zk_lab::{Program, StandIn, Subnet, Visitor, eventually};

use super::{File, get, start};

/// Keys of a kibibyte each.
fn figures(count: usize) -> String {
    (0..count).map(|n| format!("zk_{n:01000}\t1\n")).collect()
}

#[tokio::test]
async fn a_long_page_arrives_whole_and_in_the_order_of_the_config() {
    let (late, early) = (StandIn::start().await, StandIn::with_figures(&figures(500)).await);
    let (a, b) = (late.address(), early.address());
    let file =
        File::new(format!("ensembles: [{{name: z, members: '{a}', timeout: 300ms}}, {{name: a, members: '{b}'}}]"));
    let exporter = start(&format!("zk-exporter --config {} --timeout 1h --metrics.names both", file.path)).await;
    late.freeze();
    let plain = get(&exporter, "/metrics", &[]).await;
    let compressed = get(&exporter, "/metrics", &[("Accept-Encoding", "gzip")]).await;
    assert!([&plain, &compressed].iter().all(|reply| reply.header("transfer-encoding") == Some("chunked")));
    for text in [plain.text(), &read_to_string(GzDecoder::new(&compressed.body[..])).unwrap()] {
        assert_eq!(text.lines().filter(|line| line.starts_with("zk_000")).count(), 500);
        let voters: Vec<_> =
            text.lines().filter_map(|line| line.strip_prefix("zookeeper_ensemble_healthy_voters")).collect();
        assert_eq!(voters, [r#"{ensemble="z"} 0"#, r#"{ensemble="a"} 1"#]);
    }
}

#[tokio::test]
async fn large_pages_that_are_not_read_crowd_out_only_other_large_ones() {
    let (large, small) = (StandIn::with_figures(&figures(12_000)).await, StandIn::start().await);
    let (a, b) = (large.address(), small.address());
    let file = File::new(format!("ensembles: [{{name: large, members: '{a}'}}, {{name: small, members: '{b}'}}]"));
    let flags = "--timeout 1h --web.client-timeout 1h --metrics.names legacy";
    let exporter = start(&format!("zk-exporter --config {} {flags}", file.path)).await;
    let ask = async || {
        let mut visitor = Visitor::plain(&exporter).await;
        visitor.ask("/metrics?ensemble=large", &[]).await.unwrap();
        (visitor.head().await.unwrap(), visitor)
    };
    let unread = [ask().await, ask().await];
    assert_eq!(unread.each_ref().map(|(reply, _)| reply.status), [200, 200]);
    let refused = get(&exporter, "/metrics?ensemble=large", &[]).await;
    assert!(refused.status == 503 && refused.text().contains("64 MiB"), "{}", refused.head);
    assert_eq!(get(&exporter, "/metrics?ensemble=small", &[]).await.metric("zk_up", &[]), Some(1.0));
    drop(unread);
    eventually("the memory to be free again", async || (ask().await.0.status == 200).then_some(())).await;
}

#[tokio::test]
async fn requests_for_a_whole_fleet_take_turns_and_one_for_a_single_ensemble_does_not_wait() {
    let (frozen, nobody) = (StandIn::start().await, Subnet::claim());
    let others: String = (1..700).map(|n| format!("- {{name: e{n}, members: {}}}\n", nobody.ip(1))).collect();
    let file = File::new(format!("ensembles:\n- {{name: e0, members: '{}'}}\n{others}", frozen.address()));
    let exporter = start(&format!("zk-exporter --config {} --timeout 1h --log.level error", file.path)).await;
    frozen.freeze();
    let pages = ["/metrics", "/metrics", "/history.json"].map(|path| get(&exporter, path, &[]).boxed_local());
    let (refused, _, served) = select_all(pages).await;
    assert!(refused.status == 503 && refused.text().contains("?ensemble=NAME"), "{}", refused.head);
    assert_eq!(get(&exporter, "/metrics?ensemble=e1", &[]).await.status, 200);
    frozen.thaw();
    assert!(join_all(served).await.iter().all(|reply| reply.status == 200));
}

#[tokio::test]
async fn members_whose_replies_do_not_all_fit_are_still_up() {
    let figures = format!("zk_a\t{}", "x".repeat(15 << 20));
    let members = join_all([(); 5].map(|()| StandIn::with_figures(&figures))).await;
    let addresses = members.iter().map(StandIn::address).collect::<Vec<_>>().join(",");
    let exporter = start(&format!("zk-exporter --members {addresses} --timeout 1h")).await;
    let page = get(&exporter, "/status.json", &[]).await;
    assert!(page.text().contains("64 MiB that all large replies share"), "{}", page.text());
    assert!(!page.text().contains(r#""standing":"down""#), "{}", page.text());
}

#[tokio::test]
async fn the_number_of_threads_does_not_follow_that_of_the_cores() {
    let member = StandIn::start().await;
    let (address, many_cores) = (member.address().to_string(), [("TOKIO_WORKER_THREADS", "64")]);
    let file = File::new(format!("ensembles: [{{name: a, members: '{address}'}}]"));
    let exporter = Program::serve("zk-exporter", ["--config", &file.path], &many_cores).await;
    let autopilot = Program::serve("zk-autopilot", ["run", "--members", &address], &many_cores).await;
    for program in [exporter, autopilot] {
        assert!(program.usage().threads < 16, "{:?}", program.usage());
    }
}
