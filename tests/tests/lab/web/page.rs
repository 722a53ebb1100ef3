//! The status page in Chromium, and its JSON.

use serde_json::{Value, json};
use zk_lab::{Browser, Ensemble, StandIn, eventually};

use super::{get, start};
use crate::autopilot;

pub const FITS: &str = "document.documentElement.scrollWidth <= innerWidth";

#[tokio::test]
async fn the_page_shows_a_lone_voter_follows_the_ensemble_and_says_when_it_is_stale() {
    let (ensemble, mut browser) = tokio::join!(Ensemble::divergent(), Browser::start());
    let observer = autopilot::run(&ensemble, &[1, 2, 3], "--ensemble orders").await;
    autopilot::await_waiting(&observer, "observe_mode").await;
    browser.set_screen(1100, 685, "light").await;
    browser.open(&observer.url()).await;
    browser.await_text("title", "Degraded: orders").await;
    browser.await_text("#picture .caption", "leader · votes\nfollower · no vote\nfollower · no vote").await;
    browser.await_text("#findings", "What to do: Give it a vote").await;
    browser.await_text("#autopilot", "Add server 2").await;
    browser.screenshot("status-page").await;

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.evaluate(background).await;
    browser.set_screen(360, 640, "dark").await;
    assert_ne!(browser.evaluate(background).await, light);
    assert_eq!(browser.evaluate(FITS).await, true);

    // The reader is deep in a table when a member dies.
    let table = "document.querySelector('#members .scroll')";
    browser.evaluate(&format!("scrollTo(0, 1e6); {table}.scrollLeft = 90; {table}.focus()")).await;
    ensemble.kill(3);
    browser.await_text("#picture .caption", "down (refused)").await;
    let place = format!("[scrollY > 640, {table}.scrollLeft, document.activeElement === {table}]");
    assert_eq!(browser.evaluate(&place).await, json!([true, 90, true]));
    assert_eq!(browser.complaints(), [""; 0]);

    observer.freeze();
    browser.await_text("#stale", "no answer has come yet").await;
    observer.thaw();
    eventually("the page to be fresh", async || {
        (browser.evaluate("document.getElementById('stale').offsetHeight").await == 0).then_some(())
    })
    .await;
    observer.kill();
    browser.await_text("#stale", "does not answer").await;
    browser.await_text("title", "Stale · Degraded: orders").await;
    assert_eq!(browser.evaluate("document.getElementById('stale').getBoundingClientRect().top").await, 0);
    browser.screenshot("stale").await;
    let requests = browser.requests();
    assert!(requests.len() > 1 && requests.iter().all(|url| url.starts_with(&observer.url())), "{requests:?}");
}

#[tokio::test]
async fn the_status_is_json_by_its_route_or_by_accept() {
    let member = StandIn::start().await;
    for command in ["zk-exporter", "zk-autopilot run"] {
        let program = start(&format!("{command} --members {} --ensemble orders", member.address())).await;
        let by_route = eventually("a verdict", async || {
            let status: Value = serde_json::from_str(&program.get("/status.json?ensemble=orders").await.1).ok()?;
            Some(status["ensembles"][0].clone()).filter(|ensemble| ensemble["quorum"] == "held")
        })
        .await;
        assert_eq!(by_route["members"][0]["address"], member.address());
        assert_eq!(by_route["autopilot"]["mode"] == "Observe", command != "zk-exporter");

        let (_, body) = program.request("GET", "/", &[("Accept", "application/json, */*")], "").await;
        assert_eq!(serde_json::from_str::<Value>(&body).unwrap()["ensembles"][0]["name"], "orders");
        let page = get(&program, "/?from=chat", &[("Accept", "*/*")]).await;
        assert!(page.header("content-security-policy").unwrap().starts_with("default-src 'none';"));
        assert_eq!(page.header("content-type"), Some("text/html; charset=utf-8"));
        for path in ["/?ensemble=none", "/status.json?ensemble=none"] {
            assert_eq!(program.get(path).await.0, 404);
        }
    }
}

#[tokio::test]
async fn the_status_lists_the_steps_that_were_taken_newest_first() {
    let ensemble = Ensemble::divergent().await;
    let repairer = autopilot::run(&ensemble, &[1, 2, 3], "--mode repair").await;
    autopilot::await_applied(&repairer, "add", 2).await;
    autopilot::await_waiting(&repairer, "nothing_to_do").await;
    let status: Value = serde_json::from_str(&repairer.get("/status.json").await.1).unwrap();
    let steps = status["ensembles"][0]["autopilot"]["recent_steps"].as_array().unwrap();
    assert_eq!(steps.iter().filter(|step| step["outcome"] == "applied").count(), 2, "{steps:?}");
    assert!(steps.is_sorted_by(|a, b| a["time"].as_str() >= b["time"].as_str()), "{steps:?}");
    assert!(repairer.get("/").await.1.contains("Add server 3"));
}
