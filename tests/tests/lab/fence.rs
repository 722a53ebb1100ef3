//! Autopilots that are frozen, killed or left without a reply in the middle of a step.

use zk_lab::install::Install;
use zk_lab::{Ensemble, Program, Request, Role, Tap, Writer, eventually};

use crate::autopilot::{await_history, await_looks, await_waiting, run, run_at, steps};

#[tokio::test]
async fn the_step_of_a_holder_that_was_frozen_as_it_sent_does_not_land() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::start(4));
    let (tap, before) = (Tap::open(&ensemble, 4).await, ensemble.committed().await);
    let dead = ensemble.leader().await % 4 + 1;
    let policy =
        |dead_after| format!("members: ['{}'], mode: Repair, policy: {{deadAfter: {dead_after}}}", tap.addresses());
    install.apply("orders", &policy("1s"));
    let frozen = install.controller("frozen", "--allow-members 127.*").await;
    install.await_waiting("orders", "nothing_to_do").await;

    let reconfig = tap.hold(Request::Reconfig, 0);
    ensemble.kill(dead);
    let reconfig = reconfig.await;
    frozen.freeze();
    ensemble.restart(dead);
    ensemble.await_serving(&[1, 2, 3, 4]).await;
    let successor = install.controller("successor", "--allow-members 127.*").await;
    successor.await_metric("zookeeper_autopilot_lease_held", &[], 1).await;

    // The config version has not changed, so only the end of the session can stop this.
    reconfig.deliver().await;
    frozen.thaw();
    await_history(&ensemble, &[&format!("demote {dead} failed")]).await;
    await_looks(&frozen, 10).await;
    assert_eq!(ensemble.committed().await, before);
    assert_eq!(frozen.metric("zookeeper_autopilot_lease_held", &[]).await, Some(0.0));
    install.await_events(&["StepFailed Demote frozen"]).await;
}

#[tokio::test]
async fn a_session_that_could_outlast_the_lease_is_not_used() {
    let slow = Ensemble::builder().divergent().setting("minSessionTimeout", "8000");
    let (install, ensemble) = tokio::join!(Install::new(), slow.start());
    install.apply(
        "orders",
        &format!("members: ['{}'], mode: Repair, policy: {{stableFor: 0s}}", ensemble.addresses(&[1, 2, 3])),
    );
    let _controller = install.controller("a", "--allow-members 127.*").await;
    let status = install.await_waiting("orders", "unsafe").await;
    assert!(status["waiting"]["message"].to_string().contains("Raise --lease-duration"));
    assert_eq!(ensemble.committed().await.voters, [1]);
}

#[tokio::test]
async fn killed_at_any_point_of_a_step_it_leaves_a_successor_the_same_end_and_a_true_history() {
    let ensemble = Ensemble::builder().voters(3).observers(1).setting("maxSessionTimeout", "2000").start().await;
    let (tap, writer) = (Tap::open(&ensemble, 4).await, Writer::start(&ensemble));
    let once = ["promote 4 applied"];
    for (request, skip, arrives, history) in [
        (Request::Lock, 0, true, &once[..]),
        (Request::SetData, 0, false, &once),
        (Request::Reconfig, 0, false, &["promote 4 failed", "promote 4 applied"]),
        (Request::Reconfig, 0, true, &once),
        (Request::SetData, 1, false, &once),
        (Request::Close, 1, false, &once),
    ] {
        let held = tap.hold(request, skip);
        let doomed = run_at(&tap.addresses(), "--mode repair --stable-for 0s").await;
        let held = held.await;
        doomed.kill();
        if arrives {
            held.deliver().await;
        }
        let successor = run_at(&tap.addresses(), "--mode repair").await;
        ensemble.await_config(&[1, 2, 3, 4], &[]).await;
        await_history(&ensemble, history).await;
        assert!(successor.terminate().success());

        let client = ensemble.client(ensemble.leader().await).await;
        eventually("the lock to go", async || client.delete("/zk-autopilot", None).await.ok()).await;
        demote_by_hand(&ensemble, 4).await;
    }
    writer.finish(&ensemble, &[1, 2, 3, 4]).await;
}

/// Demoting the leader commits and then loses the reply, so the result is judged by the config.
async fn demote_by_hand(ensemble: &Ensemble, id: u32) {
    _ = ensemble.reconfig(&[ensemble.server_line(id, Role::Observer)], &[]).await;
    eventually("it to observe", async || ensemble.mode(id).await.filter(|mode| mode == "observer")).await;
}

#[tokio::test]
async fn a_successor_finishes_a_detach_with_no_alert_and_no_waiting() {
    let ensemble = Ensemble::builder().voters(1).observers(1).start().await;
    let tap = Tap::open(&ensemble, 2).await;
    let outcome = tap.hold(Request::SetData, 1);
    let doomed = run_at(&tap.addresses(), "--mode repair --stable-for 0s").await;
    let _outcome = outcome.await;
    doomed.kill();

    let token = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token, "token").unwrap();
    let mode = format!("--mode on-alert --alert-token-file {}", token.path().display());
    let _successor = run_at(&tap.addresses(), &format!("{mode} --stable-for 1h --cooldown 1h")).await;
    let line = ensemble.server_line(2, Role::Voter);
    await_history(&ensemble, &["detach 2 applied", "add 2 applied"]).await;
    assert_eq!(ensemble.committed().await.lines[1], line);
}

#[tokio::test]
async fn a_reconfig_whose_reply_is_lost_is_not_sent_again_and_is_recorded_as_it_ended() {
    let ensemble = Ensemble::builder().voters(3).observers(1).start().await;
    let tap = Tap::open(&ensemble, 4).await;
    let reconfig = tap.hold(Request::Reconfig, 0);
    let autopilot = run_at(&tap.addresses(), "--mode repair").await;
    reconfig.await.deliver().await;
    ensemble.await_config(&[1, 2, 3, 4], &[]).await;
    let version = ensemble.committed().await.version;

    await_history(&ensemble, &["promote 4 applied"]).await;
    await_waiting(&autopilot, "nothing_to_do").await;
    assert_eq!((steps(&autopilot, &[]).await, steps(&autopilot, &[("outcome", "applied")]).await), (1, 1));
    assert_eq!(ensemble.committed().await.version, version);
}

#[tokio::test]
async fn several_copies_of_run_make_each_change_exactly_once() {
    let ensemble = Ensemble::builder().voters(4).divergent().start().await;
    let copy = || run(&ensemble, &[1, 2, 3, 4], "--mode repair");
    let copies: [Program; 3] = tokio::join!(copy(), copy(), copy()).into();
    await_history(&ensemble, &["add 2 applied", "add 3 applied", "add 4 applied"]).await;
    let mut applied = 0;
    for copy in &copies {
        await_waiting(copy, "nothing_to_do").await;
        applied += steps(copy, &[("outcome", "applied")]).await;
    }
    assert_eq!((applied, ensemble.log(1).matches("Incremental reconfig").count()), (3, 3));
}

#[tokio::test]
async fn a_step_that_is_undone_again_and_again_is_given_up_and_a_successor_keeps_to_that() {
    let ensemble = Ensemble::builder().voters(3).observers(1).start().await;
    let autopilot = run(&ensemble, &[1, 2, 3, 4], "--mode repair").await;
    for promotions in 1..=5 {
        crate::autopilot::await_applied(&autopilot, "promote", promotions).await;
        ensemble.await_serving(&[1, 2, 3, 4]).await;
        let undo = [ensemble.server_line(4, Role::Observer)];
        eventually("the step to be undone", async || ensemble.reconfig(&undo, &[]).await.ok()).await;
    }
    await_waiting(&autopilot, "flapping").await;
    assert!(autopilot.log().contains("Server 4 has been changed more than 4 times in an hour"));
    autopilot.kill();
    await_waiting(&run(&ensemble, &[1, 2, 3, 4], "--mode repair").await, "flapping").await;
    assert_eq!(ensemble.committed().await.observers, [4]);
}
