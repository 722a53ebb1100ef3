//! What an alert permits under `run`, and for how long.

use std::time::Instant;

use zk_lab::{Ensemble, Program};

use super::{FIRING, alert, is_firing, post, token_file};
use crate::autopilot::{await_applied, await_looks, await_waiting, run, steps};

#[tokio::test]
async fn a_false_alert_changes_nothing_and_one_that_has_resolved_or_lapsed_permits_nothing() {
    let (ensemble, (_token, flag)) = (Ensemble::start(4).await, token_file());
    let before = ensemble.committed().await;
    let flags = format!("--mode on-alert {flag} --dead-after 1s --alert-ttl 4s");
    let autopilot = run(&ensemble, &[1, 2, 3, 4], &flags).await;
    await_waiting(&autopilot, "nothing_to_do").await;

    let posted = Instant::now();
    post(&autopilot, alert("default", "lapses", "firing", 0)).await;
    assert!(is_firing(&autopilot).await);
    autopilot.await_metric(FIRING, &[], 0).await;
    assert!(posted.elapsed().as_secs() >= 4);
    assert_eq!((steps(&autopilot, &[]).await, &ensemble.committed().await), (0, &before));

    post(&autopilot, alert("default", "resolves", "firing", 0)).await;
    post(&autopilot, alert("default", "resolves", "resolved", 0)).await;
    post(&autopilot, alert("default", "resolves", "firing", 0)).await;
    assert!(!is_firing(&autopilot).await);
    let dead = if ensemble.leader().await == 4 { 3 } else { 4 };
    ensemble.kill(dead);
    await_waiting(&autopilot, "no_alert").await;
    await_looks(&autopilot, 5).await;
    assert_eq!(steps(&autopilot, &[]).await, 0);

    // As when a silence ends.
    post(&autopilot, alert("default", "lapses", "firing", 0)).await;
    await_applied(&autopilot, "demote", 1).await;
}

#[tokio::test]
async fn an_alert_wakes_the_engine_before_its_next_look_is_due() {
    let (ensemble, (_token, flag)) = (Ensemble::divergent().await, token_file());
    let members = ensemble.addresses(&[1, 2, 3]);
    let args =
        format!("run --members {members} --mode on-alert {flag} --interval 1h --stable-for 500ms --cooldown 200ms");
    let autopilot = Program::serve("zk-autopilot", args.split_whitespace(), &[]).await;
    await_waiting(&autopilot, "no_alert").await;
    post(&autopilot, alert("default", "a", "firing", 0)).await;
    ensemble.await_config(&[1, 2, 3], &[]).await;
}
