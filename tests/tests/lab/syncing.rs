//! What goes wrong in ZooKeeper when something happens while a member syncs, and the runbooks' cures.

use zk_lab::{Ensemble, Program, Role, Writer, eventually};

use crate::autopilot::{await_history, await_looks, run, steps};

const FOUR: [u32; 4] = [1, 2, 3, 4];

async fn four_voters() -> Ensemble {
    Ensemble::builder().voters(4).syncs_by_snapshot().start().await
}

#[tokio::test]
async fn a_member_that_syncs_through_a_reconfig_holds_up_every_step_until_a_recommit() {
    let ensemble = four_voters().await;
    let leader = ensemble.leader().await;
    let [stale, demoted] = [1, 2].map(|offset| (leader + offset - 1) % 4 + 1);
    let writer = Writer::start_on(&ensemble, &[leader]);
    ensemble.kill(stale);
    ensemble.freeze_in_sync(stale).await;
    // It will activate a config only if no other write is queued before it.
    writer.await_progress().await;
    ensemble.reconfig(&[ensemble.server_line(demoted, Role::Observer)], &[]).await.unwrap();
    ensemble.thaw(stale);
    ensemble.await_serving(&FOUR).await;

    let autopilot = run(&ensemble, &FOUR, "--mode repair --stable-for 1h").await;
    autopilot.await_log("takes the leader's config by itself").await;
    await_looks(&autopilot, 10).await;
    assert_eq!(steps(&autopilot, &[]).await, 0);
    let (members, address) = (ensemble.addresses(&FOUR), ensemble.address(stale));
    let report = Program::run("zk-exporter", ["check", "--members", &members]).stdout;
    assert!(
        report.contains(&format!("({address}) holds config")) && report.contains("a reconfig that changes"),
        "{report}"
    );

    let permit = Program::run("zk-exporter", ["check", "--members", &members, "--can-stop", &address, "--wait", "30s"]);
    assert!(permit.success, "{permit:?}");
    drop(autopilot);
    let _autopilot = run(&ensemble, &FOUR, "--mode repair").await;
    await_history(&ensemble, &[&format!("recommit {stale} applied"), &format!("promote {demoted} applied")]).await;
    ensemble.await_config(&FOUR, &[]).await;
    writer.finish(&ensemble, &FOUR).await;
}

#[tokio::test]
async fn a_member_that_is_killed_while_it_syncs_starts_again_once_it_is_given_its_epoch() {
    let ensemble = four_voters().await;
    let (writer, member) = (Writer::start(&ensemble), ensemble.leader().await);
    writer.await_progress().await;
    // So that there is an epoch which it has not seen.
    ensemble.kill(member);
    writer.await_progress().await;
    ensemble.freeze_in_sync(member).await;
    ensemble.kill(member);

    ensemble.restart(member);
    eventually("it to exit", async || (!ensemble.is_running(member)).then_some(())).await;
    assert!(ensemble.log(member).contains("is older than the last zxid"), "{}", ensemble.log(member));

    ensemble.finish_sync(member);
    ensemble.restart(member);
    writer.finish(&ensemble, &FOUR).await;
}
