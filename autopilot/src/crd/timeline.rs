//! The timeline that a status holds.

use jiff::Timestamp;
use zk_exporter::timeline::{Entry, Kind, Timeline};

use super::status::{EnsembleStatus, StepRecord};
use crate::layers::report::{stop_entry, time_of};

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
