//! A serving exporter that is probed at a fixed interval, and all that it has said.

use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{MissedTickBehavior, interval};
use zk_lab::Program;

pub const INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub kind: String,
    pub members: Vec<String>,
    pub message: String,
    pub advice: String,
}

impl Finding {
    /// A risk has the same parts under other keys.
    pub fn list(array: &Value, [message, advice]: [&str; 2]) -> Vec<Self> {
        let read = |item: &Value| Self {
            kind: text(&item["kind"]),
            members: item["members"].as_array().into_iter().flatten().map(text).collect(),
            message: text(&item[message]),
            advice: text(&item[advice]),
        };
        array.as_array().into_iter().flatten().map(read).collect()
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub began: Instant,
    pub ended: Instant,
    pub quorum: String,
    pub findings: Vec<Finding>,
}

/// Dropping it ends the exporter.
pub struct Watch {
    probes: watch::Receiver<Vec<Probe>>,
    task: JoinHandle<()>,
}

impl Watch {
    /// Returns after the first probe.
    pub async fn start(members: &str, flags: &[&str]) -> Self {
        let exporter = Program::serve("zk-exporter", [&["--members", members], flags].concat(), &[]).await;
        let (record, probes) = watch::channel(Vec::new());
        let task = tokio::spawn(async move {
            let mut ticks = interval(INTERVAL);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            loop {
                ticks.tick().await;
                let probe = probe(&exporter).await;
                record.send_modify(|probes| probes.push(probe));
            }
        });
        let watch = Self { probes, task };
        watch.probe(0).await.expect("the exporter did not answer its first probe");
        watch
    }

    /// Waits for the probe with this index. `None` if the exporter has stopped answering.
    pub async fn probe(&self, index: usize) -> Option<Probe> {
        Some(self.probes.clone().wait_for(|probes| probes.len() > index).await.ok()?[index].clone())
    }

    pub fn so_far(&self) -> Vec<Probe> {
        self.probes.borrow().clone()
    }

    pub fn is_answering(&self) -> bool {
        !self.task.is_finished()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn probe(exporter: &Program) -> Probe {
    let began = Instant::now();
    let (code, body) = exporter.get("/status.json").await;
    let status: Value = serde_json::from_str(&body).unwrap_or_default();
    let ensemble = &status["ensembles"][0];
    // A reply in another shape must not pass for one without findings.
    assert!(code == 200 && ensemble["findings"].is_array(), "/status.json gave {code}: {body}");
    let findings = Finding::list(&ensemble["findings"], ["message", "advice"]);
    Probe { began, ended: Instant::now(), quorum: text(&ensemble["quorum"]), findings }
}
