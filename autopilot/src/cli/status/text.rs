//! Statuses for a terminal.

use std::cmp::Reverse;

use itertools::Itertools;
use kube::ResourceExt;
use zk_exporter::assess::Health;
use zk_exporter::check::{columns, finding, paragraph};
use zk_exporter::timeline::outcome_in_words;

use crate::layers::cli::approve::account;
use crate::layers::crd::{EnsembleStatus, MemberStatus, ZookeeperEnsemble};
use crate::layers::model::StopRecord;
use crate::layers::safety::APPROVAL;

pub struct Row<'a> {
    pub resource: &'a ZookeeperEnsemble,
    /// Whether no controller holds its Lease.
    pub is_stale: bool,
}

impl Row<'_> {
    fn current_status(&self) -> Option<&EnsembleStatus> {
        if self.is_stale { None } else { self.resource.status.as_ref() }
    }

    pub fn health(&self) -> Health {
        let Some(status) = self.current_status() else { return Health::Unknown };
        let healthy = status.conditions.iter().find(|condition| condition.type_ == "Healthy");
        match healthy.map(|condition| (condition.status.as_str(), condition.reason.as_str())) {
            Some(("True", _)) => Health::Healthy,
            Some(("False", "QuorumLost" | "SplitBrain" | "WritesStalled" | "HistoryLost")) => Health::Critical,
            Some(("False", _)) => Health::Degraded,
            _ => Health::Unknown,
        }
    }

    fn mode(&self) -> String {
        let asked = self.resource.spec.mode;
        match self.resource.status.as_ref().and_then(|status| status.mode).filter(|&mode| mode < asked) {
            Some(mode) => format!("{mode:?} (by --max-mode)"),
            None => format!("{asked:?}"),
        }
    }
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// The reason that `kubectl get` shows, and then the proposal or the step that is next.
fn waiting(status: &EnsembleStatus) -> String {
    let reason = cell(status.waiting.as_ref().map(|waiting| &waiting.reason));
    match (&status.proposal, &status.next_step) {
        (Some(_), _) if reason != APPROVAL.name => format!("{reason} (proposal)"),
        (None, Some(next)) => format!("{reason} ({})", next.step),
        _ => reason,
    }
}

/// The worst first.
pub fn fleet(rows: &[Row<'_>]) -> String {
    let line = |row: &Row<'_>| {
        let status = row.current_status();
        [
            cell(row.resource.namespace()),
            row.resource.name_any(),
            row.health().to_string(),
            cell(status.map(|it| format!("{}/{}", it.healthy_voters, it.voters))),
            cell(status.map(|it| it.failure_tolerance)),
            row.mode(),
            status.map_or_else(|| "no controller".to_owned(), waiting),
            cell(
                status.map(|it| it.findings.iter().map(|finding| &finding.kind).join(",")).filter(|it| !it.is_empty()),
            ),
        ]
    };
    let header = ["namespace", "name", "health", "voters", "tolerance", "mode", "waiting", "findings"];
    columns(header, rows.iter().sorted_by_key(|row| Reverse(row.health())).map(line)) + "\n"
}

pub fn ensemble(row: &Row<'_>) -> String {
    let Some(status) = &row.resource.status else {
        return "UNKNOWN: no controller has written a status. Check that one runs, and that its --namespace and \
                --selector cover this resource.\n"
            .to_owned();
    };
    let EnsembleStatus { quorum, healthy_voters, voters, failure_tolerance, members, .. } = status;
    let mut text = format!("{}: ", row.health().to_string().to_uppercase());
    if row.is_stale {
        text += "no controller holds the Lease, so what follows may be out of date.\nLast seen: ";
    }
    text += &format!("quorum {quorum}");
    if quorum == "held" {
        text += &format!(", healthy voters {healthy_voters} of {voters}, failure tolerance {failure_tolerance}");
    }
    let header = ["member", "id", "state", "role", "vote", "config", "its voters", "node"];
    text += &format!("\n\n{}\n", columns(header, members.iter().map(member)));
    let section = |title: &str, body: &str| format!("\n{title}\n{}\n", paragraph(body));
    text.extend(members.iter().filter_map(|it| Some(section(&it.address, it.cause.as_ref()?))));
    let timeline = status.read_timeline(None).unwrap_or_default();
    let since = |kind| timeline.finding_since(kind).map(|it| format!(", since {}", timeline.since_in_words(it)));
    let heading = |kind| format!("{kind}{}", since(kind).unwrap_or_default());
    text.extend(status.findings.iter().map(|it| finding(&heading(&it.kind), &it.message, &it.advice)));
    if let Some(recovery) = &status.recovery {
        text += &section("To recover", &recovery.message);
        text.extend(recovery.commands.iter().map(|command| format!("    {command}\n")));
    }
    text += &format!("\nMode: {}\n", row.mode());
    let shown = status.conditions.iter().filter(|condition| ["Repairable", "Guarded"].contains(&&*condition.type_));
    text.extend(shown.map(|it| section(&format!("{}: {}", it.type_, it.status), &it.message)));
    let stop =
        |it: &StopRecord| format!("By {}, at {:.0}. Until it is trusted, no trusted voter is stopped.", it.by, it.time);
    text.extend(status.stops.iter().map(|it| section(&format!("Stopped: {}", it.member), &stop(it))));
    text.extend(status.held_rollout.iter().map(|it| section(&format!("The rollout waits at {}", it.pod), &it.message)));
    text.extend(status.next_step.iter().map(|it| section(&format!("Next step: {}", it.step), &it.message)));
    text.extend(status.waiting.iter().map(|it| section(&format!("Waiting: {}", it.reason), &it.message)));
    let is_idle = !status.is_condition_true("Blocked") && !status.is_condition_true("Repairing");
    text.extend(timeline.wait().map(|wait| paragraph(&wait.in_words(is_idle)) + "\n"));
    text.extend(status.proposal.iter().map(|proposal| format!("\n{}", account(proposal))));
    if !status.recent_steps.is_empty() {
        text += "\nRecent steps\n";
        text.extend(
            status
                .recent_steps
                .iter()
                .map(|it| format!("  {}  {}: {}\n", it.time, outcome_in_words(&it.outcome), it.message)),
        );
    }
    text
}

fn member(member: &MemberStatus) -> [String; 8] {
    [
        member.address.clone(),
        cell(member.id),
        member.state.clone(),
        cell(member.role.as_ref()),
        cell((!member.vote_unknown).then_some(if member.voting { "yes" } else { "no" })),
        cell(member.config_version.as_ref()),
        cell(member.config.as_ref()),
        cell(member.node.as_ref()),
    ]
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::layers::crd::{ProposalStatus, Waiting};

    #[test]
    fn a_proposal_does_not_replace_the_reason_that_kubectl_shows() {
        let proposal =
            json!({"id": "", "pod": "", "member": "", "cause": "", "message": "", "setAside": "", "claims": []});
        let proposal: ProposalStatus = from_value(proposal).unwrap();
        for (reason, shown) in [("second_ensemble", "second_ensemble (proposal)"), ("approval", "approval")] {
            let (reason, proposal) =
                (Some(Waiting { reason: reason.into(), message: String::new() }), Some(proposal.clone()));
            assert_eq!(waiting(&EnsembleStatus { waiting: reason, proposal, ..EnsembleStatus::default() }), shown);
        }
    }
}
