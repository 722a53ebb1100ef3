//! `zk-autopilot plan`: one look, and the step that would follow from it.

use std::time::{Duration, Instant};

use itertools::Itertools;
use zk_exporter::access::{Access, AccessSource};
use zk_exporter::check::{self, paragraph};
use zk_exporter::process::{self, Failure};
use zk_exporter::survey::Survey;

use super::flags::{AccessFlags, OrderFlags, ProbeFlags};
use crate::orders::Mode;
use crate::pilot::Decision;
use crate::plan::{Memory, Situation, Step, manual_steps};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    orders: OrderFlags,
    #[command(flatten)]
    probe: ProbeFlags,
    /// Print the plan and the assessment as JSON.
    #[arg(long, env = "ZK_AUTOPILOT_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    json: bool,
    #[command(flatten)]
    access: AccessFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let source = AccessSource::open(flags.access.files()).map_err(Failure::Usage)?;
    let orders = flags.orders.orders(Mode::Repair, &source)?;
    let (roster, access) = (&orders.roster, Access { config_refresh: None, ..orders.access.clone() });
    let assessment = Survey::default().look(&roster.targets(), &access, flags.probe.timeout, |_| true).await;
    let (mut memory, now) = (Memory::default(), Instant::now());
    memory.observe(&assessment, roster, now, Duration::ZERO);
    let situation = Situation {
        assessment: &assessment,
        roster,
        policy: &orders.policy,
        memory: &memory,
        awaits_alert: false,
        now,
    };
    let decision = Decision::make(situation, &orders, Ok(()));

    let manual = manual_steps(&assessment, roster, orders.policy.min_voters);

    if flags.json {
        let assessment = check::Json::from(&assessment);
        let json = serde_json::json!({ "step": decision.step(), "waiting": decision.wait(), "manual_steps": manual, "assessment": assessment });
        return process::print_json(&json);
    }
    let step = decision.step().map_or("No step is planned.".to_owned(), describe);
    let wait = decision.wait().map(|wait| format!("Waiting: {}\n{}", wait.reason, paragraph(&wait.message)));
    let parts = [check::headline(&assessment), step].into_iter().chain(wait);
    let numbered = manual.iter().zip(1..).map(|(step, number)| paragraph(&format!("{number}. {step}")));
    let parts = parts.chain((!manual.is_empty()).then(|| format!("By hand:\n{}", numbered.format("\n"))));
    process::print(&(parts.format("\n\n").to_string() + "\n"))
}

fn describe(step: &Step) -> String {
    let joining = step.joining.iter().map(|server| format!("\n  + {server}"));
    let leaving = step.leaving.iter().map(|id| format!("\n  - server.{id}"));
    let (description, changes) = (paragraph(&step.description), joining.chain(leaving).join(""));
    format!("Next step: {}, from config {}\n{description}{changes}", step.kind, step.from_version)
}
