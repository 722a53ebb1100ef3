//! Probes a sketch again and again, five seconds apart, with replies that a case may edit.

use std::time::{Duration, Instant};

use zk_exporter::assess::{Observations, Recollection, Verdict};
use zk_exporter::discover::Target;
use zk_exporter::probe::{Observation, Word};

use crate::sketch::{Sketch, address};

pub struct Watch {
    pub recollection: Recollection,
    pub now: Instant,
    pub interval: Duration,
}

impl Default for Watch {
    fn default() -> Self {
        Self { recollection: Recollection::default(), now: Instant::now(), interval: Duration::from_secs(5) }
    }
}

pub fn members(sketch: &Sketch, edit: impl Fn(i64, Word, String) -> String) -> Vec<Observation> {
    let reply = |id, word| match sketch.reply(id, word) {
        Ok(reply) if sketch.whitelist.contains(&word) && !reply.contains("not currently") => Ok(edit(id, word, reply)),
        other => other,
    };
    sketch
        .states
        .keys()
        .map(|&id| Observation::from_replies(Target::declared(address(id)), |it| reply(id, it)))
        .collect()
}

/// A `srvr` reply with another zxid and number of znodes.
pub fn at(reply: &str, zxid: u64, znodes: u64) -> String {
    format!("Zxid: {zxid:#x}\nNode count: {znodes}\n{reply}")
}

impl Watch {
    pub fn probe(&mut self, sketch: &Sketch, edit: impl Fn(i64, Word, String) -> String) -> Verdict {
        self.probe_with(members(sketch, edit), |_| {})
    }

    pub fn probe_with(&mut self, members: Vec<Observation>, amend: impl FnOnce(&mut Observations)) -> Verdict {
        self.now += self.interval;
        let mut observations = Observations::new(members, self.now, self.now);
        amend(&mut observations);
        let verdict = Verdict::new(observations, &self.recollection);
        self.recollection.keep(&verdict);
        verdict
    }
}

/// The members that may be stopped.
pub fn stoppable(verdict: &Verdict) -> String {
    let safe = verdict.members.iter().filter(|member| verdict.can_stop(member).is_ok());
    safe.map(|member| member.address.host.to_string()).collect::<Vec<_>>().join(" ")
}

/// The message of the finding of that kind, and its advice.
#[track_caller]
pub fn finding<'a>(verdict: &'a Verdict, kind: &str) -> (&'a str, &'a str) {
    let found = verdict.all_findings().iter().find(|finding| finding.kind.name == kind);
    found.map(|it| (&*it.message, &*it.advice)).unwrap_or_else(|| panic!("no {kind} in\n{}", verdict.text()))
}
