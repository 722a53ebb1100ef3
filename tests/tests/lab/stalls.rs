//! Real servers with one thread hung, and the canary.

use serde_json::Value;
use zk_lab::{Ensemble, Program, Writer, eventually_ok};

pub const ALL: [u32; 3] = [1, 2, 3];
const FINDING: &str = "zookeeper_ensemble_finding";

/// What `check --json` prints, with the exit code as `code`.
pub async fn check(members: &str, flags: &[&str]) -> Value {
    let args: Vec<String> =
        ["check", "--json", "--members", members].iter().chain(flags).map(|it| (*it).into()).collect();
    // The writer is a task on this thread.
    let output = tokio::task::spawn_blocking(|| Program::run("zk-exporter", args)).await.unwrap();
    let mut json: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    json["code"] = output.code.into();
    json
}

pub fn kinds(verdict: &Value) -> Vec<&str> {
    verdict["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}

/// Waits until one run of `check` has this finding first.
pub async fn await_first(members: &str, flags: &[&str], kind: &str) -> Value {
    eventually_ok(&format!("check to find {kind}"), async || {
        let verdict = check(members, flags).await;
        if kinds(&verdict).first() == Some(&kind) { Ok(verdict) } else { Err(verdict["findings"].to_string()) }
    })
    .await
}

pub async fn await_code(members: &str, flags: &[&str], code: i32) -> Value {
    eventually_ok(&format!("check {flags:?} to exit with {code}"), async || {
        let verdict = check(members, flags).await;
        if verdict["code"] == code { Ok(verdict) } else { Err(verdict.to_string()) }
    })
    .await
}

#[tokio::test]
async fn a_leader_that_commits_nothing_is_found_with_srvr_alone() {
    let ensemble = Ensemble::builder().debuggable().property("zookeeper.4lw.commands.whitelist", "srvr").start().await;
    let (members, leader) = (ensemble.addresses(&ALL), ensemble.leader().await);
    let exporter = Program::serve("zk-exporter", ["--members", &members], &[]).await;
    let writer = Writer::start(&ensemble);
    writer.await_progress().await;
    exporter.await_metric("zookeeper_ensemble_failure_tolerance", &[], 1).await;
    assert!(exporter.metric("zookeeper_znodes", &[("member", &ensemble.address(1))]).await > Some(5.0));

    ensemble.suspend(leader, "ProcessThread").await;
    exporter.await_metric(FINDING, &[("kind", "writes_stalled")], 1).await;
    exporter.await_metric("zookeeper_ensemble_quorum", &[("state", "lost")], 1).await;
    let verdict = await_first(&members, &["--config-refresh", "never"], "writes_stalled").await;
    assert_eq!(
        (&verdict["code"], &verdict["findings"][0]["members"][0]),
        (&2.into(), &ensemble.address(leader).into())
    );

    ensemble.resume(leader);
    exporter.await_metric("zookeeper_ensemble_quorum", &[("state", "held")], 1).await;
    writer.finish(&ensemble, &ALL).await;
}

#[tokio::test]
async fn a_leader_whose_log_hangs_may_be_stopped_and_no_follower_may() {
    let ensemble = Ensemble::builder().debuggable().start().await;
    let (members, leader) = (ensemble.addresses(&ALL), ensemble.leader().await);
    let (follower, writer) = (leader % 3 + 1, Writer::start_on(&ensemble, &[leader]));
    writer.await_progress().await;

    ensemble.suspend(leader, "SyncThread").await;
    // On 3.5, `mntr` shows nothing of the log, so the hang is seen only once writes stop.
    if !ensemble.version().starts_with("3.5.") {
        let verdict = await_first(&members, &["--can-stop", &follower.to_string()], "member_stalled").await;
        assert_eq!((&verdict["code"], &verdict["healthy_voters"]), (&1.into(), &2.into()), "{verdict}");
    }
    await_code(&members, &["--can-stop", &leader.to_string()], 0).await;

    ensemble.kill(follower);
    assert_eq!(await_first(&members, &[], "writes_stalled").await["quorum"], "lost");
}

#[tokio::test]
async fn a_follower_whose_commits_hang_is_of_no_use() {
    let ensemble = Ensemble::builder().debuggable().start().await;
    let (members, leader) = (ensemble.addresses(&ALL), ensemble.leader().await);
    let (follower, writer) = (leader % 3 + 1, Writer::start_on(&ensemble, &[leader]));
    writer.await_progress().await;

    ensemble.suspend(follower, "CommitProcessor").await;
    let verdict = await_first(&members, &["--can-stop", &follower.to_string()], "member_stalled").await;
    assert_eq!(
        (&verdict["code"], &verdict["findings"][0]["members"][0]),
        (&0.into(), &ensemble.address(follower).into())
    );
    assert_eq!(check(&members, &["--can-stop", &leader.to_string()]).await["code"], 1);
}

#[tokio::test]
async fn the_canary_commits_without_changing_a_znode_at_a_bounded_rate_and_shows_an_idle_stall() {
    let builder = Ensemble::builder().debuggable().setting("localSessionsEnabled", "true");
    let ensemble = builder.start().await;
    let (members, leader) = (ensemble.addresses(&ALL), ensemble.leader().await);
    let client = ensemble.client(leader).await;
    let (root, zxid) = (client.check_stat("/").await.unwrap(), ensemble.zxid(leader).await.unwrap());

    let start = std::time::Instant::now();
    let exporter = Program::serve("zk-exporter", ["--members", &members, "--canary"], &[]).await;
    exporter.await_metric("zookeeper_ensemble_canary_success", &[], 1).await;
    for _ in 0..10 {
        futures::future::join_all([(); 4].map(|()| exporter.get("/metrics"))).await;
    }
    // With local sessions, only the multi is a transaction.
    let commits = ensemble.zxid(leader).await.unwrap() - zxid;
    assert!((3..=3 * (1 + start.elapsed().as_secs() / 10)).contains(&commits), "{commits}");
    assert_eq!(client.check_stat("/").await.unwrap(), root);
    drop((client, exporter));

    ensemble.suspend(leader, "ProcessThread").await;
    let verdict = await_first(&members, &["--canary"], "writes_stalled").await;
    assert_eq!(verdict["canary"]["success"], false);
}

#[tokio::test]
async fn a_canary_that_is_refused_is_no_stall_and_nothing_assumed_is_safe() {
    let builder = Ensemble::builder().divergent().property("zookeeper.4lw.commands.whitelist", "srvr");
    let ensemble = builder
        .property("zookeeper.enforce.auth.enabled", "true")
        .property("zookeeper.enforce.auth.schemes", "digest")
        .start()
        .await;
    let members = ensemble.addresses(&ALL);

    let verdict = check(&members, &["--canary", "--can-stop", &ensemble.address(1)]).await;
    assert_eq!((&verdict["quorum"], &verdict["canary"]["success"]), (&"held".into(), &false.into()), "{verdict}");
    assert_eq!((kinds(&verdict), &verdict["code"]), (vec!["command_refused", "membership_unknown"], &3.into()));
    await_code(&members, &["--members-are-voters"], 0).await;
}
