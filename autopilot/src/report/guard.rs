//! How the disruption guard is, and its metrics.

use std::collections::BTreeMap;

use itertools::Itertools;
use strum::IntoEnumIterator;
use zk_exporter::families;
use zk_exporter::metrics::{Exposition, Family, Scope};

families! { GUARD_FAMILIES:
    ENABLED = Family::gauge(
        "zookeeper_autopilot_guard_enabled",
        &[],
        "1 while spec.disruptionGuard is Warn or Deny. Only the controller has this and the next four.",
    );
    UP = Family::gauge(
        "zookeeper_autopilot_guard_up",
        &[],
        "1 while the guard is enabled, the API server reaches the webhook, and this replica can judge a request.",
    );
    REQUESTS = Family::counter(
        "zookeeper_autopilot_guard_requests",
        &["request", "outcome"],
        "Requests that this process's guard has answered, less dry runs. A request is an eviction, a rollout, a \
         deletion or a resize. It was allowed, warned of, refused, or let through unjudged.",
    );
    ROLLOUT_HELD =
        Family::gauge("zookeeper_autopilot_rollout_held", &[], "1 while the guard holds the StatefulSet's rollout.");
    STOPS = Family::gauge(
        "zookeeper_autopilot_open_stops",
        &[],
        "Members in status.stops: they are being stopped, or have been and are not trusted again.",
    );
}

/// The condition `Guarded`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GuardHealth {
    pub is_up: bool,
    pub reason: &'static str,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum RequestKind {
    Eviction,
    Rollout,
    Deletion,
    Resize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum RequestOutcome {
    Allowed,
    Warned,
    Refused,
    Unjudged,
}

pub type RequestCounts = BTreeMap<(RequestKind, RequestOutcome), u32>;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GuardReport {
    /// Absent while the guard is off.
    pub health: Option<GuardHealth>,
    pub requests: RequestCounts,
    pub holds_rollout: bool,
    pub open_stops: usize,
}

pub fn record_guard(out: &mut Exposition, scope: &Scope, report: &GuardReport) {
    out.add(&ENABLED, scope, &[], report.health.is_some());
    out.add(&UP, scope, &[], report.health.as_ref().is_some_and(|health| health.is_up));
    out.add(&ROLLOUT_HELD, scope, &[], report.holds_rollout);
    out.add(&STOPS, scope, &[], report.open_stops as f64);
    if report.health.is_some() {
        for (kind, outcome) in RequestKind::iter().cartesian_product(RequestOutcome::iter()) {
            let count = report.requests.get(&(kind, outcome)).copied().unwrap_or(0);
            out.add(&REQUESTS, scope, &[kind.into(), outcome.into()], count);
        }
    }
}
