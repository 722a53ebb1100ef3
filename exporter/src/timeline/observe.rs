//! Brings a timeline up to what has been seen or done.

use std::time::Duration;

use super::entry::{Entry, Kind};
use super::event::{Event, UNLISTED};
use super::incident::is_graver;
use super::time::Time;
use super::{Timeline, Wait, probed};
use crate::assess::Verdict;

/// A timer is kept by another clock, so its end moves a little at each probe.
const SAME_END: Duration = Duration::from_secs(2);

/// A request that is refused is repeated, as a drain does every five seconds.
const SAME_REFUSAL: Duration = Duration::from_secs(120);

impl Timeline {
    /// Takes in a probe, and gives what is new in it. More than `max_gap` since the last is a gap.
    pub fn observe(&mut self, verdict: &Verdict, now: Time, max_gap: Duration) -> Vec<Event> {
        let was_observing = std::mem::replace(&mut self.observing, !verdict.members.is_empty());
        if !self.observing {
            return Vec::new();
        }
        let last = self.last_probe.replace(now).filter(|last| *last <= now);
        let start = last.filter(|last| was_observing && now.since(*last) <= max_gap);
        self.forget_future(now);
        self.add_observed((start.unwrap_or(now), now));
        let mut events = Vec::from_iter(last.filter(|_| start.is_none()).map(|last| Event::gap(last, now)));

        let is_listed = |entry: &Entry| verdict.members.iter().any(|it| it.address.to_string() == entry.member);
        let absent = self.entries.iter_mut().filter(|entry| entry.kind == Kind::Member && entry.is_open());
        absent.filter(|entry| !is_listed(entry)).for_each(|entry| entry.outcome = UNLISTED.to_owned());
        events.extend(self.follow(Kind::Member, probed::absent_members(verdict, now), now));
        events.extend(self.follow(Kind::Finding, probed::findings(verdict, now), now));
        // A leader and a config last until the next is seen.
        let (leader, config) = (self.open(Kind::Election), self.open(Kind::Config));
        let leader = probed::election(verdict, leader, now).or_else(|| leader.cloned());
        let config = probed::config(verdict, config, now).or_else(|| config.cloned());
        for current in leader.into_iter().chain(config) {
            events.extend(self.follow(current.kind, vec![current], now));
        }
        let incident = probed::incident(verdict, now).map(|it| Entry { by: self.observer.clone(), ..it }.printable());
        incident.iter().for_each(|incident| self.escalate(incident));
        events.extend(self.follow(Kind::Incident, Vec::from_iter(incident), now));
        events
    }

    /// Makes `current` the open entries of their kind, and gives the beginnings and ends that this takes.
    pub fn follow(&mut self, kind: Kind, mut current: Vec<Entry>, now: Time) -> Vec<Event> {
        let mut changed = Vec::new();
        for entry in self.entries.iter_mut().filter(|entry| entry.kind == kind && entry.is_open()) {
            if current.extract_if(.., |it| it.is_about_the_same(entry)).count() == 0 {
                entry.close(now);
                changed.push(entry.clone());
            }
        }
        let mut events: Vec<_> = changed.iter().filter_map(|entry| self.end_of(entry)).collect();
        events.extend(current.iter().map(Event::beginning));
        if !current.is_empty() || !changed.is_empty() {
            self.entries.append(&mut current);
            self.trim();
        }
        events
    }

    /// Takes in things that were done. It is harmless to give one again, and a later outcome replaces the earlier.
    pub fn record(&mut self, done: impl IntoIterator<Item = Entry>) {
        let count = self.entries.len();
        for entry in done {
            match self.entries.iter_mut().find(|it| it.began == entry.began && it.is_about_the_same(&entry)) {
                Some(known) => *known = Entry { repeat: known.repeat, ..entry },
                None => self.entries.push(entry),
            }
        }
        if self.entries.len() > count {
            self.trim();
        }
    }

    /// A refusal that is repeated is one entry, which ends with the last.
    pub fn record_refusal(&mut self, refusal: Entry) {
        let is_repeated =
            |it: &&mut Entry| it.is_about_the_same(&refusal) && refusal.began.since(it.end()) < SAME_REFUSAL;
        match self.entries.iter_mut().rfind(is_repeated) {
            Some(earlier) => earlier.ended = earlier.ended.max(refusal.ended),
            None => self.record([refusal]),
        }
    }

    /// The reason for which the autopilot waits, and when a timer ends that.
    pub fn set_wait(&mut self, wait: Option<(&str, Option<Time>)>, now: Time) {
        let earlier = self.wait.take();
        self.wait = wait.map(|(reason, until)| {
            let Some(earlier) = earlier.filter(|earlier| earlier.reason == reason) else {
                return Wait { reason: reason.to_owned(), since: now, until };
            };
            let is_same = earlier.until.zip(until).is_some_and(|(a, b)| a.max(b).since(a.min(b)) <= SAME_END);
            Wait { until: if is_same { earlier.until } else { until }, ..earlier }
        });
    }

    pub fn replace_wait(&mut self, wait: Option<Wait>) {
        self.wait = wait;
    }

    fn open(&self, kind: Kind) -> Option<&Entry> {
        self.entries(kind).rfind(|entry| entry.is_open())
    }

    /// An incident that has got worse tells what it began with, and what followed.
    fn escalate(&mut self, present: &Entry) {
        let open = self.entries.iter_mut().find(|entry| entry.kind == Kind::Incident && entry.is_open());
        if let Some(open) = open.filter(|open| is_graver(present, open)) {
            let message = format!("{} Then: {}", open.message, present.message);
            *open = Entry { began: open.began, message, ..present.clone() }.printable();
        }
    }
}
