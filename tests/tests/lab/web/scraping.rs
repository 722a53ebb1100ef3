//! What a scraper can ask for.

use std::io::read_to_string;

use flate2::read::GzDecoder;
use zk_lab::{Program, StandIn, promtool_check_metrics};

use super::{File, get, refusal, start};

#[tokio::test]
async fn a_request_chooses_among_the_ensembles_and_can_name_no_other_target() {
    let (listed, other, unlisted) = (StandIn::start().await, StandIn::start().await, StandIn::start().await);
    let (a, b, stranger) = (listed.address(), other.address(), unlisted.address());
    let file = File::new(format!("ensembles: [{{name: é & co, members: '{a}'}}, {{name: other, members: '{b}'}}]"));
    let exporter = start(&format!("zk-exporter --config {}", file.path)).await;

    let one = get(&exporter, "/metrics?ensemble=%C3%A9+%26%20co", &[]).await;
    assert_eq!(one.metric("zookeeper_member_up", &[("ensemble", "é & co")]), Some(1.0));
    assert_eq!(one.metric("zookeeper_exporter_build_info", &[("program", "zk-exporter")]), Some(1.0));
    promtool_check_metrics(one.text()).unwrap();
    for (query, status, words) in [
        (format!("ensemble={stranger}"), 404, "no ensemble is named"),
        ("ensemble=".to_owned(), 404, "no ensemble is named"),
        (format!("target={stranger}"), 400, "cannot name a `target`"),
        (format!("ensemble=other&target={stranger}"), 400, "cannot name a `target`"),
        ("ensemble=other&ensemble=other".to_owned(), 400, "twice"),
        ("ensembel=other".to_owned(), 400, "unknown parameter \"ensembel\""),
    ] {
        let reply = get(&exporter, &format!("/metrics?{query}"), &[]).await;
        assert!(reply.status == status && reply.text().contains(words), "{query}: {}", reply.text());
    }
    assert_eq!((listed.probes(), other.probes(), unlisted.probes()), (1, 0, 0));
}

#[tokio::test]
async fn both_programs_negotiate_the_format_and_the_compression() {
    let member = StandIn::start().await;
    for command in ["zk-exporter", "zk-autopilot run"] {
        let program = start(&format!("{command} --members {} --ensemble orders", member.address())).await;
        program.await_metric("zookeeper_member_up", &[], 1).await;
        let classic = get(&program, "/metrics?ensemble=orders", &[]).await;
        assert!(classic.header("content-type").unwrap().starts_with("text/plain; version=0.0.4"));
        assert!(classic.header("content-encoding").is_none() && !classic.text().contains("# EOF"));
        assert_eq!(get(&program, "/metrics?ensemble=stock", &[]).await.status, 404);

        let headers =
            [("Accept", "text/plain;q=0.5"), ("Accept", "application/openmetrics-text"), ("Accept-Encoding", "gzip")];
        let open = get(&program, "/metrics", &headers).await;
        assert!(open.header("content-type").unwrap().starts_with("application/openmetrics-text; version=1.0.0"));
        assert_eq!(open.header("content-encoding"), Some("gzip"));
        assert!(read_to_string(GzDecoder::new(&open.body[..])).unwrap().ends_with("\n# EOF\n"));
    }
}

#[tokio::test]
async fn both_programs_filter_families_and_serve_legacy_names_as_their_environment_says() {
    let member = StandIn::start().await;
    for (name, command, prefix) in [("zk-exporter", None, "ZK_EXPORTER"), ("zk-autopilot", Some("run"), "ZK_AUTOPILOT")]
    {
        let [names, include] = ["NAMES", "INCLUDE"].map(|flag| format!("{prefix}_METRICS_{flag}"));
        let env = [(&*names, "both"), (&*include, "zookeeper_ensemble_*voters, zk_u?")];
        let address = member.address();
        let args = command.into_iter().chain(["--members", &address, "--metrics.exclude", "*healthy*"]);
        let program = Program::serve(name, args, &env).await;
        program.await_metric("zk_up", &[("zk_host", &address)], 1).await;
        let (_, text) = program.get("/metrics").await;
        let families: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# TYPE ")).collect();
        assert_eq!(families, ["zk_up gauge", "zookeeper_ensemble_voters gauge"]);
    }
    assert!(refusal("--members 127.0.0.1 --metrics.exclude zk_.*").contains("no metric name contains '.'"));
}
