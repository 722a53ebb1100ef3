//! `zk-autopilot inspect`: this host's member from its files, with whether it can start as the exit code.

use std::process::ExitCode;

use itertools::Itertools;
use zk_exporter::check::{finding, paragraph};
use zk_exporter::membership::Membership;
use zk_exporter::process::{self, Failure};

use super::local_flags::LocalFiles;
use crate::layers::local::{Inspection, Installation};
use crate::layers::model::server_lines;

#[derive(clap::Args)]
#[command(mut_arg("local.member", |member| member.hide(true)))]
pub struct Flags {
    #[command(flatten)]
    local: LocalFiles,
    /// Print the inspection as JSON.
    #[arg(long, env = "ZK_AUTOPILOT_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    json: bool,
}

pub fn main(flags: &Flags) -> Result<ExitCode, Failure> {
    let inspection = Installation::read(flags.local.required_config()?).inspect();
    if flags.json { process::print_json(&inspection) } else { process::print(&text(&inspection)) }?;
    Ok(inspection.can_start.map_or(3, |can_start| u8::from(!can_start)).into())
}

fn text(inspection: &Inspection) -> String {
    let member = inspection.id.map_or("The member".to_owned(), |id| format!("Server {id}"));
    let headline = match inspection.can_start {
        Some(true) => format!("{member} can start."),
        Some(false) => format!("{member} cannot start."),
        None => format!("It is not known whether {} can start.", member.to_lowercase()),
    };
    let facts: String = facts(inspection).iter().map(|(name, value)| format!("{name:<11}{value}\n")).collect();
    let obstacles = inspection.obstacles.iter().map(|it| finding(it.kind, &it.message, it.advice));
    let risks = inspection.risks.iter().map(|it| finding(&format!("risk: {}", it.kind), &it.message, it.advice));
    let notes = inspection.notes.iter().map(|note| format!("\nnote\n{}\n", paragraph(note)));
    format!("{headline}\n\n{facts}{}{}", obstacles.chain(risks).chain(notes).join(""), set_aside(inspection))
}

fn facts(inspection: &Inspection) -> Vec<(&'static str, String)> {
    let lines = |config: &Membership| {
        let lines = server_lines(config).into_iter().map(|line| ("", line));
        [("", format!("version={}", config.version))].into_iter().chain(lines).collect_vec()
    };
    let or_none = |epoch: Option<i64>| epoch.map_or("none".to_owned(), |epoch| epoch.to_string());
    let mut facts = vec![("Process", inspection.process.clone().unwrap_or("none".to_owned()))];
    facts.push(("Config", inspection.config_file.clone() + if inspection.standalone { " (standalone)" } else { "" }));
    facts.extend(inspection.config.iter().flat_map(lines));
    facts.extend(inspection.next.iter().map(|next| (".next", format!("{}, version {}", next.summary(), next.version))));
    // Without the directories, nothing is known of the data.
    if !inspection.space.is_empty() {
        let (current, accepted) = (or_none(inspection.current_epoch), or_none(inspection.accepted_epoch));
        facts.push(("Epochs", format!("current {current}, accepted {accepted}")));
        let none = if inspection.empty { "none: it has no snapshot and no log" } else { "none can be read" };
        facts.push(("Last zxid", inspection.last_zxid.map_or(none.to_owned(), |zxid| zxid.to_string())));
    }
    facts.extend(
        inspection.space.iter().map(|it| ("Free", format!("{} MiB for {}", it.free_bytes >> 20, it.directory))),
    );
    facts
}

fn set_aside(inspection: &Inspection) -> String {
    if inspection.set_aside.is_empty() {
        return String::new();
    }
    let way_back = "To go back, stop the member and give all that has one time in its name the name without .aside- \
                    and that time. Move away first what has that name now. None of it is ever deleted for you.";
    let paths = inspection.set_aside.iter().map(|kept| format!("  {}\n", kept.path)).join("");
    format!("\nset aside\n{paths}{}\n", paragraph(way_back))
}
