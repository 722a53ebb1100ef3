use std::fs;

use zk_lab::{Ensemble, eventually};

use super::{HUNG, Hosts, THREE};

#[tokio::test]
async fn a_leader_that_commits_nothing_is_restarted_without_a_lock_and_the_ledger_learns_of_it() {
    let hosts = Hosts::start(Ensemble::builder().static_list().debuggable(), &HUNG).await;
    let writers = hosts.writers(&THREE).await;
    hosts.ensemble.suspend(hosts.leader, "ProcessThread").await;
    hosts.expect_cure(hosts.leader, writers).await;

    let client = hosts.ensemble.client(hosts.followers[0]).await;
    let state = hosts.ensemble.conf_dir(hosts.leader).join("zoo.cfg.autopilot/state.json");
    eventually("the restart to move from the host's record to the ledger", async || {
        let ledger = String::from_utf8(client.get_data("/zk-autopilot").await.ok()?.0).unwrap();
        let is_forgotten = fs::read_to_string(&state).unwrap().contains(r#""outageRestarts": []"#);
        (ledger.contains(r#""step":"hung""#) && is_forgotten).then_some(())
    })
    .await;
}

#[tokio::test]
async fn with_srvr_alone_and_no_client_the_canary_finds_a_hung_leader() {
    let builder = Ensemble::builder().static_list().debuggable().property("zookeeper.4lw.commands.whitelist", "srvr");
    let hosts = Hosts::start(builder, &HUNG).await;
    hosts.ensemble.suspend(hosts.leader, "ProcessThread").await;
    hosts.expect_cure(hosts.leader, Vec::new()).await;
}

#[tokio::test]
async fn a_leader_that_only_its_own_clients_wait_for_is_restarted_under_the_lock() {
    let hosts = Hosts::start(Ensemble::builder().debuggable(), &HUNG).await;
    let writers = hosts.writers(&THREE).await;
    hosts.ensemble.suspend(hosts.leader, "CommitProcessor").await;
    hosts.expect_cure(hosts.leader, writers).await;
    hosts
        .copies
        .of(hosts.leader)
        .await_metric("zookeeper_autopilot_steps_total", &[("step", "hung"), ("outcome", "applied")], 1)
        .await;
}

#[tokio::test]
async fn a_frozen_member_is_restarted() {
    let hosts = Hosts::start(Ensemble::builder().static_list(), &HUNG).await;
    let writers = hosts.writers(&[hosts.leader]).await;
    hosts.ensemble.freeze(hosts.followers[0]);
    hosts.expect_cure(hosts.followers[0], writers).await;
}

#[tokio::test]
async fn where_the_version_may_lose_writes_the_member_that_ignores_votes_is_restarted_only_with_approval() {
    let hosts = Hosts::start(Ensemble::builder().version("3.9.3").static_list().debuggable(), &HUNG).await;
    // Of two members, the one with the higher id makes the connection that they keep.
    let (lower, higher) = (hosts.followers[0], hosts.followers[1]);
    hosts.ensemble.suspend(lower, "ListenerHandler").await;
    hosts.ensemble.kill(hosts.leader);
    hosts.ensemble.restart(higher);

    let (id, text) = hosts.copies.await_proposal(lower).await;
    assert!(text.contains("takes no votes") && text.contains("can lose acknowledged writes"), "{text}");
    assert!(!hosts.copies.approve(lower, "0-0").success && hosts.copies.supervisor.commands().is_empty());
    assert!(hosts.copies.approve(lower, &id).success);
    assert_eq!(hosts.copies.await_commands(2).await, [format!("stop {lower}"), format!("start {lower}")]);
    hosts.ensemble.await_serving(&hosts.followers).await;
}

#[tokio::test]
async fn a_follower_whose_log_hangs_too_does_not_spare_the_leaders_restart_its_approval() {
    let hosts = Hosts::start(Ensemble::builder().version("3.9.3").static_list().debuggable(), &HUNG).await;
    for id in [hosts.leader, hosts.followers[0]] {
        hosts.ensemble.suspend(id, "SyncThread").await;
    }
    let (_, text) = hosts.copies.await_proposal(hosts.leader).await;
    assert!(text.contains("can lose acknowledged writes"), "{text}");
    hosts.expect_no_command(hosts.leader).await;
}

#[tokio::test]
async fn observe_mode_shows_the_restart_and_writes_nothing() {
    let hosts = Hosts::start(Ensemble::builder().static_list().debuggable(), &["--repairs=hung"]).await;
    let _writers = hosts.writers(&THREE).await;
    assert_eq!(hosts.ensemble.client(1).await.check_stat("/zk-autopilot").await.unwrap(), None);
    hosts.ensemble.suspend(hosts.leader, "ProcessThread").await;

    hosts
        .copies
        .of(hosts.leader)
        .await_metric("zookeeper_autopilot_steps_total", &[("step", "hung"), ("outcome", "would")], 1)
        .await;
    hosts.expect_no_command(hosts.leader).await;
    assert!(!hosts.ensemble.conf_dir(hosts.leader).join("zoo.cfg.autopilot").exists());
}
