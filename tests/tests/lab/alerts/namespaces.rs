//! The `namespace` of each alert, on which the Prometheus Operator routes.

use std::fs;

use serde_json::{Value, json};
use zk_lab::install::text;
use zk_lab::{Alerting, Chart};

use super::rules::{CASES, list, rules};
use crate::deploy::shipped;

/// Unquoted, a series such as `0x9` would be read as a hexadecimal number.
fn quote_values(line: String) -> String {
    line.split_once(" values: ").map(|(indent, values)| format!("{indent} values: '{values}'")).unwrap_or(line)
}

/// Runs the shipped cases with `edit` applied to each line, and checks that the rules fire in `prod`.
/// Those with Prometheus's own `up` have their namespaces written out, and are left out here.
fn passes_with(edit: impl Fn(&str) -> String) {
    let (dir, mut fired) = (tempfile::tempdir().unwrap(), Vec::new());
    for entry in fs::read_dir(CASES).unwrap().map(Result::unwrap) {
        let edited: Vec<_> = fs::read_to_string(entry.path()).unwrap().lines().map(&edit).map(quote_values).collect();
        let mut file: Value = serde_saphyr::from_str(&edited.join("\n")).unwrap();
        let mut tests = list(&file["tests"]);
        tests.retain(|test| test["promql_expr_test"].is_null() && !test["input_series"].to_string().contains("\"up{"));
        let cases = tests.iter().flat_map(|test| list(&test["alert_rule_test"]));
        fired.extend(cases.filter(|case| case["exp_alerts"][0]["exp_labels"]["namespace"] == "prod"));
        (file["tests"], file["rule_files"]) = (tests.into(), json!([shipped("prometheus/rules.yaml")]));
        let path = dir.path().join(entry.file_name());
        fs::write(&path, file.to_string()).unwrap();
        let output = Alerting::promtool(&format!("test rules {}", path.display()));
        assert!(output.success, "{}{}", output.stdout, output.stderr);
    }
    let mut untried = rules();
    untried.retain(|rule| !fired.iter().any(|case| case["alertname"] == rule["alert"]));
    assert_eq!(Vec::from_iter(untried.iter().map(|rule| text(&rule["alert"]))), ["ZookeeperExporterAbsent"]);
}

#[test]
fn replicas_in_different_namespaces_raise_one_alert_in_that_of_the_ensemble() {
    let scraped_apart = |line: &str| match line.split_once("instance=") {
        Some((head, instance)) if head.contains("ensemble_namespace=") => {
            let name = instance.split('"').nth(1).unwrap();
            format!("{head}namespace=\"install-{name}\", instance={instance}")
        }
        _ => line.to_owned(),
    };
    passes_with(scraped_apart);
}

#[test]
fn an_ensemble_without_a_namespace_takes_that_of_its_target_and_is_not_taken_for_its_namesake() {
    let from_an_exporter = |line: &str| {
        line.replace("ensemble_namespace=", "namespace=").replace(" ensemble_namespace: prod,", "").replace("prod/", "")
    };
    passes_with(from_an_exporter);
}

#[test]
fn the_chart_gives_its_own_namespace_to_the_alert_that_has_no_series() {
    let rendered = Chart::default().namespace("ops").set("prometheusRule.enabled=true").render(&["prometheus-rule"]);
    let resource: Value = serde_saphyr::from_str(&rendered).unwrap();
    let rules = list(&resource["spec"]["groups"]).into_iter().flat_map(|group| list(&group["rules"]));
    let absent: Vec<_> = rules.filter(|rule| text(&rule["expr"]).contains("absent(")).collect();
    assert_eq!(absent.len(), 1);
    assert!(text(&absent[0]["expr"]).trim_end().ends_with(r#""namespace", "ops", "", "")"#), "{absent:?}");
}
