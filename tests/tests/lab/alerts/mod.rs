//! Alerts as triggers, from the rules to the repair.

mod chain;
mod namespaces;
mod permission;
mod posts;
mod replicas;
mod rules;
mod shipped;

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use zk_lab::Program;

const TOKEN: &str = "token-of-alertmanager";
const FIRING: &str = "zookeeper_autopilot_alert_firing";
const POSTS: &str = "zookeeper_autopilot_alert_posts_total";

/// The file, and the flag that names it.
fn token_file() -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, TOKEN).unwrap();
    let flag = format!("--alert-token-file {}", file.path().display());
    (file, flag)
}

/// `ensemble` is `NAME` or `NAMESPACE/NAME`. The alert began in this `minute` of a day long past.
fn alert(ensemble: &str, fingerprint: &str, status: &str, minute: u8) -> Value {
    let labels = match ensemble.split_once('/') {
        Some((namespace, name)) => json!({"ensemble": name, "ensemble_namespace": namespace}),
        None => json!({"ensemble": ensemble}),
    };
    let start = format!("2020-01-01T00:{minute:02}:00.123Z");
    json!({"status": status, "labels": labels, "startsAt": start, "fingerprint": fingerprint})
}

fn webhook(alerts: &[Value]) -> String {
    json!({"version": "4", "alerts": alerts}).to_string()
}

async fn send(autopilot: &Program, body: &str) -> (u16, String) {
    autopilot.request("POST", "/alerts", &[("Authorization", &format!("Bearer {TOKEN}"))], body).await
}

async fn post(autopilot: &Program, alert: Value) {
    assert_eq!(send(autopilot, &webhook(&[alert])).await, (200, "accepted\n".to_owned()));
}

async fn is_firing(autopilot: &Program) -> bool {
    autopilot.metric(FIRING, &[]).await.unwrap() > 0.0
}
