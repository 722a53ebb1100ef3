//! Whose ensemble it is, and whether it is the same ensemble.

use zk_lab::install::{Install, condition, text};
use zk_lab::{Ensemble, Program, Writer, eventually};
use zookeeper_client::{Acls, CreateMode, Error};

use crate::autopilot::{await_history, await_looks, await_waiting, ledger, run, steps};
use crate::security::{PASSWORD, with_acls};

/// The command at the end of the last such message.
pub fn command_in(message: &str) -> Vec<&str> {
    let (_, rest) = message.rsplit_once(", run: ").unwrap();
    rest.lines().next().unwrap().split(' ').take_while(|word| !word.starts_with("reason=")).collect()
}

#[tokio::test]
async fn a_second_owner_names_the_first_and_the_one_command_that_hands_the_ensemble_over() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(4));
    let first = run(&ensemble, &[1, 2, 3, 4], "--mode repair --owner hosts").await;
    await_history(&ensemble, &[]).await;
    let (members, fourth) = (ensemble.addresses(&[1, 2, 3]), ensemble.address(4));
    install.apply("orders", &format!("members: ['{members}'], observers: ['{fourth}'], mode: Repair"));
    let controller = install.controller("a", "--allow-members 127.*").await;

    let status = install.await_waiting("orders", "other_owner").await;
    let message = text(&status["waiting"]["message"]);
    assert!(message.contains("owned by \"hosts\"") && condition(&status, "Blocked") == "True OtherOwner", "{message}");
    await_looks(&controller, 10).await;
    assert_eq!(ensemble.committed().await.voters, [1, 2, 3, 4]);

    assert!(install.cluster.kubectl(&command_in(message)[1..], None).success);
    await_history(&ensemble, &["drain 4 applied"]).await;
    await_waiting(&first, "other_owner").await;

    // The annotation is still there, and must not win the ensemble back.
    let adopted = Program::run("zk-autopilot", &command_in(&first.log())[1..]);
    assert!(adopted.success && adopted.stdout.contains("now owned by \"hosts\""), "{adopted:?}");
    await_history(&ensemble, &["drain 4 applied", "promote 4 applied"]).await;
    install.await_waiting("orders", "other_owner").await;
    assert_eq!(ensemble.committed().await.voters, [1, 2, 3, 4]);
}

#[tokio::test]
async fn in_a_rollout_the_copy_with_the_old_list_does_not_undo_the_new_even_if_it_restarts() {
    let ensemble = Ensemble::start(4).await;
    let old = run(&ensemble, &[1, 2, 3, 4], "--mode repair").await;
    await_history(&ensemble, &[]).await;
    let _new = run(&ensemble, &[1, 2, 3], &format!("--mode repair --retire {}", ensemble.address(4))).await;
    await_waiting(&old, "other_list").await;
    let restarted = run(&ensemble, &[1, 2, 3, 4], "--mode repair").await;
    await_waiting(&restarted, "other_list").await;
    await_looks(&restarted, 10).await;
    await_history(&ensemble, &["drain 4 applied"]).await;
    assert_eq!(steps(&old, &[]).await + steps(&restarted, &[]).await, 0);
}

#[tokio::test]
async fn with_credentials_only_they_may_write_the_znode_even_one_that_was_made_without() {
    let ensemble = with_acls(Ensemble::builder().voters(1)).start().await;
    let anonymous = run(&ensemble, &[1], "--mode repair").await;
    let history = await_history(&ensemble, &[]).await["history"].clone();
    assert!(anonymous.terminate().success());

    let digest = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&digest, format!("super:{PASSWORD}")).unwrap();
    let _autopilot = run(&ensemble, &[1], &format!("--mode repair --digest-file {}", digest.path().display())).await;
    let stranger = ensemble.client(1).await;
    eventually("the znode to be protected", async || {
        stranger.get_acl("/zk-autopilot").await.ok().filter(|it| it.0.len() > 1)
    })
    .await;
    assert_eq!(stranger.set_data("/zk-autopilot", b"{}", None).await.unwrap_err(), Error::NoAuth);
    let open = CreateMode::Ephemeral.with_acls(Acls::anyone_all());
    assert_eq!(stranger.create("/zk-autopilot/other", b"", &open).await.unwrap_err(), Error::NoAuth);
    assert_eq!(ledger(&ensemble, 1).await.unwrap()["history"], history);
}

#[tokio::test]
async fn a_member_that_bootstraps_alone_is_not_taken_for_the_ensemble_nor_given_a_vote_on_that_data() {
    let ensemble = Ensemble::builder().voters(4).setting("forceSnapshotSync", "false").start().await;
    let writer = Writer::start_on(&ensemble, &[2, 3, 4]);
    let autopilot = run(&ensemble, &[1, 2, 3, 4], "--mode repair --dead-after 1s").await;
    ensemble.kill(1);
    await_history(&ensemble, &["demote 1 applied"]).await;
    ensemble.await_config(&[2, 3, 4], &[1]).await;

    [2, 3, 4].into_iter().for_each(|id| ensemble.kill(id));
    ensemble.wipe(1);
    ensemble.start_with(1, &[1], &[]);
    await_waiting(&autopilot, "no_majority").await;
    let open = CreateMode::Persistent.with_acls(Acls::anyone_all());
    ensemble.client(1).await.create("/other-history", b"", &open).await.unwrap();
    assert_eq!(ledger(&ensemble, 1).await, None);

    ensemble.kill(1);
    [2, 3, 4].into_iter().for_each(|id| ensemble.restart(id));
    eventually("member 1 to be on record", async || ledger(&ensemble, 2).await.filter(|it| it["foreign"][0] == 1))
        .await;
    autopilot.kill();
    writer.finish(&ensemble, &[2, 3, 4]).await;

    // Its epoch is below the ensemble's, so with the right config it joins, and keeps its own znode.
    ensemble.start_with(1, &[2, 3, 4], &[1]);
    ensemble.await_serving(&[1, 2, 3, 4]).await;
    assert!(ensemble.client(1).await.check_stat("/other-history").await.unwrap().is_some());
    let successor = run(&ensemble, &[1, 2, 3, 4], "--mode repair").await;
    await_waiting(&successor, "foreign_data").await;
    await_looks(&successor, 15).await;
    assert_eq!(ensemble.committed().await.observers, [1]);

    ensemble.kill(1);
    ensemble.wipe(1);
    ensemble.restart(1);
    await_history(&ensemble, &["demote 1 applied", "promote 1 applied"]).await;
}

#[tokio::test]
async fn other_data_gets_no_vote_even_if_no_autopilot_saw_it_served_and_there_are_no_digests() {
    let ensemble = Ensemble::builder()
        .observers(1)
        .property("zookeeper.digest.enabled", "false")
        .setting("forceSnapshotSync", "false")
        .start()
        .await;
    let writer = Writer::start_on(&ensemble, &[1, 2, 3]);
    writer.await_progress().await;
    [1, 2, 3].into_iter().for_each(|id| ensemble.kill(id));
    ensemble.wipe(4);
    ensemble.start_with(4, &[4], &[]);
    let open = CreateMode::Persistent.with_acls(Acls::anyone_all());
    let client = ensemble.client(4).await;
    // It will miss as many of the real writes as it has made of its own, so the counts must not be the same.
    let mut batch = client.new_multi_writer();
    (0..10).for_each(|index| batch.add_create(&format!("/other-{index}"), b"", &open).unwrap());
    batch.commit().await.unwrap();
    ensemble.kill(4);
    [1, 2, 3].into_iter().for_each(|id| ensemble.restart(id));
    writer.finish(&ensemble, &[1, 2, 3]).await;

    ensemble.start_with(4, &[1, 2, 3], &[4]);
    assert!(ensemble.client(4).await.check_stat("/other-0").await.unwrap().is_some());
    let autopilot = run(&ensemble, &[1, 2, 3, 4], "--mode repair").await;
    await_waiting(&autopilot, "foreign_data").await;
    await_looks(&autopilot, 15).await;
    assert_eq!(ensemble.committed().await.observers, [4]);

    ensemble.wipe(4);
    ensemble.restart(4);
    await_history(&ensemble, &["promote 4 applied"]).await;
}

#[tokio::test]
async fn other_data_under_the_same_names_gets_no_step_even_from_a_new_process_until_a_person_says_so() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(3));
    let spec = format!(
        "members: ['{}'], mode: Repair, policy: {{stableFor: 0s, cooldown: 0s}}",
        ensemble.addresses(&[1, 2, 3])
    );
    install.apply("orders", &spec);
    let first = install.controller("a", "--allow-members 127.*").await;
    let history =
        install.await_status("orders", "a history id", |status| status["historyId"].is_string()).await["historyId"]
            .clone();
    assert_eq!(ledger(&ensemble, 1).await.unwrap()["history"], history);
    assert!(first.terminate().success());

    for id in [1, 2, 3] {
        ensemble.kill(id);
        ensemble.wipe(id);
    }
    [1, 2, 3].into_iter().for_each(|id| ensemble.start_with(id, &[1, 2], &[3]));
    let _second = install.controller("b", "--allow-members 127.*").await;
    let status = install.await_waiting("orders", "history_changed").await;
    assert_eq!((ensemble.committed().await.voters, ledger(&ensemble, 1).await), (vec![1, 2], None));

    assert!(install.cluster.kubectl(&command_in(text(&status["waiting"]["message"]))[1..], None).success);
    let status = install.await_status("orders", "three voters", |status| status["voters"] == 3).await;
    assert_ne!(status["historyId"], history);
}

#[tokio::test]
async fn credentials_that_are_added_to_a_quiet_resource_protect_the_znode_at_once() {
    let (install, ensemble) = tokio::join!(Install::new(), with_acls(Ensemble::builder().voters(1)).start());
    let spec = format!("members: ['{}'], mode: Repair", ensemble.address(1));
    install.apply("orders", &spec);
    let _controller = install.controller("a", "--allow-members 127.*").await;
    install.await_status("orders", "a history id", |status| status["historyId"].is_string()).await;

    install.kubectl(concat!("apply -f ", env!("CARGO_MANIFEST_DIR"), "/../deploy/kubernetes/secrets-grant.yaml"));
    install.kubectl(&format!(
        "create secret generic super --from-literal username=super --from-literal password={PASSWORD}"
    ));
    install.kubectl("label secret super zk-autopilot.dev/credentials=true");
    install.apply("orders", &format!("{spec}, digest: {{secretName: super}}"));
    let stranger = ensemble.client(1).await;
    eventually("the znode to be protected", async || {
        stranger.get_acl("/zk-autopilot").await.ok().filter(|it| it.0.len() > 1)
    })
    .await;
}
