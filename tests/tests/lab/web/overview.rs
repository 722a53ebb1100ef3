//! The overview of many ensembles in Chromium, and addresses that show nothing.

use serde_json::json;
use zk_lab::{Browser, StandIn};

use super::page::FITS;
use super::{File, start};

#[tokio::test]
async fn the_overview_puts_the_worst_first_and_leads_to_an_ensemble_whatever_its_name() {
    const NAME: &str = "z <img src=x> & \"#?+/";
    let (answering, frozen, mut browser) = tokio::join!(StandIn::start(), StandIn::start(), Browser::start());
    frozen.freeze();
    let mut ensembles: Vec<_> =
        (1..40).map(|n| json!({"name": format!("e{n}"), "members": answering.address()})).collect();
    ensembles.push(json!({"name": NAME, "members": frozen.address(), "timeout": "100ms"}));
    let config = File::new(json!({"ensembles": ensembles}).to_string());
    let exporter = start(&format!("zk-exporter --config {} --timeout 15s", config.path)).await;

    browser.set_screen(360, 640, "light").await;
    browser.open(&exporter.url()).await;
    let names = browser.await_text("main a", "e9").await;
    assert_eq!((names.lines().count(), names.lines().next()), (40, Some(NAME)));
    assert_eq!(browser.evaluate(FITS).await, true);
    browser.evaluate("document.querySelector('main a').click()").await;
    browser.await_text("h1", NAME).await;
    browser.await_text("#findings", "No member says whether it serves").await;
    assert_eq!(browser.evaluate("document.images.length").await, 0);
    assert_eq!(browser.complaints(), [""; 0]);
}

#[tokio::test]
async fn one_of_many_that_breaks_shows_within_two_probes_and_the_focus_stays_on_its_link() {
    let (answering, breaking, mut browser) = tokio::join!(StandIn::start(), StandIn::start(), Browser::start());
    let mut ensembles = vec![json!({"name": "e00", "members": breaking.address()})];
    ensembles.extend((1..60).map(|n| json!({"name": format!("e{n:02}"), "members": answering.address()})));
    let config = File::new(json!({"ensembles": ensembles}).to_string());
    let exporter = start(&format!("zk-exporter --config {} --timeout 3s", config.path)).await;
    browser.open(&exporter.url()).await;
    browser.await_text("footer", "refreshes every 5 s").await;
    let focus = "document.activeElement.textContent";
    for _ in 0..10 {
        if browser.evaluate(focus).await != "e01" {
            browser.press_tab().await;
        }
    }
    assert_eq!(browser.evaluate(focus).await, "e01");

    // The one that breaks leaves the list, or moves within it, and all the others move up.
    let before = breaking.probes();
    breaking.freeze();
    browser.await_text("title", "1 unknown").await;
    assert!(breaking.probes() <= before + 2);
    assert_eq!(browser.evaluate(focus).await, "e01");

    browser.evaluate("document.querySelector('main a').focus()").await;
    assert_eq!(browser.evaluate(focus).await, "e00");
    breaking.thaw();
    browser.await_text("title", "60 ").await;
    assert_eq!(browser.evaluate(focus).await, "e00");
}

#[tokio::test]
async fn an_unknown_address_says_so_and_has_a_way_back() {
    let (member, mut browser) = tokio::join!(StandIn::start(), Browser::start());
    let exporter = start(&format!("zk-exporter --members {} --ensemble orders", member.address())).await;
    for (path, words) in [("/old/link/", "There is no page"), ("/?ensemble=<img>", "No ensemble named “<img>”")] {
        browser.open(&format!("{}{path}", exporter.url())).await;
        browser.await_text("main", words).await;
        browser.evaluate("document.querySelector('main a').click()").await;
        browser.await_text("h1", "orders").await;
    }
    assert_eq!(exporter.request("GET", "/old", &[("Accept", "text/html")], "").await.0, 404);
}
