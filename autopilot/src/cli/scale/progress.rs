//! What `scale` prints as it goes.

use zk_exporter::process::{self, Failure};

use super::course::{Goal, Scene};
use crate::cli::terminal::printable;
use crate::resource::StepRecord;

fn steps_of(scene: &Scene) -> &[StepRecord] {
    scene.resource.status.as_ref().map_or(&[], |status| &status.recent_steps)
}

/// Prints each thing once.
pub struct Progress {
    pub last: String,
    steps: Vec<StepRecord>,
    warnings: Vec<String>,
}

impl Progress {
    pub fn since(scene: &Scene) -> Self {
        Self { last: String::new(), steps: steps_of(scene).to_vec(), warnings: Vec::new() }
    }

    pub fn say(&mut self, line: &str) -> Result<(), Failure> {
        if line.is_empty() || line == self.last {
            return Ok(());
        }
        line.clone_into(&mut self.last);
        process::print(&printable(&format!("{line}\n")))
    }

    pub fn tell_news(&mut self, scene: &Scene, goal: Goal) -> Result<(), Failure> {
        for step in steps_of(scene).iter().filter(|step| step.outcome != "pending") {
            if !self.steps.contains(step) {
                self.steps.push(step.clone());
                process::print(&printable(&format!("  {}: {}\n", step.outcome, step.message)))?;
            }
        }
        let warns = goal.to < goal.from && scene.cluster.as_ref().is_some_and(|cluster| cluster.retains_volumes);
        for volume in scene.resource.status.iter().flat_map(|status| &status.unfit_volumes).filter(|_| warns) {
            if !self.warnings.contains(&volume.claim) {
                self.warnings.push(volume.claim.clone());
                process::print(&printable(&format!("Warning: {}\n", volume.message)))?;
            }
        }
        Ok(())
    }
}
