//! `zk-autopilot run` on real ensembles, with a client writing throughout.

use std::time::{Duration, Instant};

use zk_lab::{Ensemble, Program, Writer, eventually};

use crate::autopilot::{await_applied, await_looks, await_waiting, run, steps};

const FIVE: [u32; 5] = [1, 2, 3, 4, 5];

#[tokio::test]
async fn a_divergent_ensemble_is_reported_left_alone_in_observe_mode_and_healed_in_repair_mode() {
    let ensemble = Ensemble::divergent().await;
    let members = ensemble.addresses(&[1, 2, 3]);
    let exporter = Program::serve("zk-exporter", ["--members", &members], &[]).await;
    exporter.await_metric("zookeeper_member_ruok", &[], 3).await;
    exporter.await_metric("zookeeper_ensemble_voters", &[], 1).await;
    exporter.await_metric("zookeeper_ensemble_finding", &[("kind", "member_not_voting")], 1).await;

    // Even opening a session would move the zxid.
    let zxid = ensemble.zxid(1).await;
    let plan = Program::run("zk-autopilot", ["plan", "--members", &members]);
    let line = format!("+ server.2={0}:2888:3888:participant;{0}:2181", ensemble.ip(2));
    assert!(plan.success && plan.stdout.contains(&line), "{plan:?}");
    let observer = run(&ensemble, &[1, 2, 3], "").await;
    await_waiting(&observer, "observe_mode").await;
    observer.await_metric("zookeeper_autopilot_steps_total", &[("outcome", "would")], 2).await;
    await_looks(&observer, 5).await;
    assert_eq!((ensemble.zxid(1).await, steps(&observer, &[]).await), (zxid, 2));
    assert!(observer.terminate().success());

    let writer = Writer::start(&ensemble);
    writer.await_progress().await;
    let autopilot = run(&ensemble, &[1, 2, 3], "--mode repair").await;
    ensemble.await_config(&[1, 2, 3], &[]).await;
    await_applied(&autopilot, "add", 2).await;
    exporter.await_metric("zookeeper_ensemble_failure_tolerance", &[], 1).await;

    ensemble.kill(1);
    ensemble.wipe(1);
    writer.await_progress().await;
    writer.finish(&ensemble, &[2, 3]).await;
    // 3.5 does not count its sessions.
    if !ensemble.version().starts_with("3.5.") {
        exporter.await_metric("zookeeper_global_sessions", &[], 0).await;
    }
}

#[tokio::test]
async fn two_dead_voters_of_five_lose_their_votes_so_that_a_third_may_die_and_all_get_them_back() {
    let ensemble = Ensemble::start(5).await;
    let writer = Writer::start(&ensemble);
    let autopilot = run(&ensemble, &FIVE, "--mode repair --dead-after 4s").await;
    await_waiting(&autopilot, "nothing_to_do").await;
    writer.await_progress().await;

    let (before, killed_at) = (ensemble.committed().await, Instant::now());
    ensemble.kill(4);
    ensemble.kill(5);
    eventually("the first demotion", async || ensemble.config(1).await.filter(|config| *config != before)).await;
    assert!(killed_at.elapsed() >= Duration::from_secs(4), "demoted after only {:?}", killed_at.elapsed());
    ensemble.await_config(&[1, 2, 3], &[4, 5]).await;

    ensemble.kill(3);
    await_waiting(&autopilot, "voter_floor").await;
    writer.await_progress().await;

    for id in [3, 4, 5] {
        ensemble.restart(id);
    }
    ensemble.await_config(&FIVE, &[]).await;
    await_waiting(&autopilot, "nothing_to_do").await;
    writer.await_progress().await;
    writer.finish(&ensemble, &FIVE).await;
}

#[tokio::test]
async fn one_dead_voter_of_three_keeps_its_vote_until_a_returning_observer_takes_it() {
    let ensemble = Ensemble::builder().voters(3).observers(1).start().await;
    let writer = Writer::start(&ensemble);
    ensemble.kill(4);
    let autopilot = run(&ensemble, &[1, 2, 3, 4], "--mode repair --dead-after 1s --remove-after 1h").await;
    await_waiting(&autopilot, "not_dead_yet").await;
    assert!(autopilot.terminate().success());

    let autopilot = run(&ensemble, &[1, 2, 3, 4], "--mode repair --dead-after 1s").await;
    await_waiting(&autopilot, "member_not_ready").await;
    let leader = ensemble.leader().await;
    let (dead, alive): (Vec<u32>, Vec<u32>) = [1, 2, 3].into_iter().partition(|&id| id == leader % 3 + 1);
    ensemble.kill(dead[0]);
    await_waiting(&autopilot, "voter_floor").await;
    await_looks(&autopilot, 15).await;
    assert_eq!(steps(&autopilot, &[]).await, 0);
    assert!(autopilot.get("/").await.1.contains("fewer voters than the floor of 3"));

    ensemble.restart(4);
    let voters = [alive, vec![4]].concat();
    ensemble.await_config(&voters, &dead).await;
    await_applied(&autopilot, "swap", 1).await;
    ensemble.await_serving(&voters).await;
    writer.await_progress().await;
    writer.finish(&ensemble, &voters).await;
}

#[tokio::test]
async fn with_two_voters_up_of_three_and_none_dead_yet_an_observer_is_removed_and_added() {
    let ensemble = Ensemble::builder().voters(3).observers(1).start().await;
    let writer = Writer::start(&ensemble);
    ensemble.kill(3);
    let autopilot = run(&ensemble, &[1, 2, 3, 4], "--mode repair").await;
    ensemble.await_config(&[1, 2, 3, 4], &[]).await;
    await_applied(&autopilot, "detach", 1).await;
    writer.await_progress().await;
    ensemble.restart(3);
    ensemble.await_serving(&[1, 2, 3, 4]).await;
    writer.finish(&ensemble, &[1, 2, 3, 4]).await;
}

#[tokio::test]
async fn one_dead_voter_of_five_keeps_its_vote_unless_remove_after_is_set_and_is_added_again_when_it_returns() {
    let ensemble = Ensemble::start(5).await;
    let writer = Writer::start(&ensemble);
    ensemble.kill(2);
    let patient = run(&ensemble, &FIVE, "--mode repair --dead-after 1s").await;
    await_waiting(&patient, "no_gain").await;
    await_looks(&patient, 15).await;
    assert_eq!((ensemble.committed().await.voters, steps(&patient, &[]).await), (FIVE.to_vec(), 0));
    assert!(patient.log().contains("taking it would not raise the failure tolerance"));
    assert!(patient.terminate().success());

    let autopilot = run(&ensemble, &FIVE, "--mode repair --dead-after 1s --remove-after 2s").await;
    ensemble.await_config(&[1, 3, 4, 5], &[]).await;
    ensemble.restart(2);
    ensemble.await_config(&FIVE, &[]).await;
    await_applied(&autopilot, "add", 1).await;
    writer.await_progress().await;
    writer.finish(&ensemble, &FIVE).await;
}

#[tokio::test]
async fn a_retired_leader_is_drained_and_then_removed_where_lines_have_no_client_address() {
    let ensemble = Ensemble::builder().voters(4).static_client_port().start().await;
    let writer = Writer::start(&ensemble);
    let leader = ensemble.leader().await;
    let others: Vec<_> = (1..=4).filter(|&id| id != leader).collect();
    let autopilot = run(&ensemble, &others, &format!("--mode repair --retire {}", ensemble.address(leader))).await;
    ensemble.await_config(&others, &[leader]).await;
    await_applied(&autopilot, "drain", 1).await;
    assert!(ensemble.committed().await.lines.iter().all(|line| !line.contains(';')), "a line was not reused as it was");

    ensemble.kill(leader);
    ensemble.await_config(&others, &[]).await;
    writer.await_progress().await;
    writer.finish(&ensemble, &others).await;
}

#[tokio::test]
async fn a_frozen_voter_is_dead_only_once_the_leader_has_stopped_counting_it() {
    let ensemble = Ensemble::start(4).await;
    let writer = Writer::start(&ensemble);
    let frozen = ensemble.leader().await % 4 + 1;
    let others: Vec<_> = (1..=4).filter(|&id| id != frozen).collect();
    let autopilot = run(&ensemble, &[1, 2, 3, 4], "--mode repair --dead-after 500ms").await;
    await_waiting(&autopilot, "nothing_to_do").await;

    ensemble.freeze(frozen);
    ensemble.await_config(&others, &[frozen]).await;
    let log = autopilot.log();
    assert!(log.find("reason=view_incomplete").unwrap() < log.find("reason=not_dead_yet").unwrap(), "{log}");
    ensemble.thaw(frozen);
    ensemble.await_config(&[1, 2, 3, 4], &[]).await;
    ensemble.await_serving(&[1, 2, 3, 4]).await;
    writer.finish(&ensemble, &[1, 2, 3, 4]).await;
}

#[tokio::test]
async fn where_acls_are_enforced_it_says_so_and_repairs_once_it_has_the_credentials() {
    // The digest of `super:test`.
    let ensemble = (Ensemble::builder().divergent().property("zookeeper.skipACL", "no"))
        .property("zookeeper.DigestAuthenticationProvider.superDigest", "super:D/InIHSb7yEEbrWz8b9l71RjZJU=")
        .start()
        .await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "super:wrong-password\n").unwrap();
    let autopilot = run(&ensemble, &[1, 2, 3], &format!("--mode repair --digest-file {}", file.path().display())).await;
    await_waiting(&autopilot, "unauthorized").await;
    assert_eq!(ensemble.committed().await.voters, [1]);

    std::fs::write(&file, "super:test\n").unwrap();
    ensemble.await_config(&[1, 2, 3], &[]).await;
    assert!(!autopilot.log().contains("wrong-password"));
}

#[tokio::test]
async fn with_reconfig_disabled_it_observes_and_gives_the_reason() {
    let ensemble = Ensemble::builder().setting("reconfigEnabled", "false").start().await;
    let autopilot = run(&ensemble, &[1, 2, 3], "--mode repair").await;
    await_waiting(&autopilot, "reconfig_disabled").await;
    autopilot.await_metric("zookeeper_ensemble_failure_tolerance", &[], 1).await;
}
