//! The exporter, started with the command line of dabealu/zookeeper-exporter.

use zk_lab::{Program, StandIn};

use super::{get, refusal};

#[tokio::test]
async fn the_old_flags_serve_both_sets_of_names_with_the_host_as_it_was_typed() {
    let member = StandIn::start().await;
    let typed = member.address().replace("127.0.0.1", "LocalHost");
    let args = ["-zk-hosts", &typed, "--timeout=30", "-location=/zk", "-zk-tls-auth=false"];
    let exporter = Program::launch("zk-exporter", args, &[], "-listen").await;
    let reply = get(&exporter, "/zk", &[]).await;
    assert!(reply.text().contains(&format!("\nzk_znode_count{{zk_host=\"{typed}\"}} 5\n")), "{}", reply.text());
    assert_eq!(reply.metric("zookeeper_znodes", &[("member", &typed.to_lowercase())]), Some(5.0));
}

#[tokio::test]
async fn a_location_of_one_slash_serves_the_metrics_on_every_path_but_the_health_checks() {
    let member = StandIn::start().await;
    let args = ["--zk-hosts", &member.address(), "-location", "/"];
    let exporter = Program::launch("zk-exporter", args, &[("ZK_EXPORTER_METRICS_NAMES", "legacy")], "-listen").await;
    for path in ["/", "/metrics", "/any/thing"] {
        let reply = get(&exporter, path, &[]).await;
        assert_eq!((reply.metric("zk_up", &[]), reply.metric("zookeeper_member_up", &[])), (Some(1.0), None), "{path}");
    }
    assert_eq!(get(&exporter, "/healthz", &[]).await.text(), "ok\n");
}

#[test]
fn a_wrong_old_flag_is_refused_with_the_fix() {
    assert!(refusal("-zk-hosts 127.0.0.1 -zk-tls-auth").contains("needs -zk-tls-auth-cert FILE"));
    assert!(refusal("-zk-hosts 127.0.0.1 -location metrics").contains("starts with a slash"));
}
