//! The timeline of sketched ensembles.

mod bounds;
mod events;
mod merging;
mod stored;

use std::time::{Duration, SystemTime};

use zk_exporter::assess::Recollection;
use zk_exporter::timeline::{Entry, Event, Kind, Time, Timeline};

use crate::sketch::{Sketch, State, look};

const MAX_GAP: Duration = Duration::from_secs(20);

fn at(second: u64) -> Time {
    (SystemTime::UNIX_EPOCH + Duration::from_secs(second)).into()
}

fn three() -> Sketch {
    Sketch::new(&[1, 2, 3], &[])
}

fn down(ids: &[i64]) -> Sketch {
    three().with(State::Down, ids)
}

fn step(second: u64, name: &str, member: &str, outcome: &str) -> Entry {
    Entry::new(Kind::Step, at(second), name, member, "Do it.").done("a", outcome)
}

/// A process that probes.
#[derive(Default)]
struct Observer {
    timeline: Timeline,
    recollection: Recollection,
}

impl Observer {
    fn probe(&mut self, second: u64, sketch: &Sketch) -> Vec<Event> {
        let verdict = look(sketch.probes(&Vec::from_iter(sketch.states.keys().copied())), &self.recollection);
        self.recollection.keep(&verdict);
        self.timeline.observe(&verdict, at(second), MAX_GAP)
    }

    /// Probes every ten seconds, the last time at `until`.
    fn watch(&mut self, from: u64, until: u64, sketch: &Sketch) {
        (from..=until).step_by(10).for_each(|second| drop(self.probe(second, sketch)));
    }

    /// Each as `began-ended cause`.
    fn incidents(&self) -> Vec<String> {
        let second = |time: Time| time.since(at(0)).as_secs().to_string();
        let incidents = self.timeline.incidents().into_iter();
        incidents
            .map(|it| format!("{}-{} {}", second(it.began), it.ended.map(second).unwrap_or_default(), it.cause))
            .collect()
    }

    fn messages(&self, kind: Kind) -> Vec<String> {
        self.timeline.events().iter().filter(|event| event.kind == kind).map(Event::in_words).collect()
    }

    /// As it is after being stored and read.
    fn stored(&self) -> Timeline {
        Timeline::decode(&self.timeline.encode()).unwrap()
    }
}
