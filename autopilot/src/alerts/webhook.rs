//! Reads version 4 of Alertmanager's webhook. No error quotes a post.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use crate::layers::model::Key;

/// Alertmanager's are 16 hexadecimal digits.
const MAX_FINGERPRINT_BYTES: usize = 64;

/// In the order in which one alert has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Firing,
    Resolved,
}

/// What a post says of one alert.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub fingerprint: String,
    /// By the sender's clock, so it only tells one firing of an alert from the next.
    pub starts_at: Timestamp,
    pub status: Status,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Webhook {
    /// Alerts without an `ensemble` label are left out.
    pub notices: BTreeMap<Key, Vec<Notice>>,
    /// How many alerts Alertmanager left out for its `max_alerts`.
    pub truncated: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    version: String,
    #[serde(default)]
    truncated_alerts: u64,
    alerts: Vec<Alert>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Alert {
    status: Status,
    labels: Labels,
    starts_at: Timestamp,
    fingerprint: String,
}

/// To Prometheus a missing label and an empty one are the same.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels {
    ensemble: String,
    ensemble_namespace: String,
}

/// A post is taken whole or not at all.
pub fn parse_webhook(body: &[u8]) -> Result<Webhook, String> {
    let message: Message = serde_json::from_slice(body).map_err(|error| {
        format!(
            "not Alertmanager's webhook, at line {} column {}; send JSON with version and alerts, each alert with \
             status, labels, startsAt and fingerprint",
            error.line(),
            error.column()
        )
    })?;
    if message.version != "4" {
        return Err("an unknown version of the webhook; send version \"4\"".to_owned());
    }
    let mut webhook = Webhook { truncated: message.truncated_alerts, ..Webhook::default() };
    for (Alert { status, labels, starts_at, fingerprint }, number) in message.alerts.into_iter().zip(1..) {
        if !(1..=MAX_FINGERPRINT_BYTES).contains(&fingerprint.len())
            || !fingerprint.bytes().all(|byte| byte.is_ascii_alphanumeric())
        {
            return Err(format!(
                "alert {number}: write a fingerprint of 1 to {MAX_FINGERPRINT_BYTES} letters and digits"
            ));
        }
        if !labels.ensemble.is_empty() {
            let namespace = Some(labels.ensemble_namespace).filter(|namespace| !namespace.is_empty());
            let notices = webhook.notices.entry(Key { namespace, name: labels.ensemble }).or_default();
            notices.push(Notice { fingerprint, starts_at, status });
        }
    }
    Ok(webhook)
}
