//! What the copies did about each case, as a Markdown table.

use std::time::Duration;

use super::{ALLOWANCE, TIMERS};
use crate::case::{Case, Row};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    Cured,
    LeftAlone,
    Late,
    NotNamed,
    NotCured,
    Touched,
    LostWrites,
    #[default]
    NotCaused,
}

impl Verdict {
    const LABELS: [(Self, &str); 8] = [
        (Self::Cured, "cured"),
        (Self::LeftAlone, "left alone"),
        (Self::Late, "LATE"),
        (Self::NotNamed, "NOT NAMED"),
        (Self::NotCured, "NOT CURED"),
        (Self::Touched, "TOUCHED"),
        (Self::LostWrites, "LOST WRITES"),
        (Self::NotCaused, "NOT CAUSED"),
    ];

    pub fn of_time(took: Duration, timer: Duration) -> Self {
        if took <= timer + ALLOWANCE { Self::Cured } else { Self::Late }
    }

    /// A busy machine can make a cure late, and cannot cause the others.
    pub fn fails_the_run(self) -> bool {
        !matches!(self, Self::Cured | Self::LeftAlone | Self::Late)
    }

    fn label(self) -> &'static str {
        Self::LABELS.iter().find(|(verdict, _)| *verdict == self).expect("each has a label").1
    }
}

/// A verdict that ends a case early, and why.
pub type Failure = (Verdict, String);

#[derive(Default)]
pub struct Outcome {
    pub verdict: Verdict,
    /// How long the cure took, and its timer.
    pub time: Option<(Duration, Duration)>,
    /// The acknowledged writes that were found on every member that serves.
    pub writes: Option<usize>,
    pub notes: Vec<String>,
    /// File names and their contents.
    pub logs: Vec<(String, String)>,
}

impl Row for Outcome {
    fn not_caused(why: String) -> Self {
        Self { notes: vec![why], ..Self::default() }
    }

    fn show(&self, case: &Case<Self>) -> String {
        let time = self.time.map_or("- | -".to_owned(), |(took, timer)| {
            format!("{:.1} | {}", took.as_secs_f64(), (timer + ALLOWANCE).as_secs())
        });
        let writes = self.writes.map_or("-".to_owned(), |count| count.to_string());
        let notes: Vec<_> = self.notes.iter().cloned().chain(self.keep_logs(&case.name)).collect();
        let (verdict, notes) = (self.verdict.label(), notes.join("; "));
        format!("| {} | {} | {verdict} | {time} | {writes} | {notes} |", case.name, case.incident)
    }
}

impl Outcome {
    /// Writes those of a case that has missed its target, and says where.
    fn keep_logs(&self, case: &str) -> Option<String> {
        let is_met = matches!(self.verdict, Verdict::Cured | Verdict::LeftAlone);
        (!is_met && !self.logs.is_empty()).then(|| zk_lab::keep_logs(case, &self.logs))
    }
}

pub fn print(cases: &[Case<Outcome>], outcomes: &[Outcome]) {
    println!("\n| Case | Incident | Result | Seconds | Target | Writes kept | Notes |\n|---|---|---|---|---|---|---|");
    for (case, outcome) in cases.iter().zip(outcomes) {
        println!("{}", outcome.show(case));
    }
    let counts = Verdict::LABELS.into_iter().filter_map(|(verdict, label)| {
        let count = outcomes.iter().filter(|outcome| outcome.verdict == verdict).count();
        (count > 0).then(|| format!("{count} {label}"))
    });
    println!("\nOf {} cases, with {}: {}.", cases.len(), TIMERS.join(" "), counts.collect::<Vec<_>>().join(", "));
    let writes: usize = outcomes.iter().filter_map(|outcome| outcome.writes).sum();
    println!("{writes} acknowledged writes were found on every member that served.");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cure_may_take_fifteen_seconds_beyond_its_timer_and_no_more() {
        let after = |millis| Verdict::of_time(Duration::from_millis(millis), Duration::from_secs(10));
        assert_eq!([after(25_000), after(25_001)], [Verdict::Cured, Verdict::Late]);
    }
}
