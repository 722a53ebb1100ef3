//! A timeline as the ledger, a resource's status and a host's file hold it.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::Timeline;
use super::entry::{Entry, make_printable};

const FORMAT: u64 = 1;

/// Far more than `trim` leaves. Putting many more in order would take long.
const MAX_ITEMS: usize = 500;

impl Timeline {
    /// Null is an empty timeline. The error says why it cannot be used, and quotes nothing.
    pub fn decode(stored: &Value) -> Result<Self, String> {
        const DAMAGED: &str = "it is not as we write it";
        match stored["format"].as_u64() {
            _ if stored.is_null() => return Ok(Self::default()),
            Some(FORMAT) => {}
            Some(format) if format > FORMAT => {
                return Err(format!("it has format {format}, and this release reads {FORMAT}; upgrade"));
            }
            _ => return Err(DAMAGED.to_owned()),
        }
        let Self { entries, observed, observing, mut wait, .. } = Self::deserialize(stored).map_err(|_| DAMAGED)?;
        let is_backwards = entries.iter().any(|it| it.end() < it.began) || observed.iter().any(|it| it.1 < it.0);
        if is_backwards || entries.len() + observed.len() > MAX_ITEMS {
            return Err(DAMAGED.to_owned());
        }
        wait.iter_mut().for_each(|wait| make_printable(&mut wait.reason, 64));
        let entries = entries.into_iter().map(Entry::printable).collect();
        let mut timeline = Self { entries, observing, wait, ..Self::default() };
        observed.into_iter().for_each(|span| timeline.add_observed(span));
        timeline.trim();
        Ok(timeline)
    }

    /// What to store in place of `stored`, or `None` if it lacks at most `slack` of observed time and nothing else.
    /// A later format is left alone, and damage is replaced.
    pub fn update_of(&self, stored: &Value, slack: Duration) -> Option<Value> {
        if stored["format"].as_u64() > Some(FORMAT) {
            return None;
        }
        let (stored, mut merged) = (Self::decode(stored).unwrap_or_default(), self.clone());
        merged.merge(stored.clone());
        let mut unchanged = Self { last_probe: merged.last_probe, observer: merged.observer.clone(), ..stored };
        if let Some((theirs, ours)) = unchanged.observed.last_mut().zip(merged.observed_until())
            && ours.since(theirs.1) <= slack
        {
            theirs.1 = ours;
        }
        (merged != unchanged).then(|| merged.encode())
    }

    pub fn encode(&self) -> Value {
        let mut stored = serde_json::json!(self);
        stored["format"] = FORMAT.into();
        stored
    }
}
