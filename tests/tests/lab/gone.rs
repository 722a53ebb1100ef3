//! A quorum is forced on member 1, as a recovery does it, and the two that were called gone come back.

use std::fs;

use serde_json::json;
use zk_lab::{Builder, Ensemble, Output, Program, eventually, eventually_ok};

use crate::autopilot::{await_looks, ledger, run};

const THREE: [u32; 3] = [1, 2, 3];

async fn force(ensemble: &Ensemble) {
    THREE.into_iter().for_each(|id| ensemble.kill(id));
    let path = ensemble.data_dir(1).join("version-2/acceptedEpoch");
    let epoch: u64 = fs::read_to_string(&path).unwrap().trim().parse().unwrap();
    fs::write(path, (epoch + 1000).to_string()).unwrap();
    ensemble.start_with(1, &[1], &[]);
    ensemble.await_serving(&[1]).await;
}

async fn forced(builder: Builder) -> Ensemble {
    let ensemble = builder.setting("standaloneEnabled", "false").start().await;
    force(&ensemble).await;
    ensemble
}

fn check(ensemble: &Ensemble) -> Output {
    Program::run("zk-exporter", ["check", "--members", &ensemble.addresses(&THREE)])
}

async fn start(ensemble: &Ensemble, ids: &[u32]) {
    ids.iter().for_each(|&id| ensemble.restart(id));
    ensemble.await_serving(ids).await;
}

#[tokio::test]
async fn on_a_static_list_they_form_their_own_quorum_and_that_is_a_split_brain() {
    for whitelist in ["srvr,ruok,mntr,conf", "srvr"] {
        let ensemble = forced(Ensemble::builder().static_list().setting("4lw.commands.whitelist", whitelist)).await;
        start(&ensemble, &[2, 3]).await;
        let Output { code, stdout, .. } = check(&ensemble);
        assert!(code == 2 && stdout.contains("split_brain") && !stdout.contains("deposed_leader"), "{stdout}");
    }
}

#[tokio::test]
async fn on_a_dynamic_config_they_follow_a_survivor_that_they_reach_and_have_no_vote() {
    let ensemble = forced(Ensemble::builder()).await;
    start(&ensemble, &[2, 3]).await;
    eventually_ok("two members without a vote", async || {
        let Output { code, stdout, .. } = check(&ensemble);
        if code == 1 && stdout.contains("member_not_voting") { Ok(()) } else { Err(stdout) }
    })
    .await;
    assert_eq!(ensemble.config(3).await.unwrap().voters, [1]);
}

#[tokio::test]
async fn on_a_dynamic_config_they_form_their_own_quorum_while_the_survivor_is_away() {
    let ensemble = forced(Ensemble::builder()).await;
    ensemble.kill(1);
    start(&ensemble, &[2, 3]).await;
    start(&ensemble, &[1]).await;
    let Output { code, stdout, .. } = check(&ensemble);
    assert!(code == 2 && stdout.contains("split_brain") && !stdout.contains("deposed_leader"), "{stdout}");
}

#[tokio::test]
async fn a_copy_reports_one_that_returns_and_forgets_it_once_it_serves_this_history() {
    let ensemble = Ensemble::builder().static_list().setting("standaloneEnabled", "false").start().await;
    force(&ensemble).await;
    // The ensemble grows to two, and member 3 stays gone.
    ensemble.wipe(2);
    [1, 2].into_iter().for_each(|id| ensemble.start_with(id, &[1, 2], &[]));
    ensemble.await_serving(&[1, 2]).await;
    let flags = "--mode repair --repairs restart --local.stop true --local.start true --local.config";
    let flags = format!("{flags} {}", ensemble.conf_dir(1).join("zoo.cfg").display());
    let first = run(&ensemble, &THREE, &flags).await;
    let mut record = eventually("a ledger", async || ledger(&ensemble, 1).await).await;
    assert!(first.terminate().success());
    record["gone"] = json!([ensemble.address(3)]);
    ensemble.client(1).await.set_data("/zk-autopilot", record.to_string().as_bytes(), None).await.unwrap();

    let copy = run(&ensemble, &THREE, &flags).await;
    await_looks(&copy, 5).await;
    ensemble.start_with(3, &[3, 4, 5], &[]);
    copy.await_metric("zookeeper_member_finding", &[("kind", "split_brain"), ("member", &ensemble.address(3))], 1)
        .await;
    copy.await_log("Called gone in a recovery").await;

    ensemble.wipe(3);
    THREE.into_iter().for_each(|id| ensemble.start_with(id, &THREE, &[]));
    eventually("the record to go", async || {
        ensemble.await_serving(&THREE).await;
        ledger(&ensemble, 1).await.filter(|ledger| ledger["gone"].is_null())
    })
    .await;
    copy.await_metric("zookeeper_ensemble_finding", &[("kind", "split_brain")], 0).await;
}
