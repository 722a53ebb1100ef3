//! The controller's page in Chromium: on a standby, after a restart, and without the API server.

use zk_lab::install::Install;
use zk_lab::{Browser, Ensemble};

use super::page::FITS;
use crate::autopilot::{await_applied, await_waiting, run};

const FLAGS: &str = "--allow-members 127.*";

fn spec(ensemble: &Ensemble, mode: &str) -> String {
    let members = ensemble.addresses(&[1, 2, 3]);
    format!("members: ['{members}'], mode: {mode}, policy: {{stableFor: 500ms, cooldown: 200ms}}")
}

#[tokio::test]
async fn a_standby_shows_what_blocks_the_holder_and_the_steps_outlast_a_restart_in_any_mode() {
    let (install, ensemble, mut browser) = tokio::join!(Install::new(), Ensemble::divergent(), Browser::start());
    install.apply("orders", &spec(&ensemble, "Observe"));
    let holder = install.controller("replica-a", FLAGS).await;
    browser.set_screen(360, 640, "light").await;
    browser.open(&holder.url()).await;
    browser.await_text("#autopilot", "Observe: it shows what it would do, and changes nothing.").await;
    let steps = browser.await_text("#steps li", "Not applied, since the mode is ObserveAdd server 2").await;
    assert!(!steps.contains("would"), "{steps}");

    install.apply("orders", &spec(&ensemble, "Repair"));
    await_applied(&holder, "add", 2).await;
    browser.await_text("#timeline .incident", "Steps applied: add").await;
    browser.await_text("#steps li", "AppliedAdd server 3").await;
    let hidden = "[...document.querySelectorAll('#steps li > *, #timeline li > *')].filter(it => \
                  it.getBoundingClientRect().right > innerWidth || it.offsetWidth < innerWidth / 2).length";
    assert_eq!((browser.evaluate(hidden).await, browser.evaluate(FITS).await), (0.into(), true.into()));
    browser.evaluate("document.getElementById('steps').scrollIntoView()").await;
    browser.screenshot("steps-on-a-phone").await;

    // Only the holder's sessions can find this out.
    let members = ensemble.addresses(&[1, 2, 3]);
    assert!(zk_lab::Program::run("zk-autopilot", ["adopt", "--owner", "hosts", "--members", &members]).success);
    await_waiting(&holder, "other_owner").await;
    let standby = install.controller("replica-b", FLAGS).await;
    browser.open(&standby.url()).await;
    browser.await_text("#autopilot", "the last report of the holder, replica-a.").await;
    let shown = browser.await_text("#autopilot", "owned by \"hosts\"").await;
    assert!(shown.contains("Blocked") && shown.contains("No timer ends it."), "{shown}");
    browser.await_text("#steps li", "By replica-a.").await;

    assert!(standby.terminate().success() && holder.terminate().success());
    for (identity, mode, shown) in [("replica-c", "Repair", "Paused until"), ("replica-d", "Observe", "Observe:")] {
        assert!(install.command(if mode == "Repair" { "pause orders" } else { "resume orders" }).success);
        install.apply("orders", &spec(&ensemble, mode));
        let successor = install.controller(identity, FLAGS).await;
        successor.await_metric("zookeeper_autopilot_lease_held", &[], 1).await;
        browser.open(&successor.url()).await;
        browser.await_text("#autopilot", "Held by this replica.").await;
        browser.await_text("#autopilot", shown).await;
        browser.await_text("#steps li", "AppliedAdd server 3").await;
        install.await_status("orders", "its name", |status| status["holder"] == identity).await;
        assert!(successor.terminate().success());
    }
    crate::history::await_event(&install, "pause", "Paused until").await;
}

#[tokio::test]
async fn without_the_api_server_the_page_says_so_and_keeps_the_last_picture() {
    let (install, ensemble, mut browser) = tokio::join!(Install::without_crd(), Ensemble::start(3), Browser::start());
    let early = install.controller("a", FLAGS).await;
    browser.open(&early.url()).await;
    browser.await_text("#notice", "does not have the CustomResourceDefinition").await;
    install.apply_crd();
    browser.await_text("h1", "No ensembles").await;
    install.apply("orders", &spec(&ensemble, "Observe"));
    browser.await_text("title", "Healthy: prod/orders").await;

    install.cluster.stop_apiserver();
    browser.await_text("#notice", "The Kubernetes API server cannot be reached, since 2").await;
    ensemble.kill(3);
    browser.await_text("title", "Degraded: prod/orders").await;
    browser.screenshot("no-api-server").await;

    let late = install.controller("b", FLAGS).await;
    browser.open(&late.url()).await;
    browser.await_text("#notice", "cannot be reached").await;
    browser.await_text("h1", "The ensembles are not known").await;
    assert_eq!(late.get("/?ensemble=prod/orders").await.0, 503);

    // What happened meanwhile is stored once that can be done.
    ensemble.restart(3);
    early.await_log("The incident is over").await;
    late.kill();
    install.cluster.start_apiserver().await;
    crate::history::await_event(&install, "member", "is down").await;
    browser.open(&early.url()).await;
    browser.await_text("title", "Healthy: prod/orders").await;
    let is_gone =
        async || (browser.evaluate("document.getElementById('notice').textContent").await == "").then_some(());
    zk_lab::eventually("the notice to go", is_gone).await;
}

#[tokio::test]
async fn a_healthy_static_ensemble_needs_no_attention_and_one_that_refuses_connections_is_not_called_fine() {
    let (install, ensemble, mut browser) =
        tokio::join!(Install::new(), Ensemble::builder().static_list().start(), Browser::start());
    for (name, mode) in [("observed", "Observe"), ("repaired", "Repair")] {
        install.apply(name, &spec(&ensemble, mode));
    }
    let (controller, copy) = tokio::join!(install.controller("a", FLAGS), run(&ensemble, &[1, 2, 3], ""));
    install.await_waiting("observed", "reconfig_disabled").await;
    browser.open(&controller.url()).await;
    browser.await_text("#well a", "prod/observed\nprod/repaired").await;
    browser.await_text("#attention", "None.").await;

    browser.open(&copy.url()).await;
    browser.await_text("title", "Healthy").await;
    [1, 2, 3].into_iter().for_each(|id| ensemble.kill(id));
    browser.await_text(".verdict", "Nothing listens at any member's address").await;
    let shown = browser.await_text("main", "nothing listens on any of them").await;
    assert!(!shown.contains("fine") && shown.contains("Since 2"), "{shown}");
    browser.set_screen(1100, 1100, "light").await;
    browser.screenshot("nothing-listens").await;
}
