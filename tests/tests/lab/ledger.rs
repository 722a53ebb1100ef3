//! A ledger or a lock that stands in the way, and the way out of each.

use zk_lab::install::{Install, text};
use zk_lab::{Ensemble, Program, eventually};
use zookeeper_client::{Acls, CreateMode, Error};

use crate::autopilot::{await_history, await_waiting, ledger, run};
use crate::owner::command_in;
use crate::security::with_acls;

async fn leave_a_lock(ensemble: &Ensemble) {
    let (client, lasting) = (ensemble.client(1).await, CreateMode::Persistent.with_acls(Acls::anyone_all()));
    eventually("a lock that no session owns", async || client.create("/zk-autopilot/lock", b"", &lasting).await.ok())
        .await;
}

#[tokio::test]
async fn a_lock_that_no_session_owns_is_named_and_adopt_the_annotation_or_release_removes_it() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(1));
    let autopilot = run(&ensemble, &[1], "--mode repair --owner prod/orders --interval 100ms").await;
    await_history(&ensemble, &[]).await;
    leave_a_lock(&ensemble).await;
    await_waiting(&autopilot, "lock_stuck").await;
    let log = autopilot.log();
    assert!(autopilot.terminate().success());
    let adopted = Program::run("zk-autopilot", &command_in(&log)[1..]);
    assert!(adopted.success, "{adopted:?}");

    leave_a_lock(&ensemble).await;
    install.apply("orders", &format!("members: ['{}'], mode: Repair", ensemble.address(1)));
    let controller = install.controller("a", "--allow-members 127.*").await;
    let status = install.await_waiting("orders", "lock_stuck").await;
    assert!(install.cluster.kubectl(&command_in(text(&status["waiting"]["message"]))[1..], None).success);
    let client = ensemble.client(1).await;
    let is_gone = async || client.check_stat("/zk-autopilot/lock").await.unwrap().is_none().then_some(());
    eventually("the lock to go", is_gone).await;
    assert!(controller.terminate().success());

    // The one token for a hand-over lifts both.
    leave_a_lock(&ensemble).await;
    install.kubectl("delete zke orders");
    install.apply("renamed", &format!("members: ['{}'], mode: Repair", ensemble.address(1)));
    let controller = install.controller("a", "--allow-members 127.*").await;
    let status = install.await_waiting("renamed", "other_owner").await;
    assert!(install.cluster.kubectl(&command_in(text(&status["waiting"]["message"]))[1..], None).success);
    let is_renamed = async || ledger(&ensemble, 1).await.filter(|it| it["owner"] == "prod/renamed");
    eventually("the hand-over", is_renamed).await;
    assert!(controller.terminate().success());

    leave_a_lock(&ensemble).await;
    let released =
        Program::run("zk-autopilot", ["release", "--members", &ensemble.address(1), "--owner", "prod/renamed"]);
    assert!(released.success && ledger(&ensemble, 1).await.is_none(), "{released:?}");
}

#[tokio::test]
async fn a_ledger_that_is_damaged_or_too_new_is_noticed_with_no_step_due_and_left_as_it_is() {
    let ensemble = Ensemble::start(1).await;
    let autopilot = run(&ensemble, &[1], "--mode repair --interval 100ms").await;
    let mut newer = await_history(&ensemble, &[]).await;
    await_waiting(&autopilot, "nothing_to_do").await;
    let client = ensemble.client(1).await;
    client.set_data("/zk-autopilot", b"{", None).await.unwrap();
    await_waiting(&autopilot, "ledger_unreadable").await;

    newer["format"] = 3.into();
    client.set_data("/zk-autopilot", newer.to_string().as_bytes(), None).await.unwrap();
    let later = run(&ensemble, &[1], "--mode repair").await;
    later.await_log("it has format 3, and this release reads 2; upgrade").await;
    assert!(!later.log().contains("delete"));
    assert_eq!(ledger(&ensemble, 1).await, Some(newer));
}

#[tokio::test]
async fn new_credentials_take_over_their_own_ledger_and_not_another_owners() {
    let ensemble = with_acls(Ensemble::builder().voters(1)).start().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let with = async |digest: &str, owner: &str| {
        std::fs::write(&file, digest).unwrap();
        run(&ensemble, &[1], &format!("--mode repair --owner {owner} --digest-file {}", file.path().display())).await
    };
    let stranger = ensemble.client(1).await;
    let writer = async || {
        let acl = stranger.get_acl("/zk-autopilot").await.unwrap().0;
        acl.iter().filter(|it| it.scheme() == "digest").map(|it| it.id().split(':').next().unwrap()).collect::<String>()
    };
    let old = with("old:secret", "us").await;
    let mut before = await_history(&ensemble, &[]).await;
    assert!(old.terminate().success());

    await_waiting(&with("rival:secret", "them").await, "other_owner").await;
    assert_eq!(writer().await, "old");

    let new = with("new:secret", "us").await;
    eventually("the new credentials to own it", async || (writer().await == "new").then_some(())).await;
    await_waiting(&new, "nothing_to_do").await;
    let mut after = ledger(&ensemble, 1).await.unwrap();
    (before["timeline"], after["timeline"]) = Default::default();
    assert_eq!(after, before);
    assert_eq!(stranger.set_data("/zk-autopilot", b"{}", None).await.unwrap_err(), Error::NoAuth);
    assert!(new.terminate().success());

    // A write gives the znode a version that making it again resets.
    let (members, path) = (ensemble.address(1), file.path().to_str().unwrap());
    let command =
        |name| Program::run("zk-autopilot", [name, "--members", &members, "--owner", "next", "--digest-file", path]);
    assert!(command("adopt").success);
    std::fs::write(&file, "newest:secret").unwrap();
    let released = command("release");
    assert!(released.success && ledger(&ensemble, 1).await.is_none(), "{released:?}");
}
