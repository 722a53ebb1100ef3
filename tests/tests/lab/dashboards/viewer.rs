//! Asks Prometheus what Grafana would ask it for a dashboard.

use jiff::Timestamp;
use serde_json::Value;
use zk_lab::install::text;
use zk_lab::{Prometheus, eventually_ok};

use super::{dashboard, list, panels, queries};

const STEP: &str = "1s";

/// A dashboard with its variables chosen, over the time since it was opened.
pub struct Viewer<'a> {
    prometheus: &'a Prometheus,
    dashboard: Value,
    ensemble: &'a str,
    namespace: &'a str,
    opened: Timestamp,
}

impl<'a> Viewer<'a> {
    pub fn open(prometheus: &'a Prometheus, name: &str, ensemble: &'a str, namespace: &'a str) -> Self {
        Self { prometheus, dashboard: dashboard(name), ensemble, namespace, opened: Timestamp::now() }
    }

    /// Waits until the panel's queries give these lines now: the legend if there is one, and the value as it is mapped.
    pub async fn await_panel(&self, title: &str, expected: &[impl AsRef<str>]) {
        self.await_lines(title, "", expected).await;
    }

    /// Like [`Viewer::await_panel`], for the lines that have `part`.
    pub async fn await_lines(&self, title: &str, part: &str, expected: &[impl AsRef<str>]) {
        let panel = panels(&self.dashboard).find(|panel| panel["title"] == title).expect(title);
        let mut expected: Vec<_> = expected.iter().map(AsRef::as_ref).collect();
        expected.sort_unstable();
        eventually_ok(&format!("{title} to show {expected:?}"), async || {
            let mut lines = Vec::new();
            for target in list(&panel["targets"]) {
                lines.extend(self.now(text(&target["expr"])).await?.iter().map(|series| line(panel, target, series)));
            }
            lines.retain(|line| line.contains(part));
            lines.sort_unstable();
            if lines == expected { Ok(()) } else { Err(format!("{lines:?}")) }
        })
        .await;
    }

    /// Waits until a variable offers these values.
    pub async fn await_options(&self, name: &str, expected: &[&str]) {
        let variable = list(&self.dashboard["templating"]["list"]).iter().find(|it| it["name"] == name).expect(name);
        let (function, arguments) = text(&variable["query"]).strip_suffix(')').unwrap().split_once('(').unwrap();
        eventually_ok(&format!("{name} to offer {expected:?}"), async || {
            let (query, label) = match function {
                "label_values" => arguments.rsplit_once(", ").unwrap(),
                "query_result" => (arguments, text(&variable["regex"])[1..].strip_suffix(r#"="([^"]+)"/"#).unwrap()),
                other => panic!("{other} is not known here"),
            };
            let found = self.now(query).await?;
            let mut options: Vec<_> = found.iter().filter_map(|series| series["metric"][label].as_str()).collect();
            options.sort_unstable();
            options.dedup();
            if options == expected { Ok(()) } else { Err(format!("{options:?}")) }
        })
        .await;
    }

    /// The steps that an annotation has marked, each as often as it was taken.
    pub async fn marks(&self, name: &str) -> Vec<String> {
        let annotation = list(&self.dashboard["annotations"]["list"]).iter().find(|it| it["name"] == name).expect(name);
        let mut marks = Vec::new();
        for series in self.so_far(text(&annotation["expr"])).await {
            let count = list(&series["values"]).iter().map(|sample| text(&sample[1]).parse::<usize>().unwrap()).sum();
            marks.extend(vec![legend(text(&annotation["titleFormat"]), &series); count]);
        }
        marks
    }

    /// The queries of panels and annotations that have not given one number so far.
    pub async fn queries_without_data(&self) -> Vec<&str> {
        let mut empty = Vec::new();
        for query in queries(&self.dashboard) {
            let found = self.so_far(query).await;
            let mut samples = found.iter().flat_map(|series| list(&series["values"]));
            if !samples.any(|sample| text(&sample[1]).parse().is_ok_and(f64::is_finite)) {
                empty.push(query);
            }
        }
        empty
    }

    async fn now(&self, query: &str) -> Result<Vec<Value>, String> {
        Ok(list(&self.prometheus.api("query", &[("query", &self.fill(query))]).await?["result"]).to_vec())
    }

    async fn so_far(&self, query: &str) -> Vec<Value> {
        let (query, start, end) = (self.fill(query), self.opened.to_string(), Timestamp::now().to_string());
        let parameters = [("query", query.as_str()), ("start", &start), ("end", &end), ("step", STEP)];
        let data = self.prometheus.api("query_range", &parameters).await;
        list(&data.unwrap_or_else(|error| panic!("{query}: {error}"))["result"]).to_vec()
    }

    fn fill(&self, query: &str) -> String {
        let values = [
            ("$ensemble", self.ensemble),
            ("$namespace", self.namespace),
            ("$__rate_interval", "20s"),
            ("$__interval", STEP),
            ("$__range", "1h"),
        ];
        values.iter().fold(query.to_owned(), |query, (name, value)| query.replace(name, value))
    }
}

fn legend(format: &str, series: &Value) -> String {
    let labels = series["metric"].as_object().unwrap().iter();
    labels.fold(format.to_owned(), |legend, (name, value)| legend.replace(&format!("{{{{{name}}}}}"), text(value)))
}

fn line(panel: &Value, target: &Value, series: &Value) -> String {
    let number = text(&series["value"][1]);
    if panel["type"] == "table" {
        let columns = &list(&panel["transformations"]).last().unwrap()["options"]["renameByName"];
        let labels = series["metric"].as_object().unwrap();
        assert!(
            labels.keys().all(|label| columns[label].is_string()),
            "{} has no column for one of {labels:?}",
            panel["title"]
        );
        let mut cells: Vec<_> = labels.values().map(|value| text(value).to_owned()).collect();
        cells.extend(
            columns[format!("Value #{}", text(&target["refId"]))].as_str().map(|name| format!("{name}={number}")),
        );
        return cells.join(" ");
    }
    let value = panel["fieldConfig"]["defaults"]["mappings"][0]["options"][number]["text"].as_str().unwrap_or(number);
    match target["legendFormat"].as_str().map(|format| legend(format, series)) {
        Some(name) if panel["options"]["textMode"] == "name" => name,
        Some(name) => format!("{name} {value}").trim_end().to_owned(),
        None => value.to_owned(),
    }
}
