//! A real Prometheus and a real Alertmanager, on the files in deploy/prometheus.

use std::net::SocketAddr;
use std::path::Path;

use serde_json::{Value, json};

use crate::process::{self, Output, Process};
use crate::scratch::Scratch;
use crate::subnet::Subnet;
use crate::{Program, eventually_ok, http, locate};

const SHIPPED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/prometheus");

/// Not their defaults, which a copy running on this machine would hold on every address.
const PROMETHEUS_PORT: u16 = 19090;
const ALERTMANAGER_PORT: u16 = 19093;

/// Both are killed when it is dropped.
pub struct Alerting {
    address: SocketAddr,
    prometheus: Process,
    alertmanager: Process,
    _home: Scratch,
    _subnet: Subnet,
}

impl Alerting {
    /// Scrapes `exporters` and posts to `autopilot`. Only the durations, the URL and the token's path are not as shipped.
    pub fn start(exporters: &[&Program], autopilot: &Program, token_file: &Path) -> Self {
        let (home, subnet) = (Scratch::new("alerting"), Subnet::claim());
        let address = SocketAddr::from((subnet.ip(1), ALERTMANAGER_PORT));

        let routes = with_values(
            "alertmanager.yaml",
            &[
                ("group_wait", "1s"),
                ("group_interval", "1s"),
                ("repeat_interval", "2s"),
                ("- url", &format!("{}/alerts", autopilot.url())),
                ("credentials_file", &token_file.display().to_string()),
            ],
        );
        let mut command = process::command(locate("alertmanager", "ALERTMANAGER"), home.path());
        command.arg("--config.file").arg(home.write("alertmanager.yaml", &routes));
        command.arg("--storage.path").arg(home.join("alerts")).arg(format!("--web.listen-address={address}"));
        // Clustering would listen on every interface.
        command.arg("--cluster.listen-address=");
        let alertmanager = Process::start(command, &home.join("alertmanager.log"));

        let targets: Vec<_> = exporters.iter().map(|exporter| exporter.address().to_string()).collect();
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [home.write("rules.yaml", &with_values("rules.yaml", &[("for", "2s")]))],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [address.to_string()]}]}]},
            "scrape_configs": [{"job_name": "zookeeper", "static_configs": [{"targets": targets}]}],
        });
        let mut command = process::command(locate("prometheus", "PROMETHEUS"), home.path());
        command.arg("--config.file").arg(home.write("prometheus.yml", &config.to_string()));
        command.arg("--storage.tsdb.path").arg(home.join("data")).arg("--rules.alert.resend-delay=5s");
        command.arg(format!("--web.listen-address={}:{PROMETHEUS_PORT}", subnet.ip(1)));
        let prometheus = Process::start(command, &home.join("prometheus.log"));
        Self { address, prometheus, alertmanager, _home: home, _subnet: subnet }
    }

    /// Waits until Alertmanager has exactly these alerts, which are in the order of their names.
    pub async fn await_alerts(&self, expected: &[&str]) {
        eventually_ok(&format!("Alertmanager to have {expected:?}"), async || {
            self.prometheus.assert_running("Prometheus");
            self.alertmanager.assert_running("Alertmanager");
            let reply = http::request(self.address, "GET", "/api/v2/alerts", &[], "").await;
            let (_, body) = reply.map_err(|error| error.to_string())?;
            let alerts: Vec<Value> = serde_json::from_str(&body).map_err(|_| body.clone())?;
            let mut names: Vec<_> = alerts.iter().filter_map(|alert| alert["labels"]["alertname"].as_str()).collect();
            names.sort_unstable();
            if names == expected { Ok(()) } else { Err(body) }
        })
        .await;
    }

    /// Gives Alertmanager an alert, as another Prometheus would.
    pub async fn send(&self, alert: &Value) {
        let (headers, body) = ([("Content-Type", "application/json")], json!([alert]).to_string());
        eventually_ok("Alertmanager to take an alert", async || {
            match http::request(self.address, "POST", "/api/v2/alerts", &headers, &body).await {
                Ok((200, _)) => Ok(()),
                other => Err(format!("{other:?}")),
            }
        })
        .await;
    }

    /// Runs promtool in deploy/prometheus.
    pub fn promtool(args: &str) -> Output {
        run(&locate("prometheus", "PROMTOOL"), args)
    }

    /// Runs amtool in deploy/prometheus.
    pub fn amtool(args: &str) -> Output {
        run(&locate("alertmanager", "AMTOOL"), args)
    }
}

fn run(program: &str, args: &str) -> Output {
    let home = Scratch::new("tool");
    let mut command = process::command(program, home.path());
    command.current_dir(SHIPPED).args(args.split_whitespace());
    process::run(command, None)
}

/// A shipped file with the values of these keys replaced.
fn with_values(file: &str, values: &[(&str, &str)]) -> String {
    let text = std::fs::read_to_string(Path::new(SHIPPED).join(file)).expect("cannot read a shipped file");
    assert!(values.iter().all(|(key, _)| text.contains(&format!(" {key}: "))), "{file} lacks one of {values:?}");
    let line = |line: &str| {
        let head = line.split_once(':').map_or("", |(head, _)| head);
        match values.iter().find(|(key, _)| *key == head.trim_start()) {
            Some((_, value)) => format!("{head}: {value}\n"),
            None => format!("{line}\n"),
        }
    };
    text.lines().map(line).collect()
}
