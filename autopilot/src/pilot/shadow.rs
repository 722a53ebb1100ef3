//! Records the steps that `Observe` mode holds back, each once for as long as it stays due.

use std::collections::BTreeSet;
use std::time::Duration;

use zk_exporter::assess::Assessment;

use super::{Host, Pilot};
use crate::act::Link;
use crate::ledger::{Entry, Verdict};
use crate::orders::{Mode, Orders};
use crate::plan::{Situation, Step, due_steps};

/// Longer than any timer.
const EVENTUALLY: Duration = Duration::from_secs(3650 * 86_400);

impl<H: Host, L: Link> Pilot<H, L> {
    pub(super) fn shadow(&self, orders: &Orders, assessment: &Assessment) {
        let known = self.reports.borrow().as_ref().and_then(|report| report.due.clone());
        if orders.mode != Mode::Observe {
            return self.publish(|report| report.due = Some(BTreeSet::new()));
        }
        // A replica that takes over goes on from what its predecessor has recorded.
        if self.host.permit().is_err() || orders.hold.is_some() {
            return self.publish(|report| report.due = None);
        }
        let situation = self.situation(orders, assessment);
        // An election or a new process restarts the timers, which makes no step a new one.
        let Some(coming) = due_steps(Situation { now: situation.now + EVENTUALLY, ..situation }) else { return };
        let mut due = &known.unwrap_or_else(|| self.host.due_steps()) & &coming.iter().map(key).collect();
        let new: Vec<_> = due_steps(situation).into_iter().flatten().filter(|step| due.insert(key(step))).collect();
        let entry = |step| {
            let identity = self.host.charter().identity;
            Entry { outcome: Verdict::Would, ..Entry::pending(0, step, &identity, self.link.wall_time()) }
        };
        let entries: Vec<_> = new.iter().map(entry).collect();
        self.publish(|report| {
            entries.iter().for_each(|entry| report.record(entry));
            report.due = Some(due);
        });
    }
}

fn key(step: &Step) -> String {
    format!("{} {}", step.kind, step.member)
}
