//! The shipped rules, their cases and their runbooks.

use std::fs;

use serde_json::Value;
use zk_lab::install::text;
use zk_lab::{Alerting, Chart};

use crate::exported::{label_values, unexported};

pub const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/prometheus/tests");
const RUNBOOKS: &str = include_str!("../../../../docs/runbooks.md");

pub fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

pub fn rules() -> Vec<Value> {
    let file: Value = serde_saphyr::from_str(include_str!("../../../../deploy/prometheus/rules.yaml")).unwrap();
    list(&file["groups"]).iter().flat_map(|group| list(&group["rules"])).collect()
}

#[test]
fn every_rule_has_a_firing_and_a_quiet_case_and_passes_them() {
    let mut cases = Vec::new();
    for entry in fs::read_dir(CASES).unwrap().map(Result::unwrap) {
        let output = Alerting::promtool(&format!("test rules tests/{}", entry.file_name().display()));
        assert!(output.success, "{}{}", output.stdout, output.stderr);
        let file: Value = serde_saphyr::from_str(&fs::read_to_string(entry.path()).unwrap()).unwrap();
        cases.extend(list(&file["tests"]).iter().flat_map(|test| list(&test["alert_rule_test"])));
    }
    for rule in rules() {
        let own = || cases.iter().filter(|case| case["alertname"] == rule["alert"]);
        assert!(own().any(|case| !list(&case["exp_alerts"]).is_empty()), "{} has no firing case", rule["alert"]);
        assert!(own().any(|case| list(&case["exp_alerts"]).is_empty()), "{} has no quiet case", rule["alert"]);
    }
}

#[test]
fn every_rule_explains_itself_and_links_to_a_runbook_with_a_check_and_a_cure() {
    let (rules, runbooks) = (rules(), Vec::from_iter(RUNBOOKS.split("\n### ").skip(1)));
    for rule in &rules {
        let [alert, wait, severity] = [&rule["alert"], &rule["for"], &rule["labels"]["severity"]].map(text);
        let [summary, description, link] =
            ["summary", "description", "runbook_url"].map(|key| text(&rule["annotations"][key]));
        assert!(summary.contains("$labels.ensemble") && !description.is_empty(), "{alert}");
        let anchor = format!("#{}", alert.to_lowercase());
        assert_eq!(link, format!("docs/runbooks.md{anchor}"));
        let runbook = runbooks.iter().find(|section| section.lines().next() == Some(alert));
        let runbook = runbook.unwrap_or_else(|| panic!("docs/runbooks.md has no heading for {alert}"));
        assert!(runbook.contains("**Check.**") && runbook.contains("**Cure.**"), "{alert}");
        let row = format!("| [{alert}]({anchor}) | {severity} | {wait} |");
        assert!(RUNBOOKS.contains(&row), "docs/runbooks.md lacks the row {row}");
    }
    assert_eq!(runbooks.len(), rules.len(), "a runbook has no rule");
}

#[test]
fn the_chart_points_the_links_at_the_runbooks_that_it_is_given() {
    let url = "https://git.example.com/zk/runbooks.md?ref=main";
    let chart = Chart::default().set("prometheusRule.enabled=true");
    assert_eq!(chart.render(&["prometheus-rule"]).matches(" docs/runbooks.md#").count(), rules().len());
    let rendered = chart.set(&format!("prometheusRule.runbookUrl={url}")).render(&["prometheus-rule"]);
    assert_eq!(rendered.matches(&format!("runbook_url: {url}#zookeeper")).count(), rules().len());
}

#[test]
fn the_rules_need_only_the_core_set() {
    for rule in rules() {
        assert_eq!(unexported(text(&rule["expr"])), [""; 0], "{}", rule["alert"]);
    }
}

#[test]
fn every_reason_that_blocks_the_autopilot_raises_an_alert() {
    let rules = rules();
    let rule = rules.iter().find(|rule| rule["alert"] == "ZookeeperAutopilotBlocked").unwrap();
    let blocked = label_values(text(&rule["expr"]), "reason");
    let reference = zk_autopilot::layers::report::metric_reference();
    let reasons = reference.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once("` | blocked |")?.0));
    let others: Vec<_> = reasons.filter(|reason| !blocked.contains(reason)).collect();
    let with_their_own = [
        "approval",
        "configs_differ",
        "probe_failed",
        "quorum_lost",
        "quorum_unknown",
        "second_ensemble",
        "step_failed",
    ];
    assert_eq!(others, with_their_own, "add the new reason to ZookeeperAutopilotBlocked and to its runbook");
}
