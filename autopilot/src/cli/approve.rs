//! `zk-autopilot approve`: a person approves the step that a status, or a host's copy of `run`, proposes.

use std::fmt::Write as _;
use std::io::IsTerminal;
use std::path::PathBuf;

use itertools::Itertools;
use zk_exporter::process::{self, Failure};

use super::cluster::ClusterFlags;
use super::flags::object_name;
use super::host_flags::StateFlags;
use super::terminal::{confirm, failure, printable};
use crate::layers::crd::{APPROVE, Evidence, ProposalStatus};
use crate::layers::local::StateDir;
use crate::layers::model::{Mode, Proposal};

#[derive(clap::Args)]
pub struct Flags {
    /// The ZookeeperEnsemble. On a host, leave it out and give --local.config or --local.state.
    #[arg(value_parser = object_name, required_unless_present_any = ["local.config", "local.state"])]
    name: Option<String>,
    /// The id of the proposal that you have read. Without it the present one is shown, and you are asked.
    id: Option<String>,
    /// The zoo.cfg that this host's copy of `run` was given.
    #[arg(id = "local.config", long = "local.config", env = "ZK_AUTOPILOT_LOCAL_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub async fn main(Flags { name, id, config, state, cluster }: Flags) -> Result<(), Failure> {
    // With both a name and an id, the flags of a host can only have come from the environment.
    if let (Some(directory), None) = (state.state.or(config.map(|config| StateDir::beside(&config))), &id) {
        return on_host(directory, name.as_deref());
    }
    let (cluster, name) = (cluster.connect().await?, &name.unwrap_or_default());
    let resource = cluster.ensemble(name).await?;
    let proposal = resource.status.and_then(|status| status.proposal);
    let proposal = proposal
        .ok_or_else(|| failure(&format!("{name} proposes no rebuild; an earlier one has lapsed or is done")))?;
    ask(&proposal, id.as_deref())?;
    cluster.annotate(name, APPROVE, Some(&proposal.id)).await?;
    let then = match resource.spec.mode {
        Mode::Observe => "The mode is Observe, so nothing is done until that is changed.".to_owned(),
        _ => format!("Follow it with: kubectl get -n {} zke {name} -o wide --watch", cluster.namespace),
    };
    process::print(&printable(&format!("\nApproved {}. {then}\n", proposal.id)))
}

fn on_host(directory: PathBuf, id: Option<&str>) -> Result<(), Failure> {
    let is_id = |word: &str| word.contains('-') && word.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
    if let Some(word) = id.filter(|word| !is_id(word)) {
        return Err(Failure::Usage(format!(
            "{word} is no proposal's id. If it is a ZookeeperEnsemble, leave out --local.config and --local.state, \
             and unset ZK_AUTOPILOT_LOCAL_CONFIG and ZK_AUTOPILOT_LOCAL_STATE"
        )));
    }
    let why = match directory.exists() {
        true => "an earlier one has lapsed or is done, or the mode is observe",
        false => "it does not exist; if `run` has --local.state, give the same here",
    };
    let none = format!("{directory:?} holds no proposal: {why}");
    let state = StateDir::open(directory).map_err(|why| failure(&why))?;
    let proposal = state.get().proposal.ok_or_else(|| failure(&none))?;
    ask(&proposal, id)?;
    state.approve(&proposal.id).map_err(|why| failure(&why))?;
    process::print(&printable(&format!("\nApproved {}. This host's `run` goes on at its next probe.\n", proposal.id)))
}

/// Shows the proposal, and passes if `id` is its own, or the person at the terminal agrees.
fn ask(proposal: &ProposalStatus, id: Option<&str>) -> Result<(), Failure> {
    process::print(&printable(&account(proposal)))?;
    match id {
        Some(id) if id != proposal.id => {
            Err(failure(&format!("proposal {id} has lapsed; the present one, above, is {}", proposal.id)))
        }
        None if !std::io::stdin().is_terminal() => {
            Err(failure(&format!("there is no terminal to ask at; to approve it, give its id: {}", proposal.id)))
        }
        None if !is_confirmed(proposal)? => Err(failure("nothing was approved")),
        _ => Ok(()),
    }
}

fn is_confirmed(ProposalStatus { pod, cause, .. }: &ProposalStatus) -> Result<bool, Failure> {
    confirm(&format!("Approve the {} of {pod}?", Proposal::verb(cause)))
}

pub(super) fn account(proposal: &ProposalStatus) -> String {
    let ProposalStatus { id, pod, cause, message, set_aside, claims, evidence, .. } = proposal;
    let mut text = format!("Proposal {id}: {} {pod}.\n{message}\n\n", Proposal::verb(cause));
    for Evidence { member, role, config_version, voters, zxid, znodes, seen } in evidence {
        let known = |value: Option<String>| value.unwrap_or_else(|| "unknown".to_owned());
        let [role, version, zxid] = [role, config_version, zxid].map(|value| known(value.clone()));
        let (voters, znodes) = (voters.iter().join(","), known(znodes.map(|count| count.to_string())));
        _ = match seen {
            Some(seen) => writeln!(
                text,
                "  {member}\n    {role} at {seen}: config {version} with voters {voters}, zxid {zxid}, {znodes} znodes"
            ),
            None => writeln!(text, "  {member}\n    not seen serving"),
        };
    }
    _ = writeln!(text, "\nWrites set aside: {set_aside}");
    if !claims.is_empty() {
        _ = writeln!(text, "Claims replaced, with their volumes retained: {}", claims.join(", "));
    }
    text
}
