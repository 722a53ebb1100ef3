use zk_lab::install::Install;
use zk_lab::{Ensemble, Program, eventually};

use super::QUICK;
use crate::autopilot::{await_history, await_waiting, ledger, run};
use crate::controller::{deploy, pods};

#[tokio::test]
async fn release_lists_the_votes_that_are_owed_and_removes_only_the_znode() {
    let ensemble = Ensemble::start(4).await;
    let autopilot = run(&ensemble, &[1, 2, 3, 4], "--mode repair --dead-after 1s --owner ops").await;
    await_history(&ensemble, &[]).await;
    ensemble.kill(1);
    await_history(&ensemble, &["demote 1 applied"]).await;
    await_waiting(&autopilot, "member_not_ready").await;
    assert!(autopilot.terminate().success());
    let (before, seed) = (ensemble.committed().await, ensemble.address(2));
    let release = |flags: &str| {
        Program::run("zk-autopilot", ["release", "--members", &seed].into_iter().chain(flags.split_whitespace()))
    };

    let (stranger, dry) = (release(""), release("--dry-run"));
    assert!(!stranger.success && stranger.stderr.contains("owned by \"ops\""), "{stranger:?}");
    let command = format!("reconfig -add \"server.1={}:2888:3888:participant", ensemble.ip(1));
    assert!(dry.stdout.contains(&command) && ledger(&ensemble, 2).await.is_some(), "{dry:?}");

    let released = release("--owner ops");
    assert!(released.success && released.stdout.contains(&command), "{released:?}");
    assert_eq!((ledger(&ensemble, 2).await, ensemble.committed().await), (None, before));
    assert_eq!(release("--owner ops").stdout, "There is no /zk-autopilot.\n");
}

#[tokio::test]
async fn a_deleted_resource_goes_at_once_changes_nothing_and_is_the_same_owner_in_another_install() {
    let (install, ensemble) = tokio::join!(Install::new(), pods().divergent().start());
    deploy(&install, &ensemble, 3).await;
    let spec = format!("statefulSet: {{name: zk}}, mode: Repair, {QUICK}");
    install.apply("orders", &spec);
    let controller = install.controller("a", "").await;
    install
        .await_status("orders", "health", |it| it["voters"] == 3 && it["waiting"]["reason"] == "nothing_to_do")
        .await;
    // The last member to be added is struck off the unlisted ones by a visit of its own.
    let tidied = async || ledger(&ensemble, 1).await.filter(|ledger| ledger["pods"].is_null());
    let before = (eventually("the ledger to be tidied", tidied).await, ensemble.committed().await);

    install.kubectl("delete zke orders --timeout 60s");
    let is_gone = async || controller.metric("zookeeper_ensemble_voters", &[]).await.is_none().then_some(());
    eventually("its series to go", is_gone).await;
    assert!(controller.terminate().success());
    assert_eq!(install.kubectl("get leases -o jsonpath={.items[*].metadata.ownerReferences[*].name}"), "orders");
    install.kubectl("delete leases --all");

    let reinstall = install.in_second_namespace().await;
    reinstall.apply("orders", &spec);
    let _controller = reinstall.controller("b", "").await;
    let status = reinstall.await_status("orders", "the history", |it| it["historyId"] == before.0["history"]).await;
    assert_eq!(status["recentSteps"].as_array().map(Vec::len), Some(2));
    assert_eq!((ledger(&ensemble, 1).await.unwrap(), ensemble.committed().await), before);
}
