//! The Grafana dashboards, checked without a Grafana.

mod chart;
mod incident;
mod schema;
mod viewer;

use std::fs;
use zk_lab::install::text;

use serde_json::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../dashboards");

fn dashboard(name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(format!("{FOLDER}/{name}.json")).unwrap()).unwrap()
}

fn names() -> Vec<String> {
    let files = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name());
    files.filter_map(|file| Some(file.to_str()?.strip_suffix(".json")?.to_owned())).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Every panel but the rows, including those inside a row that is collapsed.
fn panels(dashboard: &Value) -> impl Iterator<Item = &Value> {
    let all = list(&dashboard["panels"]).iter().flat_map(|panel| list(&panel["panels"]).iter().chain([panel]));
    all.filter(|panel| panel["type"] != "row")
}

/// The queries of the panels and the annotations.
fn queries(dashboard: &Value) -> impl Iterator<Item = &str> {
    let targets = panels(dashboard).flat_map(|panel| list(&panel["targets"]));
    targets.chain(list(&dashboard["annotations"]["list"])).map(|target| text(&target["expr"]))
}
