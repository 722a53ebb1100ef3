//! What the autopilot adds to an ensemble's timeline: the mode, pauses, approvals, stops, steps and waits.

use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use zk_exporter::assess::Verdict;
use zk_exporter::timeline::{self, Kind, Time, Timeline};

use crate::layers::journal::{Entry, Ledger, StepOutcome};
use crate::layers::model::{DesiredState, PAUSED, SpecSnapshot, StopRecord, Wait, WaitKind};
use crate::layers::safety::FLAPPING;
use crate::layers::track::Tracker;

pub fn time_of(timestamp: Timestamp) -> Time {
    SystemTime::from(timestamp).into()
}

/// Takes in a probe and what people have asked for, and logs what is new. Returns whether anything is.
pub fn record_probe(
    timeline: &mut Timeline,
    spec: &SpecSnapshot,
    assessment: &Verdict,
    now: Timestamp,
    max_gap: Duration,
) -> bool {
    let now = time_of(now);
    let mut events = timeline.observe(assessment, now, max_gap);
    for (kind, entry) in spec.desired.iter().flat_map(|desired| asked_for(desired, now)) {
        events.extend(timeline.follow(kind, Vec::from_iter(entry), now));
    }
    events.iter().for_each(timeline::Event::log);
    !events.is_empty()
}

/// When a timer ends `wait`, if one does. Of a retry, or a wait for a person, `due` says only when to look again.
pub fn end_of_wait(
    wait: &Wait,
    spec: &SpecSnapshot,
    tracker: &Tracker,
    (now, instant): (Timestamp, Instant),
) -> Option<Time> {
    if wait.reason == PAUSED {
        return spec.desired.as_ref().ok()?.paused_until.map(time_of);
    }
    let has_timer =
        (wait.reason.kind == WaitKind::Pending || wait.reason == FLAPPING) && !tracker.is_retrying(wait.reason);
    wait.due.filter(|_| has_timer).map(|due| time_of(now).plus(due.saturating_duration_since(instant)))
}

/// What people have asked for. An approval that is left lying about approves nothing, and is no event.
fn asked_for(desired: &DesiredState, now: Time) -> [(Kind, Option<timeline::Entry>); 3] {
    let DesiredState { mode, hold, consents, .. } = desired;
    let pause = hold.as_ref().filter(|_| desired.is_paused() || desired.is_recovering());
    let approved = consents.approved.as_ref().filter(|_| consents.approved == consents.proposed);
    [
        (Kind::Mode, Some((format!("{mode:?}"), format!("The autopilot's mode is {mode:?}.")))),
        (Kind::Pause, pause.map(|hold| (hold.reason.name.to_owned(), hold.message.clone()))),
        (Kind::Approval, approved.map(|id| (id.clone(), format!("A person has approved the proposal {id}.")))),
    ]
    .map(|(kind, entry)| (kind, entry.map(|(name, message)| timeline::Entry::new(kind, now, &name, "", &message))))
}

/// `None` until it has an outcome.
pub fn step_entry(Entry { time, step, member, message, by, outcome, .. }: &Entry) -> Option<timeline::Entry> {
    let entry = timeline::Entry::new(Kind::Step, time_of(*time), step, member, message);
    (*outcome != StepOutcome::Pending).then(|| entry.done(by, outcome.into()))
}

pub fn stop_entry(StopRecord { member, by, time, .. }: &StopRecord) -> timeline::Entry {
    let message = format!("{member} is about to be stopped, by {by}.");
    timeline::Entry::new(Kind::Stop, time_of(*time), "", member, &message).done(by, "")
}

/// The ledger's steps and stops, some of which others have written.
pub fn record_ledger(timeline: &mut Timeline, ledger: &Ledger) {
    let stops = ledger.stops.iter().map(|stop| stop_entry(&stop.record));
    timeline.record(ledger.steps.iter().filter_map(step_entry).chain(stops));
}
