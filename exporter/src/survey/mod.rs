//! Discovers, probes and assesses one ensemble, again and again.

mod canary;
mod frontier;
mod names;
mod queue;
mod reading;
mod repeats;
mod round;

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::access::Access;
use crate::assess::{Assessment, Observations, Recollection, Verdict};
use crate::discover::{Address, Target};
use crate::membership::Membership;
use crate::probe::Observation;
use queue::{QUEUE, Sockets};
use round::{Results, Round};

/// Between the probes of a command that has seen work waiting.
const PAUSE: Duration = Duration::from_millis(250);

/// A probe ends this long after its deadline only if this process did not run, as when its machine was suspended.
/// A shorter pause that happens to cover the deadline can still show a member as frozen for one probe.
const OVERRUN: Duration = Duration::from_secs(1);

/// What the user has asked for or said, beside how to reach the members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SurveyOptions {
    /// Also prove that a write commits.
    pub canary: bool,
    /// The declared members, less any that say `observer`, are all the voters.
    pub members_are_voters: bool,
}

impl SurveyOptions {
    pub fn new(canary: bool, members_are_voters: bool) -> Self {
        Self { canary, members_are_voters }
    }
}

/// Remembers the membership between probes, so that it is still known during an outage.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    options: SurveyOptions,
    recollection: Recollection,
    readings: reading::Schedule,
    canaries: canary::Schedule,
    /// The members that have turned away some of a probe's connections.
    rejecting: BTreeSet<Address>,
    has_failed: bool,
    /// Whether the last probe took half of its time or more.
    was_slow: bool,
}

impl Survey {
    pub fn set_options(&mut self, options: SurveyOptions) {
        self.options = options;
    }

    /// [`Self::verdict`], as far as the released kinds of finding can tell it.
    pub async fn look(
        &mut self,
        declared: &[Target],
        access: &Access,
        timeout: Duration,
        may_probe: impl Fn(&Address) -> bool,
    ) -> Assessment {
        self.verdict(declared, access, timeout, may_probe).await.into()
    }

    /// Probes `declared`, and any other server in their config whose address `may_probe` allows, all within `timeout`.
    /// If this process was paused past that, it starts over once.
    pub async fn verdict(
        &mut self,
        declared: &[Target],
        access: &Access,
        timeout: Duration,
        may_probe: impl Fn(&Address) -> bool,
    ) -> Verdict {
        let members = declared.len().max(self.config().map_or(0, |config| config.servers.len()));
        let verdict = QUEUE
            .run(members, self.was_slow, |sockets| self.probe(declared, access, timeout, may_probe, sockets))
            .await;
        let verdict = verdict.unwrap_or_else(|error| Verdict::failed(&error));
        if let Some(failure) = &verdict.own_failure
            && !self.has_failed
        {
            tracing::error!(member = declared.first().map(|target| target.address.to_string()), "{failure}");
        }
        self.has_failed = verdict.own_failure.is_some();
        verdict
    }

    /// For a command that has no earlier probe to compare with. It probes again, for a few seconds at most, while work
    /// is waiting that has not been seen to move.
    pub async fn settled_verdict(&mut self, declared: &[Target], access: &Access, timeout: Duration) -> Verdict {
        self.recollection.forget_progress();
        let mut verdict = self.verdict(declared, access, timeout, |_| true).await;
        let first = Instant::now();
        let mut last = first;
        while last < first + verdict.patience() {
            sleep(PAUSE).await;
            last = Instant::now();
            verdict = self.verdict(declared, access, timeout, |_| true).await;
        }
        verdict
    }

    async fn probe(
        &mut self,
        declared: &[Target],
        access: &Access,
        timeout: Duration,
        mut may_probe: impl Fn(&Address) -> bool,
        mut sockets: Sockets<'_>,
    ) -> Verdict {
        let (mut start, SurveyOptions { canary: sends_canary, members_are_voters }) = (Instant::now(), self.options);
        let reading_due = self.readings.is_due(access.config_refresh, start);
        let canary_due = sends_canary && self.canaries.take_turn(start);
        let mut round = async |start| {
            let round = Round::new(self, declared, access, &mut may_probe, start + timeout);
            round.run(reading_due, canary_due, &mut sockets).await
        };
        let mut results = round(start).await;
        // Its timeouts then say nothing about the members, which we may not even have asked.
        if start.elapsed() > timeout + OVERRUN {
            start = Instant::now();
            results = round(start).await;
        }
        let Results { mut members, reading, canary, names } = results;
        self.was_slow = start.elapsed() >= timeout / 2;

        let read = reading.as_ref().map(Result::is_ok);
        reading.into_iter().for_each(|reading| self.recollection.take_reading(reading));
        let position = |target: &Target| declared.iter().position(|other| other == target).unwrap_or(usize::MAX);
        members.sort_by_cached_key(|it| (position(&it.probe.target), it.probe.target.address.clone()));
        let rejects = |it: &&Observation| it.details.is_at_limit || self.rejecting.contains(&it.probe.target.address);
        self.rejecting = members.iter().filter(rejects).map(|it| it.probe.target.address.clone()).collect();

        let canary = if sends_canary { self.canaries.last(canary) } else { None };
        let (start_time, end) = (start.into_std(), Instant::now().into_std());
        let observations = Observations { members, start: start_time, end, names, canary, members_are_voters };
        let verdict = Verdict::new(observations, &self.recollection);
        self.recollection.keep(&verdict);
        self.readings.note(&verdict, read, start);
        verdict
    }

    /// The config as it was last seen.
    pub fn config(&self) -> Option<&Membership> {
        self.recollection.config()
    }
}
