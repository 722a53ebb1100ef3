//! The shipped routes, as amtool judges them.

use jiff::SignedDuration;
use zk_autopilot::layers::alerts::{DEFAULT_TTL, MEMORY};
use zk_lab::Alerting;
use zk_lab::install::text;

use super::rules::rules;

const ROUTES: &str = include_str!("../../../../deploy/prometheus/alertmanager.yaml");

fn values(text: &'static str, key: &str) -> Vec<&'static str> {
    text.lines().filter_map(|line| line.trim_start().strip_prefix(key)?.strip_prefix(": ")).collect()
}

#[test]
fn every_alert_is_routed_to_people_and_those_that_call_for_a_repair_to_the_autopilot_too() {
    let output = Alerting::amtool("check-config alertmanager.yaml");
    assert!(output.success, "{output:?}");
    let receivers = |alert: &str| {
        Alerting::amtool(&format!("config routes test --config.file=alertmanager.yaml alertname={alert}")).stdout
    };
    let mut triggers = Vec::new();
    for rule in rules() {
        let alert = text(&rule["alert"]);
        match receivers(alert).trim() {
            "zk-autopilot,people" => triggers.push(alert.replace("Zookeeper", "")),
            other => assert_eq!(other, "people", "{alert}"),
        }
    }
    assert_eq!(
        triggers.join(" "),
        "NoFailureTolerance ConfigDivergent TooFewVoters MemberDown MemberStranded MemberNotVoting"
    );
    assert_eq!(receivers("Other").trim(), "people");
}

#[test]
fn the_default_ttl_outlasts_one_lost_repeat_and_not_many() {
    let interval = |key| values(ROUTES, key)[0].parse::<SignedDuration>().unwrap().unsigned_abs();
    // A repeat goes out at the first tick of group_interval after repeat_interval.
    let gap = interval("repeat_interval") + interval("group_interval");
    // The controller may date an alert a tenth of the TTL early.
    assert!(2 * gap < DEFAULT_TTL * 9 / 10 && DEFAULT_TTL < 4 * gap, "{gap:?}");
    assert!(MEMORY < interval("group_interval"), "the post that follows a resolution would be ignored");
    assert_eq!(values(ROUTES, "send_resolved"), ["true"]);
}
