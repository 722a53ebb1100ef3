//! The status as JSON. An ensemble has the fields of `check --json`, and a few more.

use std::time::SystemTime;

use serde::Serialize;

use super::{Autopilot, EnsemblePanel, Status};
use crate::assess::{Health, Verdict};
use crate::audit::{self, Audit};

#[derive(Serialize)]
struct Document<'a> {
    program: &'a str,
    version: &'a str,
    time: String,
    ensembles: Vec<Ensemble<'a>>,
}

#[derive(Serialize)]
struct Ensemble<'a> {
    name: &'a str,
    health: Health,
    age_seconds: u64,
    #[serde(flatten)]
    assessment: &'a Verdict,
    #[serde(flatten)]
    audit: Audit,
    #[serde(skip_serializing_if = "Option::is_none")]
    autopilot: Option<&'a Autopilot>,
}

pub(super) fn render(status: &Status) -> serde_json::Result<String> {
    let document = Document {
        program: status.program,
        version: crate::VERSION,
        time: humantime::format_rfc3339_seconds(status.time).to_string(),
        ensembles: status.panels.iter().map(|panel| ensemble(panel, status.time)).collect(),
    };
    serde_json::to_string(&document).map(|json| json + "\n")
}

fn ensemble(panel: &EnsemblePanel, now: SystemTime) -> Ensemble<'_> {
    let EnsemblePanel { name, assessment, age, autopilot } = panel;
    Ensemble {
        name,
        health: panel.health(),
        age_seconds: age.as_secs(),
        assessment,
        audit: audit::of(assessment, now),
        autopilot: autopilot.as_ref(),
    }
}
