//! The status and the history as JSON. An ensemble's status has the fields of `check --json`, and a few more.

use std::time::SystemTime;

use serde::Serialize;
use serde_json::{Value, json};

use super::{EnsemblePanel, Status};
use crate::{audit, check};

#[derive(Serialize)]
struct Document<'a, T> {
    program: &'a str,
    version: &'a str,
    time: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<&'a str>,
    ensembles: Vec<Named<'a, T>>,
}

#[derive(Serialize)]
struct Named<'a, T> {
    name: &'a str,
    #[serde(flatten)]
    fields: T,
}

#[derive(Serialize)]
struct Ensemble<'a> {
    #[serde(flatten)]
    assessment: check::Json<'a>,
    age_seconds: u64,
    #[serde(flatten)]
    audit: audit::Audit,
    /// By the kind of finding.
    findings_since: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    autopilot: Option<Value>,
}

pub(super) fn status(status: &Status) -> serde_json::Result<String> {
    document(status, |panel| ensemble(panel, status.time))
}

pub(super) fn history(status: &Status) -> serde_json::Result<String> {
    document(status, |panel| panel.timeline.history())
}

fn document<'a, T: Serialize>(
    status: &'a Status,
    fields: impl Fn(&'a EnsemblePanel) -> T,
) -> serde_json::Result<String> {
    let document = Document {
        program: status.program,
        version: crate::VERSION,
        time: humantime::format_rfc3339_seconds(status.time).to_string(),
        notice: status.notice.as_deref(),
        ensembles: status.panels.iter().map(|panel| Named { name: &panel.name, fields: fields(panel) }).collect(),
    };
    serde_json::to_string(&document).map(|json| json + "\n")
}

fn ensemble(panel: &EnsemblePanel, now: SystemTime) -> Ensemble<'_> {
    let EnsemblePanel { assessment, age, autopilot, timeline, holder, .. } = panel;
    let kinds = assessment.all_findings().iter().map(|finding| finding.kind.name);
    let autopilot = autopilot.as_ref().map(|autopilot| {
        let mut fields = json!(autopilot);
        fields["holder"] = json!(holder);
        if let Some(wait) = panel.wait() {
            (fields["waiting"]["since"], fields["waiting"]["until"]) = (json!(wait.since), json!(wait.until));
        }
        fields
    });
    Ensemble {
        assessment: (&**assessment).into(),
        age_seconds: age.as_secs(),
        audit: audit::of(assessment, now),
        findings_since: kinds.map(|kind| (kind, json!(timeline.finding_since(kind)))).collect(),
        autopilot,
    }
}
