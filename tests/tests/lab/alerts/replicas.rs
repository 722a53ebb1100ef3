//! Alerts under the controller, where the replica that is called need not be the one that acts.

use zk_lab::install::{Install, text};
use zk_lab::{Ensemble, Program, StandIn, eventually};

use super::{FIRING, alert, is_firing, post, send, token_file, webhook};
use crate::autopilot::{await_looks, await_waiting, steps};

const ORDERS: &str = "prod/orders";

async fn controller(install: &Install, identity: &str, flags: &str) -> Program {
    let controller = install.controller(identity, &format!("--allow-members 127.* {flags}")).await;
    await_looks(&controller, 3).await;
    controller
}

#[tokio::test]
async fn a_post_to_the_standby_makes_the_holder_act() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::divergent());
    let (members, (_token, flag)) = (ensemble.addresses(&[1, 2, 3]), token_file());
    install.apply(
        "orders",
        &format!("members: ['{members}'], mode: OnAlert, policy: {{stableFor: 500ms, cooldown: 200ms}}"),
    );
    let deaf = controller(&install, "deaf", "").await;
    let status = install.await_waiting("orders", "no_alert").await;
    assert!(text(&status["waiting"]["message"]).contains("Alerts are off"), "{status:#}");
    assert!(deaf.terminate().success());

    let holder = controller(&install, "a", &flag).await;
    let waits = |status: &serde_json::Value| status["holder"] == "a" && status["waiting"]["reason"] == "no_alert";
    let status = install.await_status("orders", "that a waits for an alert", waits).await;
    assert!(!text(&status["waiting"]["message"]).contains("Alerts are off"), "{status:#}");
    let standby = controller(&install, "b", &flag).await;
    await_waiting(&standby, "no_alert").await;

    let others = ["orders", "test/orders", "prod/other"].map(|ensemble| alert(ensemble, "a", "firing", 0));
    assert!(send(&standby, &webhook(&others)).await.1.starts_with("no alert has"));
    post(&standby, alert(ORDERS, "a", "firing", 0)).await;
    ensemble.await_config(&[1, 2, 3], &[]).await;
    install.await_events(&["StepApplied Add a", "StepApplied Add a"]).await;
    assert_eq!(steps(&standby, &[]).await, 0);

    // Posts that race on both replicas lose nothing: one that was lost would leave an alert firing.
    for status in ["firing", "resolved"] {
        let each = |n: usize| post([&holder, &standby][n % 2], alert(ORDERS, &format!("f{n}"), status, 0));
        futures::future::join_all((0..6).map(each)).await;
    }
    assert!(is_firing(&holder).await);
    post(&standby, alert(ORDERS, "a", "resolved", 0)).await;
    holder.await_metric(FIRING, &[], 0).await;
    post(&holder, alert(ORDERS, "a", "firing", 0)).await;
    await_looks(&holder, 3).await;
    assert!(!is_firing(&holder).await && !is_firing(&standby).await);
}

#[tokio::test]
async fn an_old_record_permits_nothing_and_a_post_that_cannot_be_recorded_is_to_be_sent_again() {
    let (install, member, (_token, flag)) = (Install::new().await, StandIn::start().await, token_file());
    let spec = format!("members: ['{}'], mode: OnAlert", member.address());
    install.apply("orders", &spec);
    let first = controller(&install, "a", &flag).await;
    post(&first, alert(ORDERS, "a", "firing", 0)).await;
    first.await_metric(FIRING, &[], 1).await;

    // A replica that starts later waits for a repeat, and times it by its own clock.
    let late = controller(&install, "b", &format!("{flag} --alert-ttl 3s")).await;
    assert!(!is_firing(&late).await);
    post(&first, alert(ORDERS, "a", "firing", 0)).await;
    late.await_metric(FIRING, &[], 1).await;
    late.await_metric(FIRING, &[], 0).await;

    // Nor does a repeat that was written during a long pause count from the end of the pause.
    let clock = controller(&install, "c", &format!("{flag} --alert-ttl 3s")).await;
    late.freeze();
    post(&first, alert(ORDERS, "a", "firing", 0)).await;
    clock.await_metric(FIRING, &[], 1).await;
    clock.await_metric(FIRING, &[], 0).await;
    await_looks(&clock, 3).await;
    late.thaw();
    await_looks(&late, 3).await;
    assert!(!is_firing(&late).await && is_firing(&first).await);

    // This API server collects no garbage, so the Lease outlives its resource. Neither kind of entry is inherited.
    post(&first, alert(ORDERS, "b", "resolved", 0)).await;
    install.kubectl("delete zke orders");
    eventually("the resource to go", async || first.metric(FIRING, &[]).await.is_none().then_some(())).await;
    install.apply("orders", &spec);
    await_looks(&first, 3).await;
    assert!(!is_firing(&first).await);
    post(&first, alert(ORDERS, "b", "firing", 0)).await;
    first.await_metric(FIRING, &[], 1).await;
    let owner = install.kubectl("get lease zk-alerts-orders -o jsonpath={.metadata.ownerReferences[*].uid}");
    assert_eq!(owner, install.kubectl("get zke orders -o jsonpath={.metadata.uid}"));

    install.apply("orders", &spec.replace("OnAlert", "Observe"));
    first.await_metric(FIRING, &[], 0).await;
    let body = webhook(&[alert(ORDERS, "b", "firing", 0)]);
    assert!(send(&first, &body).await.1.starts_with("no alert has"));
    install.apply("orders", &spec);
    eventually("the mode to change", async || (send(&first, &body).await.1 == "accepted\n").then_some(())).await;

    install.cluster.stop_apiserver();
    let (status, message) = send(&first, &body).await;
    assert!(status == 503 && message.contains(ORDERS), "{status} {message}");
}

#[tokio::test]
async fn a_resource_that_max_mode_lowers_to_on_alert_gets_its_alerts() {
    let (install, ensemble) = tokio::join!(Install::new(), Ensemble::divergent());
    let (members, (_token, flag)) = (ensemble.addresses(&[1, 2, 3]), token_file());
    install.apply(
        "orders",
        &format!("members: ['{members}'], mode: Repair, policy: {{stableFor: 500ms, cooldown: 200ms}}"),
    );
    let controller = controller(&install, "a", &format!("{flag} --max-mode on-alert")).await;
    assert_eq!(install.await_waiting("orders", "no_alert").await["mode"], "OnAlert");
    post(&controller, alert(ORDERS, "a", "firing", 0)).await;
    ensemble.await_config(&[1, 2, 3], &[]).await;
}
