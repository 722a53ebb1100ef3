//! One history, and the three ways back to it.

use std::fs;

use zk_lab::{Builder, Outage};

use super::{THREE, assert_says, await_write, data, dynamic, files, fixed, ledger, set_aside};

#[tokio::test]
async fn voters_on_their_own_data_are_started_and_mended_and_nothing_is_forced() {
    let outage = Outage::start(dynamic()).await;
    let ensemble = outage.ensemble.clone();
    ensemble.kill(3);
    outage.await_writes().await;
    outage.stop_all(1).await;
    fs::write(ensemble.data_dir(1).join("version-2/currentEpoch"), "").unwrap();
    let log = data(&outage, 2).into_keys().find(|name| name.starts_with("log.")).unwrap();
    fs::write(ensemble.data_dir(2).join("version-2").join(log), [0; 64]).unwrap();
    let (before, damaged) = (THREE.map(|id| files(&outage, id)), data(&outage, 2));

    let shown = outage.run(&[]);
    let (proposal, id) = outage.proposal(&[]).await;
    assert!(shown.success && THREE.map(|id| files(&outage, id)) == before && outage.supervisor.commands().is_empty());
    assert_says(&shown.stdout, &["mendable", "damaged", "May be lost: Nothing", &format!("--approve {id}")]);
    assert_eq!((&proposal["way"], &proposal["survivor"]), (&"start".into(), &ensemble.address(1).into()));

    let output = outage.approve(&id, &[]).await;
    assert!(set_aside(&outage, 2, &output) == damaged && set_aside(&outage, 3, &output).is_empty());
    assert!(ensemble.zxid(1).await.unwrap() >> 32 < 10);
    outage.finish(&THREE).await;
}

async fn two_lost_disks_are_refilled(builder: Builder) {
    let outage = Outage::start(builder).await;
    outage.lose_disks(1).await;
    fs::remove_dir_all(outage.ensemble.data_dir(3)).unwrap();
    let survivors = data(&outage, 1);

    let (proposal, id) = outage.proposal(&[]).await;
    assert_eq!((&proposal["way"], &proposal["loss"]["is_certainly_nothing"]), (&"refill".into(), &false.into()));
    let output = outage.approve(&id, &[]).await;
    assert_says(&output, &["Recovered.", "the same number of znodes"]);
    assert!(set_aside(&outage, 1, &output) == survivors);
    let ledger = ledger(&outage, 3).await;
    assert_eq!((&ledger["steps"][0]["step"], &ledger["format"]), (&"recover".into(), &2.into()));
    assert_says(&ledger["steps"][0]["message"], &[&id]);

    // The same command is done, and no other has anything to do.
    let commands = outage.supervisor.commands();
    assert_says(outage.approve(&id, &[]).await, &["is done"]);
    assert_says(&outage.offer(&[])["refusal"], &["commits writes as one"]);
    assert_eq!(outage.supervisor.commands(), commands);
    outage.finish(&THREE).await;
}

#[tokio::test]
async fn two_lost_disks_of_a_dynamic_ensemble_are_refilled() {
    two_lost_disks_are_refilled(dynamic()).await;
}

#[tokio::test]
async fn two_lost_disks_of_a_static_ensemble_are_refilled_although_empty_members_may_not_vote() {
    let outage = Outage::start(fixed()).await;
    outage.lose_disks(2).await;
    for id in THREE {
        let path = outage.ensemble.conf_dir(id).join("zoo.cfg");
        fs::write(&path, fs::read_to_string(&path).unwrap() + "db.autocreate=false\n").unwrap();
    }
    outage.approve(&outage.proposal(&[]).await.1, &[]).await;
    outage.finish(&THREE).await;
}

#[tokio::test]
async fn two_lost_disks_of_a_static_ensemble_are_refilled() {
    two_lost_disks_are_refilled(fixed()).await;
}

async fn a_quorum_is_forced_on_the_last_host(builder: Builder) {
    let outage = Outage::start(builder).await;
    outage.stop_all(2).await;
    [1, 3].into_iter().for_each(|id| outage.cut_off(id));
    let gone = outage.ensemble.addresses(&[1, 3]);

    let refused = outage.run(&[]);
    assert_eq!(refused.code, 69);
    assert_says(refused.stdout + &refused.stderr, &["No route to host", &format!("--gone {gone}"), "your word"]);
    let flags = ["--gone", &gone];
    assert_says(outage.run(&flags).stdout, &["Force a quorum", "your word", "split_brain", "Any write after zxid"]);
    outage.approve(&outage.proposal(&flags).await.1, &flags).await;
    assert_eq!(outage.ensemble.mode(2).await.as_deref(), Some("leader"));
    assert_eq!(ledger(&outage, 2).await["gone"].as_array().map(Vec::len), Some(2));
    assert_says(&outage.offer(&flags)["refusal"], &["commits writes as one"]);
    outage.finish(&[2]).await;
}

#[tokio::test]
async fn a_quorum_is_forced_on_the_last_host_of_a_dynamic_ensemble() {
    a_quorum_is_forced_on_the_last_host(dynamic()).await;
}

#[tokio::test]
async fn a_quorum_is_forced_on_the_last_host_of_a_static_ensemble() {
    a_quorum_is_forced_on_the_last_host(fixed()).await;
}

/// Member 1 lags, and 6 is a new host.
async fn a_forced_quorum_takes_the_best_survivor_and_a_new_host(builder: Builder) {
    let mut outage = Outage::start(builder.voters(5)).await;
    let ensemble = outage.ensemble.clone();
    ensemble.kill(1);
    outage.await_writes().await;
    outage.stop_all(2).await;
    ensemble.start_with(6, &[1, 2, 6], &[]);
    ensemble.wipe(6);
    outage.members = vec![1, 2, 6];

    assert_says(&outage.offer(&[])["refusal"], &["voters that were not inspected", "server.5="]);
    let gone = [3, 4, 5].map(|id| ensemble.ip(id)).join(", ");
    let (proposal, id) = outage.proposal(&["--gone", &gone]).await;
    assert_eq!((&proposal["way"], &proposal["survivor"]), (&"force".into(), &ensemble.address(2).into()));
    outage.approve(&id, &["--gone", &gone]).await;
    ensemble.kill(2);
    await_write(&outage, 1).await;
    ensemble.await_serving(&[1, 6]).await;
    outage.finish(&[1, 6]).await;
}

#[tokio::test]
async fn a_forced_dynamic_quorum_takes_the_best_survivor_and_a_new_host() {
    a_forced_quorum_takes_the_best_survivor_and_a_new_host(dynamic()).await;
}

#[tokio::test]
async fn a_forced_static_quorum_takes_the_best_survivor_and_a_new_host() {
    a_forced_quorum_takes_the_best_survivor_and_a_new_host(fixed()).await;
}

#[tokio::test]
async fn members_that_were_removed_join_a_lone_voter_which_is_not_stopped() {
    let outage = Outage::start(dynamic()).await;
    let ensemble = outage.ensemble.clone();
    for (leaving, voters) in [(3, &[1, 2][..]), (2, &[1])] {
        _ = ensemble.reconfig(&[], &[leaving]).await;
        ensemble.await_config(voters, &[]).await;
        ensemble.kill(leaving);
    }
    outage.await_writes().await;

    let (proposal, id) = outage.proposal(&[]).await;
    assert_eq!(proposal["way"], "join");
    // A leader that has removed itself may also have a tail to lose.
    assert_says(proposal["loss"]["message"].to_string(), &["it serves, and keeps its data"]);
    outage.approve(&id, &[]).await;
    assert_eq!(ensemble.committed().await.voters, THREE);
    assert!(!outage.supervisor.commands().contains(&"stop 1".to_owned()));
    outage.finish(&THREE).await;
}
