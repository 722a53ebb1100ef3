//! A timeline as people read it: each beginning and each end, in order.

use serde::Serialize;

use super::Timeline;
use super::entry::{Entry, Kind, is_zero};
use super::time::{Time, seconds, seconds_in_words};

/// The outcome of an absence that ended because the member is not probed any more.
pub(super) const UNLISTED: &str = "unlisted";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Event {
    pub time: Time,
    pub kind: Kind,
    /// Whether it tells of an end.
    pub end: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub member: String,
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub outcome: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub by: String,
    /// How many like it came just before it, and are no longer kept.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: u32,
}

impl Timeline {
    /// Oldest first. Of those at one time, the ends come first, but for that of an incident.
    pub fn events(&self) -> Vec<Event> {
        let beginning = |(at, entry)| Event { omitted: self.omitted_before(at), ..Event::beginning(entry) };
        let mut events: Vec<_> = self.gaps().map(|(from, to)| Event::gap(from, to)).collect();
        events.extend(self.entries.iter().enumerate().map(beginning));
        events.extend(self.entries.iter().filter_map(|entry| self.end_of(entry)));
        let place = |it: &Event| (it.kind != Kind::Gap, it.end && it.kind == Kind::Incident, !it.end);
        events.sort_by_key(|event| (event.time, place(event)));
        events
    }

    /// `None` where the end is no news: the next entry tells of it, or it is the beginning too.
    pub(super) fn end_of(&self, entry: &Entry) -> Option<Event> {
        let (time, Entry { name, member, .. }) = (entry.ended?, entry);
        let length = seconds_in_words(seconds(time.since(entry.began)));
        let message = match entry.kind {
            Kind::Incident => format!("The incident is over. {}", self.summarise(entry).length_in_words()),
            Kind::Member if entry.outcome == UNLISTED => format!("{member} is no longer a member."),
            Kind::Member => format!("{member} is back, after {length}."),
            Kind::Finding => format!("The finding {name} has ended, after {length}."),
            Kind::Pause => format!("The pause has ended, after {length}."),
            Kind::Refusal if time > entry.began => format!("The last such request for {member} came {length} later."),
            _ => return None,
        };
        Some(Event { time, end: true, message, ..Event::beginning(entry) })
    }
}

impl Event {
    pub(super) fn beginning(entry: &Entry) -> Self {
        let Entry { kind, began, name, member, message, outcome, by, .. } = entry.clone();
        Self { time: began, kind, end: false, name, member, message, outcome, by, omitted: 0 }
    }

    /// It is dated by its end, so that it stands just before what was seen then.
    pub(super) fn gap(from: Time, to: Time) -> Self {
        let (length, since) = (seconds_in_words(seconds(to.since(from))), from.in_words());
        let message = format!("No probe is on record for {length}, from {since}. What follows may have happened then.");
        Self::beginning(&Entry::new(Kind::Gap, to, "", "", &message))
    }

    /// A word or two to put before the message.
    pub fn label(&self) -> &str {
        match self.kind {
            Kind::Finding => &self.name,
            kind => kind.into(),
        }
    }

    /// The message, with all else that a reader needs.
    pub fn in_words(&self) -> String {
        let mut text = match self.kind {
            Kind::Step => format!("{}: {} By {}.", outcome_in_words(&self.outcome), self.message, self.by),
            _ => self.message.clone(),
        };
        if self.omitted > 0 {
            text += &format!(" {} more like it came before, and are not kept.", self.omitted);
        }
        text
    }

    pub fn log(&self) {
        let (event, Self { name, member, message, .. }) = (<&str>::from(self.kind), self);
        let [name, member] = [name, member].map(|text| Some(text.as_str()).filter(|text| !text.is_empty()));
        match self.kind {
            Kind::Incident | Kind::Member | Kind::Gap if !self.end => tracing::warn!(event, name, member, "{message}"),
            _ => tracing::info!(event, name, member, "{message}"),
        }
    }
}

/// How a step ended, for someone who does not know the `outcome` label.
pub fn outcome_in_words(outcome: &str) -> &str {
    match outcome {
        "applied" => "Applied",
        "pending" => "Under way",
        "stale" => "Not applied, since something changed first",
        "failed" => "Failed",
        "unknown" => "Sent, and the result is not known",
        "would" => "Not applied, since the mode is Observe",
        later => later,
    }
}
