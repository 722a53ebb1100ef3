//! What became of each round, and the totals. All are sums, so those of runs with other seeds can be added to them.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use zk_lab::Aftermath;

use crate::schedule::{Kind, Schedule};
use crate::timers;

/// Pairs are without the autopilot, and with it.
pub struct Outcome {
    pub seed: u64,
    pub kind: Kind,
    pub version: String,
    /// Those that struck the side with the autopilot.
    pub faults: Vec<&'static str>,
    pub down: [Duration; 2],
    /// Changes of the config, and stops of members.
    pub steps: usize,
    /// Whether the ensemble was still not whole some time after the counting.
    pub needed_person: bool,
    /// `None` if the harness could not finish the round.
    aftermath: Option<[Aftermath; 2]>,
    pub failures: Vec<String>,
    /// Where they are kept.
    pub logs: Option<String>,
}

impl Outcome {
    pub fn new(&Schedule { seed, kind, .. }: &Schedule) -> Self {
        let (version, faults, down, steps, needed_person, aftermath, failures, logs) = Default::default();
        Self { seed, kind, version, faults, down, steps, needed_person, aftermath, failures, logs }
    }

    pub fn unfinished(schedule: &Schedule) -> Self {
        Self { failures: vec!["it was not finished, for the reason above".to_owned()], ..Self::new(schedule) }
    }

    pub fn conclude(&mut self, aftermath: [Aftermath; 2]) {
        let Aftermath { lost, unable_to_start, not_serving, .. } = &aftermath[1];
        match lost {
            None => self.failures.push("no member served after the last start".to_owned()),
            Some(0) => {}
            Some(lost) => self.failures.push(format!("{lost} writes are lost")),
        }
        self.failures.extend(unable_to_start.iter().map(|id| format!("member {id} cannot start")));
        self.failures.extend(not_serving.iter().map(|id| format!("member {id} starts and does not serve")));
        self.aftermath = Some(aftermath);
    }

    fn is_worse(&self) -> bool {
        self.down[1] > self.down[0]
    }

    pub fn is_worth_a_look(&self) -> bool {
        !self.failures.is_empty() || self.needed_person || (self.is_worse() && self.steps > 0) || self.has_loss()
    }

    fn lost(&self) -> [f64; 2] {
        self.count(|side| side.lost.unwrap_or(0))
    }

    /// On either side, since what ZooKeeper loses without the autopilot it may lose with it.
    fn has_loss(&self) -> bool {
        self.lost() != [0.0; 2]
    }

    fn count(&self, of: fn(&Aftermath) -> usize) -> [f64; 2] {
        self.aftermath.as_ref().map_or([0.0; 2], |sides| sides.each_ref().map(|side| of(side) as f64))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, steps, .. } = self;
        let (kind, faults, [without, with]) =
            (self.kind.label(), self.faults.len(), self.down.map(|it| it.as_secs_f64()));
        write!(formatter, "seed {seed}: {faults} {kind}, {without:.1} / {with:.1} s without writes, {steps} steps")?;
        let [without, with] = self.lost();
        self.has_loss().then(|| write!(formatter, "; {without} / {with} writes lost")).transpose()?;
        self.needed_person.then(|| write!(formatter, "; needed a person")).transpose()?;
        self.failures.iter().try_for_each(|why| write!(formatter, "; FAILED: {why}"))?;
        self.logs.iter().try_for_each(|logs| write!(formatter, "; {logs}"))
    }
}

pub fn print(outcomes: &[Outcome]) {
    println!("\nEach pair is without the autopilot / with it.\n");
    println!("| Rounds | Count | Faults | Steps | Seconds | Without writes | Writes | Lost | Cannot start |");
    println!("|---|---|---|---|---|---|---|---|---|");
    let finished = || outcomes.iter().filter(|outcome| outcome.aftermath.is_some());
    for kind in Kind::ALL {
        print_row(kind.label(), finished().filter(|it| it.kind == kind));
        print_row(
            "of those, rounds that needed a person afterwards",
            finished().filter(|it| it.kind == kind && it.needed_person),
        );
    }
    print_row("all", finished());
    print_row("of those, rounds with no step: they differ by chance", finished().filter(|it| it.steps == 0));

    let mut faults = BTreeMap::<_, usize>::new();
    finished().flat_map(|outcome| &outcome.faults).for_each(|fault| *faults.entry(fault).or_default() += 1);
    println!("\nFaults: {faults:?}");
    let version = finished().next().map_or("", |outcome| &outcome.version);
    println!("Both sides: ZooKeeper {version} with {:?}; {}.", timers::SERVER, timers::RUOK);
    println!("The autopilot: {}", timers::flags());
    for (title, is_listed) in
        [("did worse", Outcome::is_worse as fn(&Outcome) -> bool), ("FAILED", |it| !it.failures.is_empty())]
    {
        let listed: Vec<_> = outcomes.iter().filter(|outcome| is_listed(outcome)).collect();
        if !listed.is_empty() {
            println!("\nThe autopilot {title} in {} of {} rounds:", listed.len(), outcomes.len());
            listed.iter().for_each(|outcome| println!("- {outcome}"));
        }
    }
}

fn print_row<'a>(title: &str, rounds: impl Iterator<Item = &'a Outcome>) {
    let rounds: Vec<_> = rounds.collect();
    let sum = |of: fn(&Outcome) -> usize| rounds.iter().map(|round| of(round)).sum::<usize>();
    let pair = |of: fn(&Outcome) -> [f64; 2]| {
        let [without, with] = [0, 1].map(|side| rounds.iter().map(|round| of(round)[side]).sum::<f64>());
        format!("{without:.0} / {with:.0}")
    };
    let sums =
        [sum(|_| 1), sum(|it| it.faults.len()), sum(|it| it.steps), sum(|it| it.kind.window().as_secs() as usize)];
    let pairs = [
        pair(|it| it.down.map(|down| down.as_secs_f64())),
        pair(|it| it.count(|side| side.acknowledged)),
        pair(Outcome::lost),
        pair(|it| it.count(|side| side.unable_to_start.len())),
    ];
    if !rounds.is_empty() {
        println!("| {title} | {} | {} |", sums.map(|sum| sum.to_string()).join(" | "), pairs.join(" | "));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failures(lost: Option<usize>, unable_to_start: &[u32], not_serving: &[u32]) -> usize {
        let mut outcome = Outcome::new(&Schedule::of(0));
        let baseline = Aftermath { acknowledged: 9, lost: Some(9), unable_to_start: vec![1], not_serving: vec![2] };
        let (unable_to_start, not_serving) = (unable_to_start.to_vec(), not_serving.to_vec());
        outcome.conclude([baseline, Aftermath { acknowledged: 9, lost, unable_to_start, not_serving }]);
        outcome.failures.len()
    }

    #[test]
    fn only_what_happens_with_the_autopilot_fails_a_round() {
        assert_eq!(failures(Some(0), &[], &[]), 0);
        assert_eq!(failures(Some(1), &[], &[]), 1);
        assert_eq!(failures(None, &[], &[]), 1);
        assert_eq!(failures(Some(0), &[2], &[]), 1);
        assert_eq!(failures(Some(0), &[], &[2]), 1);
    }

    #[test]
    fn a_loss_without_the_autopilot_is_named_and_keeps_the_logs() {
        let mut outcome = Outcome::new(&Schedule::of(0));
        outcome.conclude([18, 0].map(|lost| Aftermath { lost: Some(lost), ..Default::default() }));
        assert!(outcome.is_worth_a_look() && outcome.to_string().ends_with("; 18 / 0 writes lost"), "{outcome}");
    }
}
