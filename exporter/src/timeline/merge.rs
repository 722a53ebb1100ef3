//! Joins the timelines of two observers: replicas, copies of `run`, or a process and its predecessor.

use std::time::Duration;

use super::Timeline;
use super::entry::{Entry, Kind};
use super::incident::{is_blind, is_graver};
use super::time::Time;

/// Beyond these, the shortest gap is forgotten.
const MAX_GAPS: usize = 20;

/// How far another observer may seem to be ahead of our last probe.
const MAX_SKEW: Duration = Duration::from_secs(60);

impl Timeline {
    /// Takes in what another observer has recorded. What is open is for this one to say, once it has probed since.
    /// Merging the same again changes nothing.
    pub fn merge(&mut self, mut other: Self) {
        self.last_probe.into_iter().for_each(|now| other.forget_future(now));
        let their_end = other.observed_until();
        if let Some(takeover) = self.first_probe_from(their_end) {
            other.entries.iter_mut().filter(|entry| entry.is_open()).for_each(|entry| entry.close(takeover));
        }
        other.observed.into_iter().for_each(|span| self.add_observed(span));
        other.entries.into_iter().for_each(|entry| self.absorb(entry));
        match (&mut self.wait, other.wait) {
            (Some(own), Some(other)) if own.reason == other.reason && their_end >= Some(own.since) => {
                own.since = own.since.min(other.since);
            }
            (own @ None, other) if self.last_probe.is_none() => *own = other,
            _ => {}
        }
        self.trim();
    }

    /// Says that its observer went on until `time`, and would have stored any change.
    pub fn unchanged_until(&mut self, time: Time) {
        if let Some(last) = self.observed.last_mut().filter(|_| self.observing) {
            last.1 = last.1.max(time);
        }
    }

    pub(super) fn add_observed(&mut self, span: (Time, Time)) {
        let spans = &mut self.observed;
        spans.insert(spans.partition_point(|earlier| *earlier < span), span);
        spans.dedup_by(|later, earlier| {
            let overlaps = later.0 <= earlier.1;
            if overlaps {
                earlier.1 = earlier.1.max(later.1);
            }
            overlaps
        });
        if spans.len() > MAX_GAPS + 1
            && let Some(shortest) = (1..spans.len()).min_by_key(|&at| spans[at].0.since(spans[at - 1].1))
        {
            spans[shortest - 1].1 = spans.remove(shortest).1;
        }
    }

    /// A clock that was far ahead would otherwise have the last word on what is open, until ours had caught up.
    pub(super) fn forget_future(&mut self, now: Time) {
        if self.observed_until().is_some_and(|end| end.since(now) > MAX_SKEW) {
            self.observed.retain(|span| span.0 <= now);
            match self.observed.last_mut() {
                Some(last) => last.1 = last.1.min(now),
                None => self.observed.push((now, now)),
            }
        }
    }

    /// The first moment from `time` on at which the ensemble was observed, if this process has probed by then.
    fn first_probe_from(&self, time: Option<Time>) -> Option<Time> {
        let (last_probe, time) = self.last_probe.zip(time)?;
        let first = self.observed.iter().find(|span| span.1 >= time)?.0.max(time);
        (first <= last_probe).then_some(first)
    }

    /// One entry of theirs can overlap several of ours.
    fn absorb(&mut self, theirs: Entry) {
        let overlaps = |ours: &mut Entry| {
            ours.is_about_the_same(&theirs) && ours.began <= theirs.end() && theirs.began <= ours.end()
        };
        let overlapping: Vec<_> = self.entries.extract_if(.., overlaps).collect();
        self.entries.push(overlapping.into_iter().rev().fold(theirs, |theirs, ours| join(ours, theirs)));
    }
}

/// Whoever saw it begin knows best what it was, unless the other has learnt more since.
fn join(ours: Entry, theirs: Entry) -> Entry {
    let (began, repeat) = (ours.began.min(theirs.began), ours.repeat.max(theirs.repeat));
    let last = if theirs.end() > ours.end() { &theirs } else { &ours };
    let (ended, lines) = (last.ended, last.lines.clone());
    let knows_more = |one: &Entry, other: &Entry| match one.kind {
        // That one observer reached no member says less than what another saw.
        Kind::Incident if one.by != other.by && (is_blind(one) || is_blind(other)) => !is_blind(one),
        Kind::Incident => is_graver(one, other),
        Kind::Step => other.outcome == "unknown" && one.outcome != other.outcome,
        _ => other.outcome.is_empty() && !one.outcome.is_empty(),
    };
    let takes_theirs = knows_more(&theirs, &ours) || (!knows_more(&ours, &theirs) && theirs.began < ours.began);
    Entry { began, ended, repeat, lines, ..if takes_theirs { theirs } else { ours } }
}
