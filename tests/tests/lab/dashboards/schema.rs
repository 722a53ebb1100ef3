//! What can be told from the files alone.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zk_lab::check_with_grafana_schema;
use zk_lab::install::text;

use super::{dashboard, list, names, panels, queries};
use crate::exported::unexported;

const PRELUDE: &str = r#"
import type * as schema from "@grafana/schema";
// JSON has the values of string enums.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
// Grafana fills in the options that a panel leaves out.
type Some<T> = T extends object ? { [K in keyof T]?: Some<T[K]> } : T;
// The Prometheus data source's own keys, for which Grafana publishes no types in this package.
type Annotation = schema.AnnotationQuery & Record<"expr" | "step" | "titleFormat" | "textFormat" | "tagKeys", string>;
type Dashboard = Omit<schema.Dashboard, "annotations"> & { annotations: { list: Annotation[] } };
"#;

/// A program that compiles only if the dashboard, and each panel's options, are of Grafana's types.
fn program(dashboard: &Value) -> String {
    let mut program = format!("{PRELUDE}({dashboard:#}) satisfies Json<Dashboard>;\n");
    for panel in panels(dashboard) {
        let plugin = match text(&panel["type"]) {
            "stat" => "Stat",
            "table" => "Table",
            "timeseries" => "TimeSeries",
            "state-timeline" => "StateTimeline",
            other => panic!("name the types of a {other} panel here"),
        };
        let folder = plugin.to_lowercase();
        let types =
            format!("@grafana/schema/dist/esm/raw/composable/{folder}/panelcfg/x/{plugin}PanelCfg_types.gen.d.ts");
        for (value, name) in
            [(&panel["options"], "Options"), (&panel["fieldConfig"]["defaults"]["custom"], "FieldConfig")]
        {
            if !value.is_null() {
                program += &format!("({value}) satisfies Some<Json<import({types:?}).{name}>>;\n");
            }
        }
    }
    program
}

#[test]
fn the_dashboards_fit_grafanas_schema() {
    let files: Vec<_> = names().iter().map(|name| (format!("{name}.ts"), program(&dashboard(name)))).collect();
    let output = check_with_grafana_schema(&files);
    assert!(output.success, "{}{}", output.stdout, output.stderr);
}

#[test]
fn the_schema_refuses_a_wrong_key_type_or_option() {
    let faults = [
        ("/panels/0/gridPos", json!({"x": 0, "y": 0, "w": 1, "h": 1, "depth": 1})),
        ("/panels/0/options/colorMode", json!("rainbow")),
        ("/panels/0/fieldConfig/defaults/thresholds/mode", json!("relative")),
        ("/panels/5/fieldConfig/defaults/custom/fillOpacity", json!("70")),
        ("/templating/list/0/type", json!("source")),
    ];
    let spoil = |(index, (path, value)): (usize, &(&str, Value))| {
        let mut dashboard = dashboard("ensemble");
        *dashboard.pointer_mut(path).unwrap() = value.clone();
        (format!("fault{index}.ts"), program(&dashboard))
    };
    let files: Vec<_> = faults.iter().enumerate().map(spoil).collect();
    let errors = check_with_grafana_schema(&files).stdout;
    for ((name, _), (path, _)) in files.iter().zip(&faults) {
        assert!(errors.contains(name), "a wrong {path} passed:\n{errors}");
    }
}

#[test]
fn every_panel_has_a_description_a_unit_the_chosen_source_and_a_place_of_its_own() {
    for name in names() {
        let dashboard = dashboard(&name);
        let (mut titles, mut cells) = (BTreeSet::new(), BTreeSet::new());
        for panel in panels(&dashboard) {
            let title = text(&panel["title"]);
            assert!(titles.insert(title), "{name} has two of {title}");
            assert!(text(&panel["description"]).ends_with('.'), "{name}: {title}");
            assert!(panel["fieldConfig"]["defaults"]["unit"].is_string(), "{name}: {title}");
            assert_eq!(panel["datasource"]["uid"], "${datasource}", "{name}: {title}");
            let [x, y, w, h] = ["x", "y", "w", "h"].map(|key| panel["gridPos"][key].as_u64().unwrap());
            let mut own = (x..x + w).flat_map(|x| (y..y + h).map(move |y| (x, y)));
            assert!(x + w <= 24 && own.all(|cell| cells.insert(cell)), "{name}: {title} overlaps");
        }
    }
}

#[test]
fn every_query_keeps_to_the_chosen_ensembles_and_needs_only_the_core_set() {
    for name in names() {
        let dashboard = dashboard(&name);
        for query in queries(&dashboard) {
            for selector in query.split('{').skip(1).map(|rest| rest.split('}').next().unwrap()) {
                assert!(selector.contains("$ensemble") && selector.contains("$namespace"), "{name}: {query}");
            }
        }
        let variables = list(&dashboard["templating"]["list"]).iter().map(|variable| text(&variable["query"]));
        for query in queries(&dashboard).chain(variables) {
            assert_eq!(unexported(query), [""; 0], "{name}: {query}");
        }
    }
}

/// Grafana puts a cell's text into a link, and for an empty cell that is the panel's `noValue`.
#[test]
fn every_link_from_a_table_names_a_namespace_that_its_dashboard_offers() {
    let fill = r#", "ensemble_namespace", "(no namespace)?", "ensemble_namespace", "")"#;
    let mut links = 0;
    for board in names().iter().map(|name| dashboard(name)) {
        for panel in panels(&board) {
            let config = panel["fieldConfig"].to_string();
            for url in config.split('"').filter_map(|word| word.strip_prefix("/d/zookeeper-")) {
                let title = &panel["title"];
                assert!(url.contains("&var-namespace=${__data.fields.Namespace:percentencode}&"), "{title}: {url}");
                assert!(list(&panel["targets"]).iter().all(|target| text(&target["expr"]).ends_with(fill)), "{title}");
                let opened = dashboard(url.split('?').next().unwrap());
                let variable = list(&opened["templating"]["list"]).iter().find(|it| it["name"] == "namespace").unwrap();
                assert!(text(&variable["query"]).contains(fill), "{title}");
                links += 1;
            }
        }
    }
    assert_eq!(links, 5);
}
