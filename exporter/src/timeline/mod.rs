//! What has happened to an ensemble, and since when. Nothing here reads a clock or a socket.
//!
//! A [`Timeline`] is a list of [`Entry`]s, each with a beginning and an end. Its open entries are the ensemble as last
//! seen, so a stored timeline is all that a successor needs to go on, and those of several observers can be merged.

mod entry;
mod event;
mod incident;
mod merge;
mod observe;
mod probed;
mod stored;
mod time;
mod trim;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use entry::{Entry, Kind};
pub use event::{Event, outcome_in_words};
pub use incident::Incident;
pub use time::Time;
pub(crate) use time::{seconds, seconds_in_words};

/// It has the same size however long it runs: see `trim`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Timeline {
    /// In the order of their beginnings.
    entries: Vec<Entry>,
    /// From when to when the ensemble was probed, in order. Between two of these is a gap.
    observed: Vec<(Time, Time)>,
    /// Whether the last attempt to probe had a result.
    observing: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    wait: Option<Wait>,
    /// By this process.
    #[serde(skip)]
    last_probe: Option<Time>,
    /// The name of this process, where there can be several.
    #[serde(skip)]
    observer: String,
}

/// Why the autopilot takes no step at present.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wait {
    pub reason: String,
    pub since: Time,
    /// Absent unless a timer ends it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

/// What `/history.json` and `zk-autopilot history --json` have for one ensemble. Both lists are oldest first.
#[derive(Serialize)]
#[non_exhaustive]
pub struct History {
    pub observed_since: Option<Time>,
    pub observed_until: Option<Time>,
    pub incidents: Vec<Incident>,
    pub events: Vec<Event>,
}

impl History {
    /// The events in runs, each with the incident that it is part of, if any. Oldest first.
    pub fn by_incident(&self) -> Vec<(Option<&Incident>, Vec<&Event>)> {
        let incident_at = |event: &&Event| self.incidents.iter().rposition(|incident| incident.covers(event.time));
        let runs = self.events.iter().chunk_by(incident_at);
        let runs = runs.into_iter().map(|(at, events)| {
            (at.and_then(|at| self.incidents.get(at)), events.filter(|event| event.kind != Kind::Incident).collect())
        });
        runs.collect()
    }
}

impl Timeline {
    /// An empty one, whose incidents will say that this process saw them.
    pub fn of_observer(name: &str) -> Self {
        Self { observer: name.to_owned(), ..Self::default() }
    }

    pub fn history(&self) -> History {
        let (observed_since, observed_until) = (self.observed.first().map(|span| span.0), self.observed_until());
        History { observed_since, observed_until, incidents: self.incidents(), events: self.events() }
    }

    /// Oldest first.
    pub fn entries(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.kind == kind)
    }

    /// When the finding of this kind began, if the ensemble has it.
    pub fn finding_since(&self, kind: &str) -> Option<Time> {
        self.entries(Kind::Finding).find(|entry| entry.is_open() && entry.name == kind).map(|entry| entry.began)
    }

    pub fn wait(&self) -> Option<&Wait> {
        self.wait.as_ref()
    }

    pub fn observed_until(&self) -> Option<Time> {
        self.observed.last().map(|span| span.1)
    }

    /// Says when something began, as precisely as that is known.
    pub fn since_in_words(&self, time: Time) -> String {
        let follows_gap = self.observed.iter().any(|span| span.0 == time);
        format!("{}{}", time.in_words(), if follows_gap { " or earlier" } else { "" })
    }

    fn gaps(&self) -> impl Iterator<Item = (Time, Time)> {
        self.observed.windows(2).map(|pair| (pair[0].1, pair[1].0))
    }
}

impl Wait {
    /// An autopilot that `is_idle` awaits nothing, so the lack of an end is no news.
    pub fn in_words(&self, is_idle: bool) -> String {
        match self.until {
            Some(until) => format!("Since {}, until {}.", self.since.in_words(), until.in_words()),
            None if is_idle => format!("Since {}.", self.since.in_words()),
            None => format!("Since {}. No timer ends it.", self.since.in_words()),
        }
    }
}
