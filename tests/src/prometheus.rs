//! A real Prometheus.

use std::net::SocketAddr;

use serde_json::{Value, json};

use crate::process::{self, Process};
use crate::scratch::Scratch;
use crate::subnet::Subnet;
use crate::{eventually_ok, http, locate};

/// Not its default, which a copy running on this machine would hold on every address.
const PORT: u16 = 19090;

/// Killed when dropped.
pub struct Prometheus {
    address: SocketAddr,
    process: Process,
    _home: Scratch,
    _subnet: Subnet,
}

impl Prometheus {
    /// `jobs` are its `scrape_configs`. It scrapes every two seconds.
    pub fn start(jobs: &[Value]) -> Self {
        Self::with_rules(jobs, &[])
    }

    /// Also evaluates these files of rules after each scrape.
    pub fn with_rules(jobs: &[Value], files: &[&str]) -> Self {
        let (home, subnet) = (Scratch::new("prometheus"), Subnet::claim());
        let address = SocketAddr::from((subnet.ip(1), PORT));
        let global = json!({"scrape_interval": "2s", "evaluation_interval": "2s"});
        let config = json!({"global": global, "scrape_configs": jobs, "rule_files": files});
        let mut command = process::command(locate("prometheus", "PROMETHEUS"), home.path());
        command.arg("--config.file").arg(home.write("prometheus.yml", &config.to_string()));
        command.arg("--storage.tsdb.path").arg(home.join("data")).arg(format!("--web.listen-address={address}"));
        let process = Process::start(command, &home.join("prometheus.log"));
        Self { address, process, _home: home, _subnet: subnet }
    }

    /// Waits until `query` gives one series, with this value.
    pub async fn await_value(&self, query: &str, value: impl Into<f64>) {
        let value = value.into();
        let path =
            format!("/api/v1/query?query={}", String::from_iter(form_urlencoded::byte_serialize(query.as_bytes())));
        eventually_ok(&format!("{query} to be {value}"), async || {
            let answer = self.get(&path).await?;
            match answer["data"]["result"].as_array().map(Vec::as_slice) {
                Some([only]) if only["value"][1].as_str().and_then(|text| text.parse().ok()) == Some(value) => Ok(()),
                _ => Err(format!("{answer}\n{}", self.get("/api/v1/targets").await?)),
            }
        })
        .await;
    }

    /// The `data` of the answer to `/api/v1/ENDPOINT`, or else the whole answer.
    pub async fn api(&self, endpoint: &str, parameters: &[(&str, &str)]) -> Result<Value, String> {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish();
        let mut answer = self.get(&format!("/api/v1/{endpoint}?{query}")).await?;
        if answer["status"] == "success" { Ok(answer["data"].take()) } else { Err(answer.to_string()) }
    }

    async fn get(&self, path: &str) -> Result<Value, String> {
        self.process.assert_running("Prometheus");
        let (_, body) = http::request(self.address, "GET", path, &[], "").await.map_err(|error| error.to_string())?;
        serde_json::from_str(&body).map_err(|_| body)
    }
}
