//! The timeline that a status holds.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zk_exporter::timeline::{Entry, Kind, Timeline};

use super::status::{EnsembleStatus, StepRecord};
use crate::layers::report::{stop_entry, time_of};

/// Kept as text, since a controller holds thousands and a tree of JSON takes several times the memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub struct StoredTimeline(Option<Box<str>>);

impl StoredTimeline {
    pub fn is_absent(&self) -> bool {
        self.0.is_none()
    }

    pub fn json(&self) -> Value {
        self.0.as_ref().and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

impl From<Value> for StoredTimeline {
    fn from(json: Value) -> Self {
        Self((!json.is_null()).then(|| json.to_string().as_str().into()))
    }
}

impl From<StoredTimeline> for Value {
    fn from(stored: StoredTimeline) -> Self {
        stored.json()
    }
}

impl EnsembleStatus {
    /// With the steps and the stops, which are all that release 0.1 or the guard may have written. A quiet ensemble
    /// causes no writes, so the Lease's last renewal tells for how long its holder went on observing.
    pub fn read_timeline(&self, renewed: Option<Timestamp>) -> Result<Timeline, String> {
        let mut timeline = Timeline::decode(&self.timeline.json())?;
        renewed.into_iter().for_each(|renewed| timeline.unchanged_until(time_of(renewed)));
        let steps = self.recent_steps.iter().filter(|step| step.outcome != "pending").filter_map(StepRecord::entry);
        timeline.record(steps.chain(self.stops.iter().map(stop_entry)));
        Ok(timeline)
    }
}

impl StepRecord {
    pub fn entry(&self) -> Option<Entry> {
        let Self { time, step, member, outcome, message, by } = self;
        Some(Entry::new(Kind::Step, time_of(time.parse().ok()?), step, member, message).done(by, outcome))
    }
}
