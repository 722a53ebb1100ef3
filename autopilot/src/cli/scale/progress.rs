//! What `scale` prints as it goes.

use zk_exporter::process::{self, Failure};

use super::next_move::{ClusterState, Goal};
use crate::layers::cli::terminal::printable;
use crate::layers::crd::StepRecord;

fn steps_of(state: &ClusterState) -> &[StepRecord] {
    state.resource.status.as_ref().map_or(&[], |status| &status.recent_steps)
}

/// Prints each thing once.
pub struct Progress {
    pub last: String,
    steps: Vec<StepRecord>,
    warnings: Vec<String>,
}

impl Progress {
    pub fn since(state: &ClusterState) -> Self {
        Self { last: String::new(), steps: steps_of(state).to_vec(), warnings: Vec::new() }
    }

    pub fn say(&mut self, line: &str) -> Result<(), Failure> {
        if line.is_empty() || line == self.last {
            return Ok(());
        }
        line.clone_into(&mut self.last);
        process::print(&printable(&format!("{line}\n")))
    }

    pub fn tell_news(&mut self, state: &ClusterState, goal: Goal) -> Result<(), Failure> {
        for step in steps_of(state).iter().filter(|step| step.outcome != "pending") {
            if !self.steps.contains(step) {
                self.steps.push(step.clone());
                process::print(&printable(&format!("  {}: {}\n", step.outcome, step.message)))?;
            }
        }
        let warns = goal.to < goal.from && state.cluster.as_ref().is_some_and(|cluster| cluster.retains_volumes);
        for volume in state.resource.status.iter().flat_map(|status| &status.unfit_volumes) {
            if warns && !self.warnings.contains(&volume.claim) {
                self.warnings.push(volume.claim.clone());
                process::print(&printable(&format!("Warning: {}\n", volume.message)))?;
            }
        }
        Ok(())
    }
}
