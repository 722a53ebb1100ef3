//! The third table: drains, rollouts and rolls, and whether the quorum outlives them.
//!
//! The cases run one at a time, on static ensembles, under one client that moves to another member when its own fails.
//! A gap is the time between two of its acknowledged writes. Every member must hold them all at the end, and a missed
//! target fails the run.
//!
//! The cases with pods use a real API server and two controllers, with a stand-in for the kubelets. The quorum counts
//! as lost when that stand-in stops a serving member while only one other serves.

mod hosts;
mod pods;
mod random;

use crate::case::{Case, Row, cases};

pub struct Outcome {
    /// `None` for a case that is only there to compare with.
    pub is_met: Option<bool>,
    pub result: String,
}

impl Outcome {
    pub fn new(is_met: impl Into<Option<bool>>, result: String) -> Self {
        Self { is_met: is_met.into(), result }
    }
}

impl Row for Outcome {
    fn not_caused(why: String) -> Self {
        Self::new(false, why)
    }

    fn show(&self, case: &Case<Self>) -> String {
        let verdict = self.is_met.map_or("-", |is_met| if is_met { "met" } else { "MISSED" });
        format!("| {} | {} | {verdict} | {} |", case.name, case.incident, self.result)
    }
}

pub fn all() -> Vec<Case<Outcome>> {
    cases! {
        "1f" "50 random drains and rollouts beside a sick member" random::run(true);
        "1f-unguarded" "The same, without the guard" random::run(false);
        "1c" "A drain beside a voter that is Ready and does not serve" pods::drain_beside_stranded();
        "1d" "A rollout beside such a voter" pods::rollout_beside_stranded();
        "1e" "Two drains at once" pods::two_drains();
        "1g" "Ten rolls on hosts" hosts::rolls();
        "2c" "A static ensemble on hosts, from three to five and back" hosts::resize();
        "2d" "A static StatefulSet, from three to five and back" pods::resize();
    }
}

pub fn print(subject: &str, cases: &[Case<Outcome>], outcomes: &[Outcome]) {
    println!("\n| Case | {subject} | Target | Result |\n|---|---|---|---|");
    cases.iter().zip(outcomes).for_each(|(case, outcome)| println!("{}", outcome.show(case)));
}
