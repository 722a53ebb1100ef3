//! Which page a path means.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Metrics,
    Status,
    StatusJson,
    HistoryJson,
    Health,
    Readiness,
    Alerts,
    Missing,
}

impl Route {
    pub fn of(path: &str, telemetry_path: Option<&MetricsPath>, takes_alerts: bool) -> Self {
        match path {
            "/healthz" => Self::Health,
            "/readyz" => Self::Readiness,
            "/metrics" => Self::Metrics,
            "/alerts" if takes_alerts => Self::Alerts,
            _ if telemetry_path.is_some_and(|metrics| metrics.covers(path)) => Self::Metrics,
            "/" => Self::Status,
            "/status.json" => Self::StatusJson,
            "/history.json" => Self::HistoryJson,
            _ => Self::Missing,
        }
    }

    /// Whether it needs none of the listener's credentials. A kubelet has none, and these tell nothing of ZooKeeper.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Health | Self::Readiness)
    }
}

/// The value of `--web.telemetry-path`.
#[derive(Clone, Debug)]
pub(super) struct MetricsPath(String);

impl MetricsPath {
    /// One that ends in a slash covers all below it, as it does in an exporter written in Go.
    fn covers(&self, path: &str) -> bool {
        path == self.0 || (self.0.ends_with('/') && format!("{path}/").starts_with(&self.0))
    }
}

impl FromStr for MetricsPath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if !text.starts_with('/') || text.contains(|c: char| !c.is_ascii_graphic() || "?#".contains(c)) {
            return Err("write a path that starts with a slash and has no spaces or query, such as /zk/metrics");
        }
        if Route::of(text, None, false).is_open() {
            return Err("that path is for health checks; choose another");
        }
        Ok(Self(text.to_owned()))
    }
}
