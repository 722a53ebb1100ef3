//! Two histories.

use zk_lab::{Builder, Outage};

use super::{THREE, assert_says, await_write, create, dynamic, fixed, has, set_aside};

#[tokio::test]
async fn empty_members_that_have_formed_a_quorum_give_way_to_the_survivor() {
    let outage = Outage::start(dynamic()).await;
    outage.lose_disks(1).await;
    [2, 3].into_iter().for_each(|id| outage.ensemble.restart(id));
    create(&outage, 2, "/since").await;
    outage.ensemble.restart(1);

    let (proposal, id) = outage.proposal(&[]).await;
    assert_eq!(proposal["survivor"], outage.ensemble.address(1));
    assert_says(&proposal["loss"]["message"], &["Every write to", "6 znodes"]);
    let output = outage.approve(&id, &[]).await;
    assert!(!has(&outage, 2, "/since").await);
    assert!(set_aside(&outage, 2, &output).values().any(|bytes| bytes.windows(6).any(|it| it == b"/since")));
    outage.finish(&THREE).await;
}

/// By its zxid and its epoch, the new ensemble would be the later state of the old.
#[tokio::test]
async fn a_new_ensemble_that_has_overtaken_the_survivors_zxid_is_still_told_from_it() {
    let outage = Outage::start(fixed()).await;
    outage.stop_all(1).await;
    [2, 3].into_iter().for_each(|id| outage.ensemble.wipe(id));
    for _ in 0..2 {
        [2, 3].into_iter().for_each(|id| outage.ensemble.restart(id));
        outage.ensemble.await_serving(&[2, 3]).await;
        [2, 3].into_iter().for_each(|id| outage.ensemble.kill(id));
    }
    [2, 3].into_iter().for_each(|id| outage.ensemble.restart(id));
    create(&outage, 2, "/since").await;
    [2, 3].into_iter().for_each(|id| outage.ensemble.kill(id));

    let (proposal, id) = outage.proposal(&[]).await;
    assert_eq!(proposal["survivor"], outage.ensemble.address(1), "{proposal:#}");
    outage.approve(&id, &[]).await;
    outage.finish(&THREE).await;
}

async fn split(builder: Builder) -> Outage {
    let outage = Outage::start(builder).await;
    outage.stop_writing(1).await;
    outage.ensemble.wipe(3);
    outage.ensemble.start_with(3, &[3], &[]);
    create(&outage, 3, "/other").await;
    outage.ensemble.await_serving(&THREE).await;
    outage
}

async fn a_person_chooses_the_side(builder: Builder) {
    let outage = split(builder).await;
    let (refused, offer) = (outage.run(&[]), outage.offer(&[]));
    assert_says(refused.stdout + &refused.stderr, &["There are 2 ensembles", "6 znodes, last changed at", "--keep"]);
    assert!(offer["id"].is_null() && offer["sides"][0]["znodes"].as_u64() > Some(50), "{offer:#}");

    let keep = ["--keep", &outage.ensemble.ip(1)];
    let output = outage.approve(&outage.proposal(&keep).await.1, &keep).await;
    assert!(!has(&outage, 3, "/other").await && !set_aside(&outage, 3, &output).is_empty());
    assert_eq!(outage.ensemble.stopped(), [3]);
    outage.finish(&THREE).await;
}

#[tokio::test]
async fn a_person_chooses_the_side_of_a_dynamic_ensemble() {
    a_person_chooses_the_side(dynamic()).await;
}

#[tokio::test]
async fn a_person_chooses_the_side_against_a_standalone_server() {
    a_person_chooses_the_side(fixed()).await;
}

async fn the_smaller_side_can_be_the_one(builder: Builder) {
    let outage = split(builder).await;
    let keep = ["--keep", &outage.ensemble.address(3)];
    let (proposal, id) = outage.proposal(&keep).await;
    assert_eq!(proposal["loss"]["is_certainly_nothing"], false);
    let output = outage.approve(&id, &keep).await;
    for id in [1, 2] {
        assert!(has(&outage, id, "/other").await && !set_aside(&outage, id, &output).is_empty());
    }
    outage.ensemble.kill(3);
    await_write(&outage, 1).await;
}

#[tokio::test]
async fn the_smaller_side_of_a_dynamic_ensemble_can_be_the_one() {
    the_smaller_side_can_be_the_one(dynamic()).await;
}

#[tokio::test]
async fn a_standalone_server_can_be_the_side_that_is_kept() {
    the_smaller_side_can_be_the_one(fixed()).await;
}
