//! `zk-autopilot approve`: a person approves the rebuild that a status proposes.

use std::io::IsTerminal;

use itertools::Itertools;
use zk_exporter::process::{self, Failure};

use super::cluster::ClusterFlags;
use super::flags::object_name;
use super::terminal::{failure, printable};
use crate::layers::crd::{APPROVE, Evidence, ProposalStatus};
use crate::layers::model::Mode;

use std::fmt::Write as _;

#[derive(clap::Args)]
pub struct Flags {
    /// The ZookeeperEnsemble.
    #[arg(value_parser = object_name)]
    name: String,
    /// The id of the proposal that you have read. Without it the present one is shown, and you are asked.
    id: Option<String>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub async fn main(flags: Flags) -> Result<(), Failure> {
    let (cluster, name) = (flags.cluster.connect().await?, &flags.name);
    let resource = cluster.ensemble(name).await.map_err(|error| cluster.unreadable(name, &error))?;
    let proposal = resource.status.and_then(|status| status.proposal);
    let proposal = proposal
        .ok_or_else(|| failure(&format!("{name} proposes no rebuild; an earlier one has lapsed or is done")))?;
    process::print(&printable(&account(&proposal)))?;
    match &flags.id {
        Some(id) if *id != proposal.id => {
            return Err(failure(&format!("proposal {id} has lapsed; the present one, above, is {}", proposal.id)));
        }
        None if !std::io::stdin().is_terminal() => {
            return Err(failure(&format!(
                "there is no terminal to ask at; to approve it, give its id: {}",
                proposal.id
            )));
        }
        None if !is_confirmed(&proposal.pod)? => {
            return Err(failure("nothing was approved"));
        }
        _ => {}
    }
    cluster.annotate(name, APPROVE, Some(&proposal.id)).await?;
    let then = match resource.spec.mode {
        Mode::Observe => "The mode is Observe, so nothing is done until that is changed.".to_owned(),
        _ => format!("Follow it with: kubectl get -n {} zke {name} -o wide --watch", cluster.namespace),
    };
    process::print(&printable(&format!("\nApproved {}. {then}\n", proposal.id)))
}

fn is_confirmed(pod: &str) -> Result<bool, Failure> {
    process::print(&printable(&format!("\nRebuild {pod}? [y/N] ")))?;
    _ = std::io::Write::flush(&mut std::io::stdout());
    Ok(std::io::stdin().lines().next().and_then(Result::ok).is_some_and(|line| matches!(line.trim(), "y" | "yes")))
}

pub(super) fn account(proposal: &ProposalStatus) -> String {
    let ProposalStatus { id, pod, message, set_aside, claims, evidence, .. } = proposal;
    let mut text = format!("Proposal {id}: rebuild {pod}.\n{message}\n\n");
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
    format!(
        "{text}\nWrites set aside: {set_aside}\nClaims replaced, with their volumes retained: {}\n",
        claims.join(", ")
    )
}
