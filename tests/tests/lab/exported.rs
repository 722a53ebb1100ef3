//! Whether a query asks only for what the programs export by default. Prometheus answers a wrong name with no data.

use std::sync::LazyLock;

static REFERENCE: LazyLock<String> = LazyLock::new(|| {
    let whole = zk_autopilot::layers::report::metric_reference();
    whole.split_once("## From mntr: the rest").expect("the reference has lost a heading").0.to_owned()
});

/// The values that `query` gives to `label` with `=` or `=~`.
pub fn label_values<'a>(query: &'a str, label: &str) -> Vec<&'a str> {
    let starts = [format!("{label}=\""), format!("{label}=~\"")];
    let matchers = starts.iter().flat_map(|start| query.split(start.as_str()).skip(1));
    matchers.flat_map(|rest| rest.split('"').next().unwrap().split('|')).collect()
}

/// The metrics, findings and reasons for waiting in `query` that the `core` set does not have.
pub fn unexported(query: &str) -> Vec<&str> {
    let words = query.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let metrics = words.filter(|word| word.starts_with("zookeeper_") || word.starts_with("zk_"));
    let is_listed = |name: &str| ['`', '{'].iter().any(|end| REFERENCE.contains(&format!("\n| `{name}{end}")));
    let names = metrics.chain(label_values(query, "kind")).chain(label_values(query, "reason"));
    names.filter(|name| name.starts_with("zk_") || !is_listed(name)).collect()
}

#[test]
fn a_name_that_is_misspelt_legacy_or_outside_the_core_set_is_noticed() {
    let query = r#"zookeeper_znodes + zookeeper_znode + zk_up + zookeeper_admin_restore_errors_total
        + zookeeper_ensemble_finding{kind="split"} + zookeeper_autopilot_waiting{reason=~"approval|approved"}"#;
    assert_eq!(
        unexported(query),
        ["zookeeper_znode", "zk_up", "zookeeper_admin_restore_errors_total", "split", "approved"]
    );
}
