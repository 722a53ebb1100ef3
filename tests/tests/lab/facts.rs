//! The ZooKeeper behaviour that the product relies on. If one of these fails on a new version, so does a repair.

use zk_lab::{Ensemble, Role, Writer, eventually};
use zookeeper_client::Error;

/// The client has no name for this code.
const NEW_CONFIG_NO_QUORUM: Error = Error::UnexpectedErrorCode(-13);

async fn await_mode(ensemble: &Ensemble, id: u32, wanted: &str) {
    let what = format!("member {id} to be {wanted}");
    eventually(&what, async || ensemble.mode(id).await.filter(|mode| mode == wanted)).await;
}

/// A reconfig that needs a member's vote is refused until that member is in sync with the leader.
async fn add_voter(ensemble: &Ensemble, id: u32) {
    eventually(&format!("member {id} to be accepted as a voter"), async || {
        match ensemble.reconfig(&[ensemble.server_line(id, Role::Voter)], &[]).await {
            Err(error) if error == NEW_CONFIG_NO_QUORUM => None,
            outcome => Some(outcome),
        }
    })
    .await
    .unwrap();
}

#[tokio::test]
async fn a_divergent_start_gives_one_voter_and_adding_the_others_heals_it() {
    let ensemble = Ensemble::divergent().await;
    let writer = Writer::start(&ensemble);
    let lone = ensemble.committed().await;
    assert_eq!((&lone.voters[..], &lone.observers[..]), (&[1][..], &[][..]));
    for id in [2, 3] {
        assert_eq!(ensemble.word(id, "ruok").await.as_deref(), Some("imok"));
        assert_eq!(ensemble.mode(id).await.as_deref(), Some("follower"));
        assert_eq!(ensemble.config(id).await.as_ref(), Some(&lone));
    }
    writer.await_progress().await;

    ensemble.reconfig_from(lone.version, &[ensemble.server_line(2, Role::Voter)], &[]).await.unwrap();
    let third = [ensemble.server_line(3, Role::Voter)];
    assert_eq!(ensemble.reconfig_from(lone.version, &third, &[]).await, Err(Error::BadVersion));
    ensemble.reconfig_from(ensemble.committed().await.version, &third, &[]).await.unwrap();
    ensemble.await_config(&[1, 2, 3], &[]).await;

    writer.await_progress().await;
    ensemble.kill(1);
    writer.await_progress().await;
    writer.finish(&ensemble, &[2, 3]).await;
}

#[tokio::test]
async fn an_observer_whose_vote_is_needed_cannot_be_promoted_but_can_replace_a_dead_voter() {
    let ensemble = Ensemble::builder().voters(3).observers(1).start().await;
    let dead = if ensemble.leader().await == 1 { 2 } else { 1 };
    ensemble.kill(dead);

    let promotion = [ensemble.server_line(4, Role::Voter)];
    // The leader counts a killed voter until it notices the closed connection.
    let leader = ensemble.leader().await;
    eventually("the leader to miss the dead voter", async || {
        ensemble.word(leader, "mntr").await.filter(|mntr| mntr.contains("zk_synced_followers\t1\n"))
    })
    .await;
    assert_eq!(ensemble.reconfig(&promotion, &[]).await, Err(NEW_CONFIG_NO_QUORUM));

    ensemble.reconfig(&promotion, &[dead]).await.unwrap();
    ensemble.await_config(&[3 - dead, 3, 4], &[]).await;
    await_mode(&ensemble, 4, "follower").await;
}

#[tokio::test]
async fn an_observer_whose_vote_is_needed_can_be_removed_and_then_added_as_a_voter() {
    let ensemble = Ensemble::builder().voters(1).observers(1).start().await;
    let promotion = [ensemble.server_line(2, Role::Voter)];
    assert_eq!(ensemble.reconfig(&promotion, &[]).await, Err(NEW_CONFIG_NO_QUORUM));

    ensemble.reconfig(&[], &[2]).await.unwrap();
    await_mode(&ensemble, 2, "follower").await;
    add_voter(&ensemble, 2).await;
    ensemble.await_config(&[1, 2], &[]).await;
}

#[tokio::test]
async fn a_committed_line_without_a_client_address_is_refused_in_a_reconfig() {
    let ensemble = Ensemble::builder().voters(2).static_client_port().start().await;
    let follower = 3 - ensemble.leader().await;
    assert!(ensemble.committed().await.lines.iter().all(|line| !line.contains(';')));

    let demotion = ensemble.server_line(follower, Role::Observer);
    let completed = format!("{demotion};{}", ensemble.address(follower));
    assert!(matches!(ensemble.reconfig(&[demotion], &[]).await, Err(Error::BadArguments(_))));
    ensemble.reconfig(&[completed], &[]).await.unwrap();
    await_mode(&ensemble, follower, "observer").await;
}

#[tokio::test]
async fn a_member_returns_as_an_observer_if_demoted_and_as_a_follower_without_a_vote_if_removed() {
    let ensemble =
        Ensemble::builder().named(|id| format!("zk-{}.zk-headless.lab.svc.cluster.local", id - 1)).start().await;
    let leader = ensemble.leader().await;
    let absent = if leader == 1 { 2 } else { 1 };
    let others = [3 - absent, 3];
    assert!(ensemble.committed().await.lines.contains(&ensemble.server_line(absent, Role::Voter)));

    ensemble.kill(absent);
    ensemble.reconfig(&[ensemble.server_line(absent, Role::Observer)], &[]).await.unwrap();
    // The second start is on the config that the first one learnt.
    for _ in 0..2 {
        ensemble.restart(absent);
        await_mode(&ensemble, absent, "observer").await;
    }
    add_voter(&ensemble, absent).await;
    await_mode(&ensemble, absent, "follower").await;

    ensemble.kill(absent);
    ensemble.reconfig(&[], &[absent]).await.unwrap();
    ensemble.restart(absent);
    await_mode(&ensemble, absent, "follower").await;
    let committed = ensemble.committed().await;
    assert_eq!((&committed.voters[..], &committed.observers[..]), (&others[..], &[][..]));
    assert_eq!(ensemble.config(absent).await, Some(committed));

    add_voter(&ensemble, absent).await;
    ensemble.await_config(&[1, 2, 3], &[]).await;
}

#[tokio::test]
async fn acknowledged_writes_survive_a_frozen_leader_and_a_wiped_member() {
    let ensemble = Ensemble::start(3).await;
    let writer = Writer::start(&ensemble);
    writer.await_progress().await;

    let frozen = ensemble.leader().await;
    let before = ensemble.zxid(frozen).await.unwrap();
    ensemble.freeze(frozen);
    assert_eq!(ensemble.word(frozen, "ruok").await, None);
    let successor = ensemble.leader().await;
    writer.await_progress().await;
    assert!(ensemble.zxid(successor).await.unwrap() >> 32 > before >> 32, "an election raises the epoch");
    ensemble.thaw(frozen);
    await_mode(&ensemble, frozen, "follower").await;

    ensemble.wipe(frozen);
    assert!(!ensemble.is_running(frozen));
    ensemble.restart(frozen);
    writer.finish(&ensemble, &[1, 2, 3]).await;
}

/// 3.9.3 fails this unless it has `forceSnapshotSync` (ZOOKEEPER-4925).
#[tokio::test]
async fn a_member_that_caught_up_and_then_leads_passes_on_what_it_had_missed() {
    let ensemble = Ensemble::builder().voters(5).start().await;
    let writer = Writer::start_on(&ensemble, &[2]);
    writer.await_progress().await;
    [1, 5].into_iter().for_each(|id| ensemble.kill(id));
    writer.await_progress().await;
    ensemble.restart(5);
    ensemble.await_serving(&[5]).await;
    writer.await_progress().await;

    ensemble.kill(4);
    make_5_lead(&ensemble).await;
    writer.await_progress().await;
    ensemble.restart(1);
    writer.finish(&ensemble, &[1, 2, 3, 5]).await;
}

/// 3.9.7 fails this without the setting (ZOOKEEPER-2846).
#[tokio::test]
async fn without_syncs_from_the_log_a_leader_does_not_pass_on_the_gap_that_a_snapshot_left() {
    let ensemble = Ensemble::builder().voters(5).setting("snapshotSizeFactor", "-1").start().await;
    let writer = Writer::start_on(&ensemble, &[2]);
    writer.await_progress().await;
    ensemble.kill(1);
    writer.await_progress().await;

    // Member 5 misses an epoch, and more than the 500 transactions that a leader keeps in memory.
    ensemble.freeze(5);
    [2, 3, 4].into_iter().for_each(|id| ensemble.kill(id));
    [2, 3, 4].into_iter().for_each(|id| ensemble.restart(id));
    writer.await_progress().await;
    let enough = writer.acknowledged() + 500;
    eventually("500 more writes", async || (writer.acknowledged() > enough).then_some(())).await;

    // It gets a snapshot at the start of the next epoch, and goes on with the same log file.
    ensemble.kill(4);
    ensemble.thaw(5);
    writer.await_progress().await;
    make_5_lead(&ensemble).await;
    writer.await_progress().await;
    ensemble.restart(1);
    writer.finish(&ensemble, &[1, 2, 3, 5]).await;
}

/// Only 2, 3 and 5 may be running. Among three, the highest id wins unless it has missed the last write.
async fn make_5_lead(ensemble: &Ensemble) {
    for _ in 0..20 {
        ensemble.await_serving(&[2, 3, 5]).await;
        match ensemble.leader().await {
            5 => break,
            other => {
                ensemble.kill(other);
                ensemble.restart(other);
            }
        }
    }
    await_mode(ensemble, 5, "leader").await;
}

#[tokio::test]
#[should_panic(expected = "member 1 lacks")]
async fn the_writer_notices_lost_writes() {
    let ensemble = Ensemble::start(1).await;
    let writer = Writer::start(&ensemble);
    writer.await_progress().await;
    ensemble.wipe(1);
    ensemble.restart(1);
    // Catching the panic here lets the ensemble be dropped as after a success, without keeping its logs.
    let outcome = futures::FutureExt::catch_unwind(std::panic::AssertUnwindSafe(writer.finish(&ensemble, &[1]))).await;
    drop(ensemble);
    std::panic::resume_unwind(outcome.expect_err("every write was found"));
}
