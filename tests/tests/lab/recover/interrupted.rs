//! A recovery that is killed, or that others work against.

use std::fs;

use tokio::time::{Duration, sleep};
use zk_lab::{Builder, Outage, Program, eventually};

use super::{THREE, assert_says, create, data, dynamic, fixed, ledger, set_aside};

#[tokio::test]
async fn a_refill_that_is_killed_after_each_change_carries_on() {
    let outage = Outage::start(dynamic()).await;
    outage.lose_disks(1).await;
    [2, 3].into_iter().for_each(|id| outage.ensemble.restart(id));
    create(&outage, 2, "/since").await;
    let kills = outage.approve_and_kill(&outage.proposal(&[]).await.1, &[]).await;
    assert!(kills >= 20, "{kills}");
    assert_eq!(ledger(&outage, 1).await["steps"].as_array().map(Vec::len), Some(1));
    outage.finish(&THREE).await;
}

#[tokio::test]
async fn a_forced_quorum_that_is_killed_after_each_change_carries_on() {
    let outage = Outage::start(fixed()).await;
    outage.stop_all(3).await;
    let flags = ["--gone", &outage.ensemble.addresses(&[1, 2])];
    assert!(outage.approve_and_kill(&outage.proposal(&flags).await.1, &flags).await >= 7);
    outage.finish(&[3]).await;
}

#[tokio::test]
async fn a_supervisor_that_restarts_every_member_at_once_does_no_harm() {
    let outage = Outage::start(fixed()).await;
    let ensemble = outage.ensemble.clone();
    outage.lose_disks(1).await;
    [2, 3].into_iter().for_each(|id| ensemble.restart(id));
    ensemble.await_serving(&[2, 3]).await;
    ensemble.restart(1);

    let id = outage.proposal(&[]).await.1;
    let supervise = async {
        loop {
            THREE.into_iter().filter(|&id| !ensemble.is_running(id)).for_each(|id| ensemble.restart(id));
            sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! { _ = outage.approve(&id, &[]) => {}, () = supervise => {} }
    ensemble.await_serving(&THREE).await;
    outage.finish(&THREE).await;
}

async fn cut_off_with_all_held(builder: Builder, fault: impl AsyncFnOnce(&Outage)) -> (Outage, String) {
    let outage = Outage::start(builder).await;
    fault(&outage).await;
    let id = outage.proposal(&[]).await.1;
    // A directory is in the way of the first change to the survivor's data.
    let obstacle = outage.ensemble.data_dir(1).join("version-2/acceptedEpoch.zk-autopilot-new");
    fs::create_dir(&obstacle).unwrap();
    let (code, output) = outage.spawn(&["--approve", &id]).finish().await;
    assert_eq!(code, 69);
    assert_says(output, &["acceptedEpoch", &format!("carries recovery {id} on")]);
    fs::remove_dir(obstacle).unwrap();
    (outage, id)
}

#[tokio::test]
async fn a_held_member_exits_whoever_starts_it_and_inspect_says_why() {
    let (outage, id) = cut_off_with_all_held(dynamic().version("3.8.0"), async |it| it.lose_disks(1).await).await;
    THREE.into_iter().for_each(|id| outage.ensemble.restart(id));
    eventually("all to exit", async || THREE.iter().all(|&id| !outage.ensemble.is_running(id)).then_some(())).await;
    let config = outage.ensemble.conf_dir(2).join("zoo.cfg");
    let inspection = Program::run("zk-autopilot", ["inspect", "--local.config", config.to_str().unwrap()]);
    assert_says(inspection.stdout, &["cannot start", "A recovery holds it back"]);

    assert_says(outage.run(&[]).stdout, &[&format!("Recovery {id} was approved"), "cut off in step 6"]);
    outage.approve(&id, &[]).await;
    outage.finish(&THREE).await;
}

#[tokio::test]
async fn a_recovery_lapses_when_someone_lets_a_member_start_and_the_next_one_takes_over() {
    let (outage, id) = cut_off_with_all_held(dynamic(), async |it| it.lose_disks(1).await).await;
    fs::remove_file(outage.ensemble.data_dir(3).join("version-2/snapshot.7fffffffffffffff")).unwrap();
    let refused = outage.run(&["--approve", &id]);
    assert_says(refused.stdout + &refused.stderr, &["someone has let", &format!("proposal {id} has lapsed")]);
    outage.approve(&outage.proposal(&[]).await.1, &[]).await;
    outage.finish(&THREE).await;
}

/// A member without a snapshot that loads would keep only its last log.
#[tokio::test]
async fn what_a_held_server_purges_as_it_starts_is_still_set_aside() {
    let builder = dynamic().setting("autopurge.purgeInterval", "1").setting("snapCount", "20");
    let (outage, id) = cut_off_with_all_held(builder, async |outage| {
        outage.stop_all(1).await;
        outage.ensemble.wipe(3);
        for name in data(outage, 2).into_keys().filter(|name| name.starts_with("snapshot.")) {
            fs::write(outage.ensemble.data_dir(2).join("version-2").join(name), "cut").unwrap();
        }
    })
    .await;
    let mut before = data(&outage, 2);
    outage.ensemble.restart(2);
    eventually("a purge", async || {
        if !outage.ensemble.is_running(2) {
            outage.ensemble.restart(2);
        }
        (data(&outage, 2).len() < before.len()).then_some(())
    })
    .await;

    before.remove("snapshot.7fffffffffffffff");
    assert!(set_aside(&outage, 2, &outage.approve(&id, &[]).await) == before);
    outage.finish(&THREE).await;
}
