//! Keeps a timeline small. Repeats give way first, so a flapping member cannot push anything else out.

use super::Timeline;
use super::entry::{Entry, Kind};

/// The ledger and the resource each hold a whole timeline, and are written whole.
const MAX_BYTES: usize = 32 << 10;

/// Of incidents with one cause; and of entries that are alike, within one incident or outside all of them.
const MAX_REPEATS: usize = 5;

impl Timeline {
    /// Also puts the entries in order, and counts the repeats.
    pub(super) fn trim(&mut self) {
        self.entries.sort_by(|a, b| (a.began, a.kind, &a.name, &a.member).cmp(&(b.began, b.kind, &b.name, &b.member)));
        for at in 0..self.entries.len() {
            let least = self.previous_like(at).map_or(0, |previous| previous.repeat.saturating_add(1));
            self.entries[at].repeat = self.entries[at].repeat.max(least);
        }
        while let Some(at) = self.repeated().or_else(|| self.excess()) {
            let dropped = self.entries.remove(at);
            if dropped.kind == Kind::Incident {
                self.entries.retain(|entry| !is_part_of(entry, &dropped));
            }
        }
    }

    /// How many like this entry came just before it, and are no longer kept.
    pub(super) fn omitted_before(&self, at: usize) -> u32 {
        let kept = self.previous_like(at).map_or(0, |previous| previous.repeat.saturating_add(1));
        self.entries[at].repeat.saturating_sub(kept)
    }

    pub(super) fn previous_like(&self, at: usize) -> Option<&Entry> {
        self.entries[..at].iter().rfind(|earlier| earlier.is_like(&self.entries[at]))
    }

    /// The first of a series tells how it began, and the last how it stands. Of the others the shortest goes, so that a
    /// member's blips do not cost the record of its long outage.
    fn repeated(&self) -> Option<usize> {
        let incidents: Vec<_> = self.entries(Kind::Incident).collect();
        let incident_of = |entry: &Entry| match entry.kind {
            Kind::Incident => None,
            _ => incidents.iter().position(|incident| incident.covers(entry.began)),
        };
        let places: Vec<_> = self.entries.iter().map(incident_of).collect();
        self.entries.iter().enumerate().find_map(|(first, entry)| {
            let is_repeat = |&at: &usize| places[at] == places[first] && self.entries[at].is_like(entry);
            let repeats: Vec<_> = (first + 1..self.entries.len()).filter(is_repeat).collect();
            let (_, middle) = repeats.split_last().filter(|_| repeats.len() >= MAX_REPEATS)?;
            middle.iter().copied().min_by_key(|&at| self.entries[at].end().since(self.entries[at].began))
        })
    }

    /// The oldest that has ended. An open incident keeps its first entries, and what is open goes last.
    fn excess(&self) -> Option<usize> {
        let is_over = self.entries.iter().map(Entry::bytes).sum::<usize>() > MAX_BYTES;
        let ends = self.entries.iter().enumerate().rev().filter(|_| is_over);
        let opened = self.entries(Kind::Incident).find(|incident| incident.is_open()).map(|incident| incident.began);
        let is_kept_longer = |entry: &Entry| entry.is_open() || Some(entry.began) == opened;
        ends.min_by_key(|(at, entry)| if is_kept_longer(entry) { usize::MAX } else { *at }).map(|(at, _)| at)
    }
}

/// What people have done is kept apart from the incident during which they did it.
fn is_part_of(entry: &Entry, incident: &Entry) -> bool {
    let is_by_people = matches!(entry.kind, Kind::Config | Kind::Mode | Kind::Pause | Kind::Approval);
    incident.covers(entry.began) && !entry.is_open() && !is_by_people
}
