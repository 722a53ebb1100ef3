//! One thing that was so for a time, or that happened at one.

use serde::{Deserialize, Serialize};

use super::time::Time;

const MAX_NAME_BYTES: usize = 300;
const MAX_MESSAGE_BYTES: usize = 700;
const MAX_LINES: usize = 16;

/// Entries that begin at one time are in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// Only an event: it follows from when the ensemble was observed.
    Gap,
    /// Named after its gravest cause.
    Incident,
    /// A member does not serve the ensemble.
    Member,
    Finding,
    /// A member leads. The name is its epoch, where that is known.
    Election,
    /// The name is the version, and a hash of the server lines.
    Config,
    Mode,
    Pause,
    Approval,
    /// A roll, a lock or an eviction has put the stop of a member on record.
    Stop,
    /// The disruption guard has refused a request, or warned of it.
    Refusal,
    Step,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    pub kind: Kind,
    pub began: Time,
    /// Absent while it lasts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<Time>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub member: String,
    pub message: String,
    /// Of a step, how it ended. Of an incident, the worst health.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub outcome: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub by: String,
    /// How many like it came before, whether or not they are still kept.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(super) repeat: u32,
    /// The server lines of the config in force, which the next is compared with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) lines: Vec<String>,
}

pub(super) fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Entry {
    /// One that lasts.
    pub fn new(kind: Kind, began: Time, name: &str, member: &str, message: &str) -> Self {
        let (name, member, message) = (name.to_owned(), member.to_owned(), message.to_owned());
        let (ended, outcome, by, repeat, lines) = Default::default();
        Self { kind, began, ended, name, member, message, outcome, by, repeat, lines }.printable()
    }

    /// The same, as something that `by` has done at one time.
    pub fn done(self, by: &str, outcome: &str) -> Self {
        Self { ended: Some(self.began), by: by.to_owned(), outcome: outcome.to_owned(), ..self }.printable()
    }

    pub(super) fn is_open(&self) -> bool {
        self.ended.is_none()
    }

    pub(super) fn end(&self) -> Time {
        self.ended.unwrap_or(Time::NEVER)
    }

    pub(super) fn covers(&self, time: Time) -> bool {
        (self.began..=self.end()).contains(&time)
    }

    /// A clock may have been set back.
    pub(super) fn close(&mut self, time: Time) {
        (self.ended, self.lines) = (Some(time.max(self.began)), Vec::new());
    }

    /// Whether both tell of the same thing, if their times overlap. An ensemble has one incident at a time.
    pub(super) fn is_about_the_same(&self, other: &Self) -> bool {
        self.kind == other.kind
            && (self.kind == Kind::Incident || (&self.name, &self.member) == (&other.name, &other.member))
    }

    /// Whether one repeats the other. A flapping member causes incidents under several names, and new epochs.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.kind, &self.member) == (other.kind, &other.member)
            && match self.kind {
                Kind::Incident => self.outcome == other.outcome && (!self.member.is_empty() || self.name == other.name),
                Kind::Finding | Kind::Approval => self.name == other.name,
                // The name ends with a hash of the server lines, which recurs under a new version.
                Kind::Config => self.name.rsplit('-').next() == other.name.rsplit('-').next(),
                Kind::Step => (&self.name, &self.outcome) == (&other.name, &other.outcome),
                _ => true,
            }
    }

    /// About what it takes as JSON.
    pub(super) fn bytes(&self) -> usize {
        let texts = [&self.name, &self.member, &self.message, &self.outcome, &self.by].into_iter().chain(&self.lines);
        150 + texts.map(|text| text.len() + text.matches(['"', '\\']).count()).sum::<usize>()
    }

    /// Its text comes from servers, and from a znode that any client may be able to write. It goes to logs and terminals.
    pub(super) fn printable(mut self) -> Self {
        if self.lines.len() > MAX_LINES {
            self.lines.clear();
        }
        let names = [&mut self.name, &mut self.member, &mut self.outcome, &mut self.by];
        names.into_iter().chain(&mut self.lines).for_each(|text| make_printable(text, MAX_NAME_BYTES));
        make_printable(&mut self.message, MAX_MESSAGE_BYTES);
        self
    }
}

pub(super) fn make_printable(text: &mut String, limit: usize) {
    if text.len() > limit {
        text.truncate(text.floor_char_boundary(limit - '…'.len_utf8()));
        text.push('…');
    }
    if text.contains(char::is_control) {
        *text = text.replace(char::is_control, " ");
    }
}
