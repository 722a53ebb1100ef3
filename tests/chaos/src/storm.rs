//! One schedule, on two ensembles at once: one under the autopilot, and one left alone.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::{Instant, interval, sleep_until};
use zk_lab::eventually_ok;
use zk_lab::install::text;

use crate::control::Control;
use crate::schedule::{Episode, MEMBERS, STORM, schedule};
use crate::soak::Footprint;
use crate::subject::Subject;
use crate::witness::Witness;

const TICK: Duration = Duration::from_millis(100);

/// Pairs are with the autopilot, and without it.
#[derive(Default)]
pub struct Tally {
    pub failed_seeds: Vec<u64>,
    pub faults: BTreeMap<&'static str, usize>,
    pub refused_scale_downs: usize,
    pub wiped_disks: [usize; 2],
    /// Members that exited by themselves, by cause.
    pub exits: [BTreeMap<&'static str, usize>; 2],
    /// Of the storms' seconds, those in which a write was acknowledged.
    pub available: [u64; 2],
    pub seconds: u64,
    pub writes: [usize; 2],
    pub steps: usize,
    /// Why the autopilot waited in the end.
    pub endings: BTreeMap<String, usize>,

    pub slowest_recovery: Duration,
    pub footprints: Vec<[Footprint; 2]>,
}

struct Storm<'a> {
    control: &'a Control,
    set: String,
    subjects: [Subject; 2],
    witness: RefCell<Witness>,
    tally: RefCell<&'a mut Tally>,
    start: Instant,
}

/// The name of a schedule's StatefulSet and resource.
pub fn set_of(seed: u64) -> String {
    format!("zk{seed}")
}

/// Panics at a lost write, a broken rule or an ensemble that does not recover, and then keeps the logs.
pub async fn run(control: &Control, seed: u64, tally: &mut Tally) {
    let set = set_of(seed);
    let (piloted, alone) = tokio::join!(Subject::start(&set), Subject::start(&set));
    control.entrust(&set, &piloted.ensemble).await;
    let witness = Witness::start(&piloted.ensemble).into();
    let storm = Storm { control, set, subjects: [piloted, alone], witness, tally: tally.into(), start: Instant::now() };
    tokio::select! {
        () = storm.rage_and_settle(seed) => {}
        () = storm.tend() => {}
        () = storm.scrape() => {}
    }

    let Storm { subjects, witness, tally, .. } = storm;
    let (tally, mut witness) = (tally.into_inner(), witness.into_inner());
    witness.read_configs(&subjects[0].ensemble);
    let history = witness.history();
    assert_eq!(history.breaches(), Vec::<String>::new(), "seed {seed} broke a rule");
    tally.steps += history.steps().count();
    tally.footprints.push([Footprint::of(&control.first).await, Footprint::of(&control.exporter).await]);
    for (subject, writes) in subjects.into_iter().zip(&mut tally.writes) {
        *writes += subject.finish().await;
    }
}

impl Storm<'_> {
    async fn rage_and_settle(&self, seed: u64) {
        self.rage(&schedule(seed)).await;
        sleep_until(self.start + STORM).await;
        let calm = Instant::now();
        let ending = eventually_ok(&format!("seed {seed} to converge"), async || self.ending().await).await;
        let mut tally = self.tally.borrow_mut();
        tally.slowest_recovery = tally.slowest_recovery.max(calm.elapsed());
        *tally.endings.entry(ending).or_default() += 1;
    }

    async fn rage(&self, episodes: &[Episode]) {
        let edges =
            (0..).zip(episodes).flat_map(|(tag, it)| [(it.during.start, tag, true), (it.during.end, tag, false)]);
        let mut edges: Vec<(_, u16, _)> = edges.collect();
        edges.sort_unstable();
        let mut refused = Vec::new();
        for (time, tag, begins) in edges {
            sleep_until(self.start + time).await;
            let fault = &episodes[usize::from(tag)].fault;
            if begins && !self.control.begin(fault, &self.set).await {
                refused.push(tag);
            } else if begins {
                self.subjects.iter().for_each(|subject| subject.begin(fault, tag));
                *self.tally.borrow_mut().faults.entry(fault.kind()).or_default() += 1;
                self.witness.borrow_mut().note(fault, true);
            } else if !refused.contains(&tag) {
                self.control.end(fault, &self.set, &self.subjects[0].ensemble).await;
                self.witness.borrow_mut().note(fault, false);
                for (subject, wiped) in self.subjects.iter().zip(&mut self.tally.borrow_mut().wiped_disks) {
                    *wiped += usize::from(subject.end(fault, tag));
                }
            }
        }
        self.tally.borrow_mut().refused_scale_downs += refused.len();
    }

    /// Every member serves, and votes unless it has been changed too often to be touched again.
    async fn ending(&self) -> Result<String, String> {
        for (subject, name) in self.subjects.iter().zip(["the autopilot's ensemble", "the one left alone"]) {
            for id in MEMBERS {
                subject.ensemble.mode(id).await.ok_or(format!("member {id} of {name} does not serve"))?;
            }
        }
        let status = self.control.install.status(&self.set).await?;
        let voters = self.subjects[0].ensemble.config(1).await.map(|config| config.voters.len());
        match text(&status["waiting"]["reason"]) {
            reason @ "nothing_to_do" if voters == Some(5) && status["healthyVoters"] == 5 => Ok(reason.to_owned()),
            reason @ "flapping" => Ok(reason.to_owned()),

            _ => Err(format!("{status:#}")),
        }
    }

    /// Never returns.
    async fn tend(&self) {
        let (mut ticks, mut last) = (interval(TICK), self.subjects.each_ref().map(|it| (it.acknowledged(), None)));
        let earlier_seconds = self.tally.borrow().seconds;
        loop {
            ticks.tick().await;
            let (mut witness, mut tally) = (self.witness.borrow_mut(), self.tally.borrow_mut());
            witness.read_configs(&self.subjects[0].ensemble);
            let second = Some(self.start.elapsed().as_secs());
            tally.seconds = earlier_seconds + STORM.as_secs().min(self.start.elapsed().as_secs() + 1);
            for (index, (subject, (writes, counted))) in self.subjects.iter().zip(&mut last).enumerate() {
                for cause in subject.revive(if index == 0 { witness.latest_config() } else { None }) {
                    *tally.exits[index].entry(cause).or_default() += 1;
                }
                let has_written = std::mem::replace(writes, subject.acknowledged()) < *writes;
                if has_written && second < Some(STORM.as_secs()) && std::mem::replace(counted, second) != second {
                    tally.available[index] += 1;
                }
            }
        }
    }

    /// Never returns.
    async fn scrape(&self) {
        let mut ticks = interval(Duration::from_secs(1));
        loop {
            ticks.tick().await;
            assert_eq!(self.control.exporter.get("/metrics").await.0, 200);
        }
    }
}
