//! Dynamic configs that differ, on real servers.

use zk_lab::{Ensemble, Program, Role, Writer, eventually};

use crate::autopilot::{await_history, await_looks, await_waiting, ledger, run, steps};

const THREE: [u32; 3] = [1, 2, 3];

async fn await_one_config(ensemble: &Ensemble) {
    ensemble.await_serving(&THREE).await;
    ensemble.await_config(&THREE, &[]).await;
}

#[tokio::test]
async fn a_line_that_was_added_to_a_followers_file_survives_a_restart_and_goes_with_a_recommit() {
    let ensemble = Ensemble::start(3).await;
    let (writer, before, follower) =
        (Writer::start(&ensemble), ensemble.committed().await, ensemble.leader().await % 3 + 1);
    ensemble.start_edited(follower, &[ensemble.server_line(9, Role::Observer)], 0);
    ensemble.await_serving(&THREE).await;
    ensemble.restart(follower);
    ensemble.await_serving(&THREE).await;
    assert_eq!(ensemble.config(follower).await.unwrap().observers, [9]);
    let plan = Program::run("zk-autopilot", ["plan", "--members", &ensemble.addresses(&THREE)]);
    assert!(plan.stdout.contains("Next step: recommit"), "{plan:?}");

    let autopilot = run(&ensemble, &THREE, "--mode repair").await;
    assert_eq!(await_history(&ensemble, &[&format!("recommit {follower} applied")]).await["format"], 2);
    await_waiting(&autopilot, "nothing_to_do").await;
    await_one_config(&ensemble).await;
    assert_eq!(ensemble.committed().await.lines, before.lines);
    writer.finish(&ensemble, &THREE).await;
}

#[tokio::test]
async fn a_line_that_only_the_leader_has_is_not_given_to_the_others() {
    let ensemble = Ensemble::start(3).await;
    // Of members with the same data, the highest id wins the election.
    THREE.into_iter().for_each(|id| ensemble.kill(id));
    ensemble.start_edited(3, &[ensemble.server_line(9, Role::Voter)], 0);
    [1, 2].into_iter().for_each(|id| ensemble.restart(id));
    eventually("member 3 to lead", async || {
        let modes = [ensemble.mode(1).await, ensemble.mode(2).await];
        // The other two were quicker, and member 3 needs both their votes.
        if modes.iter().flatten().any(|mode| mode == "leader") {
            THREE.into_iter().for_each(|id| ensemble.kill(id));
            ensemble.wipe(1);
            ensemble.wipe(2);
            [3, 2, 1].into_iter().for_each(|id| ensemble.restart(id));
        }
        ensemble.mode(3).await.filter(|mode| mode == "leader")
    })
    .await;
    ensemble.await_serving(&THREE).await;
    assert_eq!(
        (ensemble.committed().await.voters, ensemble.config(1).await.unwrap().voters),
        (vec![1, 2, 3, 9], THREE.to_vec())
    );

    let _autopilot = run(&ensemble, &THREE, "--mode repair --dead-after 1s").await;
    await_history(&ensemble, &["recommit 1 applied"]).await;
    await_one_config(&ensemble).await;
}

#[tokio::test]
async fn a_higher_version_is_cured_where_a_reconfig_can_pass_it_and_otherwise_explained() {
    let ensemble = Ensemble::start(3).await;
    let (writer, follower) = (Writer::start(&ensemble), ensemble.leader().await % 3 + 1);
    writer.await_progress().await;
    let autopilot = run(&ensemble, &THREE, "--mode repair").await;
    ensemble.start_edited(follower, &[], 1);
    let recommit = format!("recommit {follower} applied");
    await_history(&ensemble, &[&recommit]).await;
    await_one_config(&ensemble).await;
    await_waiting(&autopilot, "nothing_to_do").await;

    ensemble.start_edited(follower, &[], 9 << 32);
    await_waiting(&autopilot, "configs_differ").await;
    autopilot.await_log("point its dynamicConfigFile").await;
    await_looks(&autopilot, 10).await;
    await_history(&ensemble, &[&recommit, &recommit]).await;

    ensemble.start_with(follower, &THREE, &[]);
    await_one_config(&ensemble).await;
    writer.finish(&ensemble, &THREE).await;
}

#[tokio::test]
async fn a_restored_ensemble_whose_version_is_above_its_zxid_is_named_and_the_advice_cures_it() {
    let ensemble = Ensemble::builder().voters(2).observers(1).start().await;
    THREE.into_iter().for_each(|id| ensemble.kill(id));
    THREE.into_iter().for_each(|id| ensemble.start_edited(id, &[], 9 << 32));
    let autopilot = run(&ensemble, &THREE, "--mode repair").await;
    await_waiting(&autopilot, "config_version_ahead").await;
    autopilot.await_metric("zookeeper_ensemble_finding", &[("kind", "config_version_ahead")], 1).await;
    let check = Program::run("zk-exporter", ["check", "--members", &ensemble.addresses(&THREE)]);
    assert!(check.code == 1 && check.stdout.contains("Stop every member"), "{check:?}");
    assert_eq!(steps(&autopilot, &[]).await, 0);

    THREE.into_iter().for_each(|id| ensemble.kill(id));
    THREE.into_iter().for_each(|id| ensemble.start_with(id, &[1, 2], &[3]));
    await_history(&ensemble, &["promote 3 applied"]).await;
    assert_eq!(ledger(&ensemble, 1).await.unwrap()["format"], 1);
}
