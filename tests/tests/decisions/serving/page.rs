//! The status page of sketched ensembles.

use std::time::{Duration, SystemTime};

use serde_json::Value;
use zk_exporter::assess::Verdict;
use zk_exporter::web::negotiate;
use zk_exporter::web::page::{Autopilot, EnsemblePanel as Panel, PastStep, Rebuild, Status, Waiting};

use crate::sketch::{Sketch, State, first_look};

fn panel(name: &str, assessment: Verdict) -> Panel {
    Panel::new(name.to_owned(), assessment.into(), Duration::ZERO, None)
}

fn status(panels: Vec<Panel>) -> Status {
    Status::of("zk-autopilot", panels, None, SystemTime::UNIX_EPOCH)
}

fn page(assessment: Verdict) -> String {
    status(vec![panel("orders", assessment)]).html()
}

/// The text of each element that begins with `start` and ends with `end`, without its tags.
fn texts(page: &str, start: &str, end: &str) -> Vec<String> {
    let text = |rest: &str| {
        let parts = rest.split(end).next().unwrap().split('<').map(|part| part.split_once('>').unwrap().1.trim());
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    };
    page.split(start).skip(1).map(text).collect()
}

/// Each figure's caption, and then its nodes.
fn picture(page: &str) -> Vec<Vec<String>> {
    let figure = |figure: &str| {
        let figure = figure.split("</figure>").next().unwrap();
        [texts(figure, "<figcaption", "</figcaption>"), texts(figure, "<title", "</title>")].concat()
    };
    page.split("<figure>").skip(1).map(figure).collect()
}

fn three() -> Sketch {
    Sketch::new(&[1, 2, 3], &[])
}

#[test]
fn a_second_ensemble_is_drawn_apart_and_its_config_is_marked_where_it_differs() {
    let (ours, theirs) = (Sketch::new(&[1, 2, 3, 4, 5], &[]), Sketch::new(&[4], &[5]));
    let page = page(first_look([ours.with(State::Down, &[4, 5]).probes(&[1, 2, 3]), theirs.probes(&[4, 5])]));
    let [ours, theirs] = &picture(&page)[..] else { panic!("{page}") };
    assert_eq!((&*ours[0], &*ours[1], ours.len()), ("Serving", "Server 1, zk1:2181: leader · votes", 4));
    assert_eq!(
        *theirs,
        ["A second ensemble", "Server 4, zk4:2181: leader · votes", "Server 5, zk5:2181: observer · no vote"]
    );
    let columns = texts(&page, "<th scope=\"col\"", "</th>");
    assert_eq!(columns, ["Held by servers 1, 2, 3 (committed)", "Held by servers 4, 5 (second ensemble)"]);
    let marked = texts(&page, "<td class=\"differs\"", "</td>");
    assert_eq!(marked, ["≠ absent", "≠ absent", "≠ absent", "≠ observer zk5:2888:3888;0.0.0.0:2181"]);
}

#[test]
fn json_is_served_only_to_those_who_prefer_it() {
    for accept in ["application/json", "application/json, */*", "text/html;q=0.5, application/json"] {
        assert!(negotiate::json(accept), "{accept}");
    }
    for accept in ["", "*/*", "text/html,application/xml;q=0.9,*/*;q=0.8", "application/json;q=0"] {
        assert!(!negotiate::json(accept), "{accept}");
    }
}

#[test]
fn without_a_quorum_nobody_is_drawn_following() {
    let page = page(three().with(State::Down, &[2, 3]).assess());
    let captions: Vec<_> = picture(&page).into_iter().map(|figure| (figure[0].clone(), figure.len() - 1)).collect();
    assert_eq!(captions, [("Running, and following nobody".into(), 1), ("Not seen serving".into(), 2)]);
    assert!(
        page.contains("<title>Critical: orders") && page.contains("It takes no writes.") && !page.contains("<path")
    );
}

#[test]
fn followers_of_a_leader_that_is_out_of_reach_are_not_drawn_leaderless() {
    let page = page(Sketch::new(&[1, 2, 3, 4, 5], &[]).with(State::Hidden, &[1, 2]).assess());
    assert_eq!(picture(&page)[0][..2], ["Serving", "Server ?, The leader: not seen from here"]);
}

#[test]
fn a_thousand_ensembles_come_worst_first_and_one_that_was_never_probed_is_not_healthy() {
    let healthy = three().assess();
    let mut panels: Vec<_> = (0..995).map(|n| panel(&format!("a{n:03}"), healthy.clone())).collect();
    let waiting =
        Waiting { reason: "other_owner", message: "It has another owner.".into(), blocked: true, idle: false };
    let autopilot = Some(Autopilot { waiting: Some(waiting), ..Autopilot::default() });
    panels.extend([
        Panel::new("blocked".into(), healthy.into(), Duration::ZERO, autopilot),
        panel("degraded", Sketch::new(&[1, 2, 3, 4, 5], &[]).with(State::Down, &[3]).assess()),
        panel("fragile", three().with(State::Down, &[3]).assess()),
        panel("new", Verdict::default()),
        panel("stopped", three().with(State::Down, &[2, 3]).assess()),
    ]);
    let status = status(panels);
    let (page, json) = (status.html(), serde_json::from_str::<Value>(&status.json().unwrap()).unwrap());
    let order = ["stopped", "new", "fragile", "degraded", "blocked", "a000"];
    assert_eq!(texts(&page, "<a href=\"?ensemble=", "</a>")[..6], order);
    assert!(order.iter().enumerate().all(|(index, name)| json["ensembles"][index]["name"] == *name));
    assert_eq!(json["ensembles"][1]["health"], "unknown");
    assert!(page.contains("<title>1 critical, 1 unknown, 2 degraded, 996 healthy"));
    assert!(page.len() < 150_000, "{} bytes", page.len());
}

#[test]
fn a_proposal_the_lease_and_an_old_probe_are_shown_and_all_text_stays_text() {
    let odd = || "<xmp>`<xmp>`".to_owned();
    let mut assessment = zk_exporter::assess::Assessment::from(three().with(State::Down, &[3]).assess());
    assessment.members[0].version = Some(odd());
    assessment.members[2].errors.values_mut().for_each(|error| error.detail = odd());
    assessment.findings[0].message = odd();
    let (time, command) = ("2030-01-02T03:04:05Z".to_owned(), "zk-autopilot approve -n shop orders".to_owned());
    let autopilot = Autopilot {
        lease_held: Some(false),
        waiting: Some(Waiting { reason: "approval", message: odd(), blocked: true, idle: false }),
        proposal: Some(Rebuild { pod: "zk-2".into(), message: odd(), set_aside: odd(), claims: vec![odd()], command }),
        recent_steps: vec![PastStep { time, step: "add", member: odd(), outcome: "failed", message: odd(), by: odd() }],
        ..Autopilot::default()
    };
    let panel = Panel::new(odd(), Verdict::from(assessment).into(), Duration::from_secs(90), Some(autopilot));
    let page = status(vec![panel]).html();
    assert!(!page.contains("<xmp>") && page.contains("&lt;xmp&gt;"));
    for shown in ["A rebuild of zk-2", "approve -n shop orders", "Not held by", "probed 1m 30s ago", "03:04:05 UTC"] {
        assert!(page.contains(shown), "{shown} is missing");
    }
}
