//! Resizes a static ensemble as a person would, with the commands that `zk-autopilot plan` prints.

use crate::{Ensemble, Job, Program, Supervisor};

/// Adds the member with the id `size`, or removes the one above it.
pub async fn follow_plan(ensemble: &Ensemble, supervisor: &Supervisor, size: u32) {
    let (voters, leaving) = (Vec::from_iter(1..=size), ensemble.is_running(size + 1).then_some(size + 1));
    let mut args = vec!["plan".to_owned(), "--json".to_owned(), format!("--members={}", ensemble.addresses(&voters))];
    args.extend(leaving.map(|id| format!("--retire={}", ensemble.address(id))));
    let plan: serde_json::Value = serde_json::from_str(&Program::run("zk-autopilot", args).stdout).expect("no JSON");
    let steps = plan["manual_steps"].as_array().filter(|steps| !steps.is_empty());
    let mut list = &[][..];
    for step in steps.unwrap_or_else(|| panic!("no steps in {plan:#}")).iter().filter_map(|step| step.as_str()) {
        if step.starts_with("In the config file of every member") {
            list = &voters;
        } else if let Some(command) = step.split('`').find_map(|it| it.strip_prefix("zk-autopilot ")) {
            let exec = supervisor.restart_command(list);
            let args = command.split(' ').map(|word| if word == "CMD" { &exec } else { word });
            Job::start(Program::path("zk-autopilot"), args, &[]).succeed().await;
        } else {
            let id = leaving.filter(|&id| step == format!("Stop {}.", ensemble.address(id)));
            ensemble.kill(id.unwrap_or_else(|| panic!("cannot follow the step: {step}")));
        }
    }
}
