//! Two members of three come back empty and form a quorum, and no process that watches has seen the loss.

use std::fs;
use std::sync::Arc;

use serde_json::json;
use zk_lab::install::{Install, text};
use zk_lab::{Builder, Copies, Ensemble, Output, Program, Writer, eventually_ok};

use crate::controller::{deploy, pods};

const THREE: [u32; 3] = [1, 2, 3];

/// Its epoch is above that of a new ensemble, as after any election.
async fn with_data(builder: Builder) -> Ensemble {
    let ensemble = builder.start().await;
    THREE.into_iter().for_each(|id| ensemble.restart(id));
    ensemble.await_serving(&THREE).await;
    let writer = Writer::start_on(&ensemble, &[1]);
    writer.await_progress().await;
    writer.finish(&ensemble, &THREE).await;
    ensemble
}

/// Leaves member 1 stopped, with the only copy.
async fn wipe_two(ensemble: &Ensemble) {
    ensemble.kill(1);
    [2, 3].into_iter().for_each(|id| ensemble.wipe(id));
    [2, 3].into_iter().for_each(|id| ensemble.restart(id));
    ensemble.await_serving(&[2, 3]).await;
}

fn check(ensemble: &Ensemble) -> Output {
    Program::run("zk-exporter", ["check", "--members", &ensemble.addresses(&THREE)])
}

#[tokio::test]
async fn a_copy_that_starts_after_the_loss_names_its_member_and_leaves_it_alone() {
    let ensemble = Arc::new(with_data(Ensemble::builder()).await);
    wipe_two(&ensemble).await;
    let flags = ["--mode=repair", "--repairs=restart,hung,config,rebuild", "--interval=200ms", "--dead-after=2s"];
    let mut copies = Copies::none(&ensemble, &THREE, &[&flags[..], &["--stable-for=1s"]].concat());
    for runs in [false, true] {
        if runs {
            ensemble.restart(1);
        }
        copies.launch(1).await;
        let labels = [("kind", "history_lost"), ("member", &ensemble.address(1))];
        copies.of(1).await_metric("zookeeper_member_finding", &labels, 1).await;
        copies.of(1).await_log("has been further than the leader").await;
        assert!(copies.of(1).get("/").await.1.contains("The ensemble has lost its data"));
        copies.await_probes(20).await;
        assert!(copies.supervisor.commands().is_empty() && copies.proposal(1).is_none(), "{}", copies.logs());
    }
}

#[tokio::test]
async fn a_controller_that_starts_after_the_loss_names_the_member_and_the_command() {
    let (install, ensemble) = tokio::join!(Install::new(), with_data(pods()));
    deploy(&install, &ensemble, 3).await;
    install.apply("orders", "statefulSet: {name: zk}, mode: Repair");
    let first = install.controller("a", "").await;
    install.await_status("orders", "a history id", |status| status["historyId"].is_string()).await;
    assert!(first.terminate().success());

    wipe_two(&ensemble).await;
    let _second = install.controller("b", "").await;
    let status = install.await_status("orders", "the loss", |it| it["findings"][0]["kind"] == "history_lost").await;
    assert!(text(&status["findings"][0]["message"]).contains("may still be on server 1"), "{status:#}");
    assert_eq!(status["recovery"]["commands"], json!(["zk-autopilot recover orders -n prod"]));

    // Only a session shows the loss, and a standby opens none.
    let standby = install.controller("c", "").await;
    crate::autopilot::await_looks(&standby, 10).await;
    assert!(standby.get("/").await.1.contains("<title>Critical: prod/orders"));
    assert!(!standby.log().contains("history_lost has ended"), "{}", standby.log());
}

#[tokio::test]
async fn check_warns_of_a_stopped_survivor_and_names_one_that_a_static_leader_turns_away() {
    let ensemble = with_data(Ensemble::builder().static_list()).await;
    wipe_two(&ensemble).await;
    let Output { code, stdout, .. } = check(&ensemble);
    assert!(code == 1 && stdout.contains("What to do: If this ensemble has held data"), "{stdout}");

    ensemble.restart(1);
    let told = eventually_ok("the loss", async || {
        let Output { code, stdout, .. } = check(&ensemble);
        if code == 2 && stdout.contains("history_lost") { Ok(stdout) } else { Err(stdout) }
    })
    .await;
    assert!(told.contains("Leave it as it is"), "{told}");
}

/// The leader turns both away just as it does a survivor.
#[tokio::test]
async fn a_new_ensemble_has_lost_nothing_if_a_member_has_a_later_config_or_cannot_write_an_epoch() {
    let (edited, unwritable) = tokio::join!(Ensemble::start(3), Ensemble::builder().static_list().start());
    THREE.into_iter().for_each(|id| unwritable.kill(id));
    fs::create_dir(unwritable.data_dir(1).join("version-2/acceptedEpoch.tmp")).unwrap();
    // Member 1 starts last, or it could win the election: a snapshot may have given it the highest zxid.
    [2, 3].into_iter().for_each(|id| unwritable.restart(id));
    unwritable.await_serving(&[2, 3]).await;
    unwritable.restart(1);
    edited.start_edited(edited.leader().await % 3 + 1, &[], 5);

    for ensemble in [&edited, &unwritable] {
        eventually_ok("many closed connections", async || {
            let leader = ensemble.leader().await;
            let mntr = ensemble.word(leader, "mntr").await.unwrap_or_default();
            let count = mntr.lines().find_map(|line| line.strip_prefix("zk_cnt_socket_closing_time\t")?.parse().ok());
            if count > Some(100) { Ok(()) } else { Err(format!("{} has closed {count:?}", ensemble.address(leader))) }
        })
        .await;
        let stdout = check(ensemble).stdout;
        assert!(!stdout.contains("history_lost"), "{stdout}");
    }
}
