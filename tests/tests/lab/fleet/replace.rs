use zk_lab::{Ensemble, Writer};

use crate::autopilot::{await_history, await_looks, await_waiting, run};

#[tokio::test]
async fn the_new_host_gets_its_vote_before_the_old_one_loses_its_own_however_late_it_starts() {
    let ensemble = Ensemble::start(3).await;
    let writer = Writer::start_on(&ensemble, &[1, 2]);
    let flags = format!("--mode repair --min-voters 1 --retire {}", ensemble.address(3));
    let autopilot = run(&ensemble, &[1, 2, 4], &flags).await;
    await_waiting(&autopilot, "member_not_ready").await;
    await_looks(&autopilot, 15).await;
    assert_eq!(ensemble.committed().await.voters, [1, 2, 3]);

    ensemble.start_with(4, &[1, 2, 3], &[4]);
    await_history(&ensemble, &["add 4 applied", "drain 3 applied"]).await;
    ensemble.kill(3);
    ensemble.await_config(&[1, 2, 4], &[]).await;
    writer.finish(&ensemble, &[1, 2, 4]).await;
}
