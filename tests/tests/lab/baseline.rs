//! What the downtime figures rest on: the baseline that both sides get, and the count of what a fault has cost.

use std::sync::Arc;
use std::time::Duration;

use zk_lab::{Aftermath, Baseline, Damage, Ensemble, Ruok, Writer, eventually};

const THREE: [u32; 3] = [1, 2, 3];

#[tokio::test]
async fn the_baseline_restarts_what_has_exited_or_is_frozen_and_admits_one_stop_at_a_time() {
    let ensemble = Arc::new(Ensemble::start(3).await);
    let baseline = Baseline::start(&ensemble, &THREE, Ruok { period: Duration::from_secs(2), ..Ruok::PRAVEGA });
    eventually("the budget to admit a stop", async || baseline.admits_stop(1).then_some(())).await;
    ensemble.kill(1);
    eventually("the budget to refuse another", async || (!baseline.admits_stop(2)).then_some(())).await;

    let pids = [2, 3].map(|id| ensemble.pid(id).unwrap());
    ensemble.crash(2, pids[0]);
    ensemble.freeze(3);
    for (id, old) in [2, 3].into_iter().zip(pids) {
        eventually("a new process", async || ensemble.pid(id).filter(|&pid| pid != old)).await;
    }
    assert!(!ensemble.is_running(1) && !baseline.admits_stop(2));
}

#[tokio::test]
async fn the_aftermath_has_the_members_that_cannot_start_and_the_writes_that_are_gone() {
    let ensemble = Ensemble::start(3).await;
    let writer = Writer::start(&ensemble);
    writer.await_progress().await;
    ensemble.damage(1, Damage::Unlisted);
    let aftermath = Aftermath::of(&ensemble, &THREE, &[&writer]).await;
    assert_eq!((aftermath.unable_to_start, aftermath.lost), (vec![1], Some(0)));

    [2, 3].into_iter().for_each(|id| ensemble.wipe(id));
    assert_eq!(Aftermath::of(&ensemble, &THREE, &[&writer]).await.lost, Some(writer.acknowledged()));
}
