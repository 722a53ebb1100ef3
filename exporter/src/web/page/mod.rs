//! The status page, as HTML and as JSON. The templates escape every value, so text from servers stays text.

mod autopilot;
mod camps;
mod configs;
mod ensemble;
mod findings;
mod frame;
mod json;
mod members;
mod overview;
mod panel;
mod picture;
mod risks;
mod timeline;
mod words;

use std::time::SystemTime;

pub(super) use frame::{content_security_policy, missing};
pub use panel::{Autopilot, EnsemblePanel, NextStep, Panel, PastStep, Rebuild, Waiting};

/// What one request shows.
pub struct Status {
    program: &'static str,
    /// Worst first.
    panels: Vec<EnsemblePanel>,
    /// The name that was asked for, if any.
    chosen: Option<String>,
    time: SystemTime,
    /// What keeps the program from showing the present.
    notice: Option<String>,
}

impl Status {
    pub fn new(program: &'static str, panels: Vec<Panel>, chosen: Option<String>, time: SystemTime) -> Self {
        Self::of(program, panels.into_iter().map(Into::into).collect(), chosen, time)
    }

    pub fn of(program: &'static str, mut panels: Vec<EnsemblePanel>, chosen: Option<String>, time: SystemTime) -> Self {
        panels.sort_by(|a, b| a.urgency().cmp(&b.urgency()).reverse().then_with(|| a.name.cmp(&b.name)));
        Self { program, panels, chosen, time, notice: None }
    }

    pub(super) fn with_notice(self, notice: Option<String>) -> Self {
        Self { notice, ..self }
    }

    /// One ensemble in full, or an overview of several.
    pub fn html(&self) -> String {
        let (title, content) = match &self.panels[..] {
            [] if self.notice.is_some() => ("Ensembles not known".to_owned(), overview::unknown()),
            [panel] => {
                (format!("{}: {}", words::verdict(panel.health()), panel.name), ensemble::render(panel, self.time))
            }
            panels => (overview::summary(panels), overview::render(panels)),
        };
        frame::render(self, &title, content).into_string()
    }

    pub fn json(&self) -> serde_json::Result<String> {
        json::status(self)
    }

    pub(super) fn history_json(&self) -> serde_json::Result<String> {
        json::history(self)
    }
}
