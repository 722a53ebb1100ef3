//! `zk-exporter` on each kind of real server, and under each whitelist.

use serde_json::Value;
use zk_lab::{Builder, Ensemble, Program, Writer, eventually, eventually_ok};

const WHITELIST: &str = "zookeeper.4lw.commands.whitelist";

/// Waits until `check --json` with these arguments gives `quorum healthy/voters [findings]`.
pub async fn await_verdict(args: &str, expected: &str) -> Value {
    eventually_ok(&format!("check {args} to say {expected}"), async || {
        let output = Program::run("zk-exporter", ["check", "--json"].into_iter().chain(args.split_whitespace()));
        let json: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let findings: Vec<_> =
            json["findings"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect();
        let (quorum, healthy, voters) = (json["quorum"].as_str().unwrap(), &json["healthy_voters"], &json["voters"]);
        let verdict = format!("{quorum} {healthy}/{voters} [{}]", findings.join(" "));
        if verdict == expected { Ok(json) } else { Err(format!("{verdict}\n{json:#}")) }
    })
    .await
}

fn members(ensemble: &Ensemble, ids: &[u32]) -> String {
    format!("--members {}", ensemble.addresses(ids))
}

fn with_admin_server() -> Builder {
    Ensemble::builder().property(WHITELIST, "srvr").property("zookeeper.admin.enableServer", "true")
}

#[tokio::test]
async fn under_the_stock_whitelist_one_rare_session_exposes_a_lone_voter() {
    let ensemble = Ensemble::builder().divergent().property(WHITELIST, "srvr").start().await;
    let all = members(&ensemble, &[1, 2, 3]);
    let untouched = ensemble.zxid(1).await;
    let blind =
        await_verdict(&format!("{all} --config-refresh never"), "held 3/3 [command_refused membership_unknown]").await;
    assert!(blind["findings"][0]["advice"].as_str().unwrap().contains("4lw.commands.whitelist"));
    let observer = crate::autopilot::run(&ensemble, &[1, 2, 3], "").await;
    crate::autopilot::await_waiting(&observer, "leader_unreadable").await;
    assert_eq!(ensemble.zxid(1).await, untouched);

    let exporter = Program::serve("zk-exporter", all.split(' '), &[]).await;
    for _ in 0..10 {
        assert_eq!(exporter.metric("zookeeper_member_voting", &[]).await, Some(1.0));
    }
    exporter.await_metric("zookeeper_ensemble_finding", &[("kind", "member_not_voting")], 1).await;
    assert_eq!(ensemble.zxid(1).await, untouched.map(|zxid| zxid + 2), "one session, opened and closed");
}

#[tokio::test]
async fn the_admin_server_supplies_what_the_whitelist_refuses_and_is_a_transport_of_its_own() {
    let ensemble = with_admin_server().observers(1).start().await;
    let untouched = ensemble.zxid(ensemble.leader().await).await;
    let fallback = format!("{} --admin.port 8080", members(&ensemble, &[1, 2, 3, 4]));
    let json = await_verdict(&fallback, "held 3/3 []").await;
    assert_eq!((&json["members"][3]["id"], &json["members"][3]["seat"]), (&4.into(), &"observer".into()));

    // Nothing listens on the client port that is given here.
    let alone =
        format!("--members {0}:1,{1}:1,{2}:1,{3}:1", ensemble.ip(1), ensemble.ip(2), ensemble.ip(3), ensemble.ip(4));
    let alone = format!("{alone} --admin.port 8080 --admin.only");
    let json = await_verdict(&alone, "held 3/3 []").await;
    assert_eq!(json["members"][0]["znodes"], 5);
    let exporter = Program::serve("zk-exporter", alone.split(' '), &[]).await;
    exporter.await_metric("zookeeper_synced_followers", &[], 2).await;
    assert_eq!(exporter.metric("zookeeper_member_mntr_dropped", &[]).await, Some(0.0));
    assert_eq!(ensemble.zxid(ensemble.leader().await).await, untouched);

    ensemble.kill(1);
    ensemble.kill(2);
    for args in [fallback, alone] {
        let json = await_verdict(&args, "lost 0/4 [quorum_lost member_down]").await;
        assert_eq!(
            (&json["members"][2]["ruok"], &json["members"][2]["errors"]["mntr"]["reason"]),
            (&true.into(), &"not_serving".into())
        );
    }
}

#[tokio::test]
async fn a_leader_that_serves_no_clients_is_neither_stranded_nor_missing() {
    let ensemble = Ensemble::builder().property("zookeeper.leaderServes", "no").spawn().await;
    let json = await_verdict(&members(&ensemble, &[1, 2, 3]), "held 3/3 []").await;
    let leader = (1..=3).find(|&id| json["leader"] == ensemble.address(id)).unwrap();
    assert_eq!(ensemble.mode(leader).await, None);
}

#[tokio::test]
async fn a_read_only_member_serves_clients_and_has_no_quorum() {
    let ensemble = Ensemble::builder().property("readonlymode.enabled", "true").start().await;
    ensemble.kill(2);
    ensemble.kill(3);
    eventually("read-only mode", async || ensemble.mode(1).await.filter(|mode| mode == "read-only")).await;
    let json = await_verdict(&members(&ensemble, &[1, 2, 3]), "lost 0/3 [quorum_lost member_down]").await;
    assert_eq!(json["members"][0]["role"], "read_only");
}

#[tokio::test]
async fn a_standalone_server_is_a_quorum_of_one() {
    let ensemble =
        Ensemble::builder().voters(1).setting("standaloneEnabled", "true").static_client_port().start().await;
    let json = await_verdict(&members(&ensemble, &[1]), "held 1/1 [no_failure_tolerance]").await;
    assert_eq!(json["members"][0]["role"], "standalone");
}

#[tokio::test]
async fn a_thawed_leader_is_never_a_second_ensemble_and_an_election_is_no_lag() {
    let ensemble = Ensemble::start(3).await;
    let exporter = Program::serve("zk-exporter", members(&ensemble, &[1, 2, 3]).split(' '), &[]).await;
    let old = ensemble.leader().await;
    ensemble.freeze(old);
    ensemble.leader().await;
    exporter.await_metric("zookeeper_member_lag_transactions", &[], 0).await;

    // This scrape is waiting on the old leader's socket when it wakes.
    let splits = async || exporter.metric("zookeeper_ensemble_finding", &[("kind", "split_brain")]).await;
    let (first, ()) = tokio::join!(splits(), async { ensemble.thaw(old) });
    assert_eq!(first, Some(0.0));
    eventually("the old leader to follow", async || {
        assert_eq!(splits().await, Some(0.0));
        ensemble.mode(old).await.filter(|mode| mode == "follower")
    })
    .await;
}

#[tokio::test]
async fn odd_znode_names_under_write_load_leave_the_exposition_clean() {
    let ensemble = Ensemble::start(3).await;
    let writer = Writer::start(&ensemble);
    let client = ensemble.client(1).await;
    let open = zookeeper_client::CreateMode::Persistent.with_acls(zookeeper_client::Acls::anyone_all());
    for name in ["/é", "/a-b", "/a_b", "/a \"b\" \\ {c}", "/is not currently serving requests"] {
        client.create(name, b"x", &open).await.unwrap();
    }
    let args = format!("{} --metrics.set all", members(&ensemble, &[1, 2, 3]));
    let exporter = Program::serve("zk-exporter", args.split(' '), &[]).await;
    let text = eventually("the names to show", async || {
        Some(exporter.get("/metrics").await.1).filter(|it| it.contains("znode=\"é\""))
    })
    .await;
    assert!(text.contains(r#"znode="a-b""#) && text.contains(r#"znode="a_b""#));
    zk_lab::promtool_check_metrics(&text).unwrap();
    exporter.await_metric("zookeeper_ensemble_healthy_voters", &[], 3).await;
    writer.finish(&ensemble, &[1, 2, 3]).await;
}
