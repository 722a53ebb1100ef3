//! An incident in brief: when it began, its cause, what was done, and how long it took.

use serde::Serialize;

use super::Timeline;
use super::entry::{Entry, Kind};
use super::event::Event;
use super::time::{Time, seconds, seconds_in_words};
use crate::assess::{AnyKind, FindingKind, Health};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Incident {
    pub began: Time,
    /// Null in JSON while it lasts.
    pub ended: Option<Time>,
    /// Up to the last probe, while it lasts.
    pub seconds: u64,
    pub seconds_without_quorum: u64,
    /// As when no member answers.
    pub seconds_quorum_unknown: u64,
    /// Whether observation began or resumed during it. Its times are then those of the nearest probes.
    pub has_gaps: bool,
    /// Whether some findings or steps that repeated within it are no longer kept, and so are not counted.
    pub is_abridged: bool,
    /// The worst.
    pub health: Health,
    /// The kind of the gravest finding that followed from no other.
    pub cause: String,
    pub title: String,
    pub message: String,
    /// The replica or the copy of `run` whose probes these are. Empty for the exporter.
    pub seen_by: String,
    pub steps: Vec<Event>,
    /// How many incidents like it came just before it, and are no longer kept.
    pub omitted: u32,
}

impl Timeline {
    /// Oldest first.
    pub fn incidents(&self) -> Vec<Incident> {
        let incidents = self.entries.iter().enumerate().filter(|(_, entry)| entry.kind == Kind::Incident);
        incidents.map(|(at, entry)| Incident { omitted: self.omitted_before(at), ..self.summarise(entry) }).collect()
    }

    pub(super) fn summarise(&self, incident: &Entry) -> Incident {
        let within = |kind| self.entries(kind).filter(|entry| incident.covers(entry.began));
        let length = |entry: &Entry| entry.ended.or(self.observed_until()).unwrap_or(entry.began).since(entry.began);
        let seconds_with = |finding: FindingKind| {
            seconds(within(Kind::Finding).filter(|entry| entry.name == <&str>::from(finding)).map(length).sum())
        };
        let is_after_omission = |at: usize| {
            let is_counted =
                |entry: &Entry| matches!(entry.kind, Kind::Finding | Kind::Step) && incident.covers(entry.began);
            is_counted(&self.entries[at])
                && self.previous_like(at).is_some_and(is_counted)
                && self.omitted_before(at) > 0
        };
        let title = AnyKind::all().find(|kind| kind.name == incident.name).map_or(&*incident.name, |kind| kind.title);
        Incident {
            began: incident.began,
            ended: incident.ended,
            seconds: seconds(length(incident)),
            seconds_without_quorum: seconds_with(FindingKind::QuorumLost),
            seconds_quorum_unknown: seconds_with(FindingKind::QuorumUnknown),
            has_gaps: self.observed.iter().any(|span| incident.covers(span.0)),
            is_abridged: (0..self.entries.len()).any(is_after_omission),
            seen_by: incident.by.clone(),
            health: health(incident),
            cause: incident.name.clone(),
            title: title.to_owned(),
            message: incident.message.clone(),
            steps: within(Kind::Step).map(Event::beginning).collect(),
            omitted: 0,
        }
    }
}

impl Incident {
    pub(super) fn covers(&self, time: Time) -> bool {
        self.began <= time && self.ended.is_none_or(|ended| time <= ended)
    }

    /// How long it took.
    pub fn length_in_words(&self) -> String {
        let verb = if self.ended.is_some() { "lasted" } else { "is not over, and has lasted" };
        let parts = [
            (self.seconds_without_quorum, "without a quorum"),
            (self.seconds_quorum_unknown, "with the quorum unknown"),
        ];
        let least = if self.is_abridged { "at least " } else { "" };
        let parts = parts.into_iter().filter(|(seconds, _)| *seconds > 0);
        let outage: String =
            parts.map(|(seconds, how)| format!(", {least}{} of that {how}", seconds_in_words(seconds))).collect();
        let doubt = if self.has_gaps { " It was not observed throughout, so the true times may differ." } else { "" };
        format!("It {verb} {}{outage}.{doubt}", seconds_in_words(self.seconds))
    }

    /// One observer that is cut off sees an outage where there is none, so this says whose view it is.
    pub fn cause_in_words(&self) -> String {
        let seen = if self.seen_by.is_empty() { String::new() } else { format!(" Seen by {}.", self.seen_by) };
        let doubt =
            if self.health == Health::Unknown { " A fault in the observer's own network looks the same." } else { "" };
        format!("{}{seen}{doubt}", self.message)
    }

    pub fn repeats_in_words(&self) -> Option<String> {
        (self.omitted > 0)
            .then(|| format!("{} more incidents like this came before it, and are not kept.", self.omitted))
    }

    /// What the autopilot did.
    pub fn steps_in_words(&self) -> String {
        let applied = self.steps.iter().filter(|step| step.outcome == "applied");
        match applied.map(|step| format!("{} {}", step.name, step.member)).collect::<Vec<_>>().join(", ") {
            steps if steps.is_empty() => "No step is on record as applied.".to_owned(),
            steps if self.is_abridged => format!("Steps applied, less repeats that are not kept: {steps}."),
            steps => format!("Steps applied: {steps}."),
        }
    }
}

fn health(incident: &Entry) -> Health {
    let mut graver = [Health::Critical, Health::Unknown].into_iter();
    graver.find(|health| health.to_string() == incident.outcome).unwrap_or(Health::Degraded)
}

pub(super) fn is_graver(one: &Entry, other: &Entry) -> bool {
    health(one) > health(other)
}

pub(super) fn is_blind(incident: &Entry) -> bool {
    health(incident) == Health::Unknown
}
