//! A status as the page of a standby shows it.

use zk_exporter::timeline::Timeline;
use zk_exporter::web::page::{Autopilot, NextStep, Rebuild};

use crate::layers::crd::{self, EnsembleStatus, ProposalStatus, StepRecord};
use crate::layers::model::{Key, Proposal, WaitReason};
use crate::layers::report::{HolderReport, RECENT_STEPS, approve_command, known_step, past_step, waiting};

/// `None` if no replica has written it, or the one that has is `identity`.
pub fn holder_report(key: &Key, status: EnsembleStatus, identity: &str) -> Option<HolderReport> {
    let is_blocked = status.is_condition_true("Blocked");
    let EnsembleStatus { holder, mode, next_step, proposal, recent_steps, timeline, findings, .. } = status;
    let wait = status
        .waiting
        .and_then(|it| Some(WaitReason::all().find(|known| known.name == it.reason)?.because(it.message)));
    let rebuild = |ProposalStatus { pod, message, set_aside, claims, .. }| Rebuild {
        pod,
        message,
        set_aside,
        claims,
        command: approve_command(key),
    };
    let steps = recent_steps.iter().rev().take(RECENT_STEPS).filter_map(StepRecord::entry);
    let autopilot = Autopilot {
        mode: mode.map(|mode| format!("{mode:?}")),
        next_step: next_step.map(|crd::NextStep { step, member, message }| NextStep {
            step: known_step(&step),
            member,
            message,
        }),
        waiting: wait.map(|wait| waiting(&wait, is_blocked)),
        proposal: proposal.filter(|it| it.cause != Proposal::HUNG).map(rebuild),
        recent_steps: steps.map(|entry| past_step(&entry)).collect(),
        ..Autopilot::default()
    };
    let wait = Timeline::decode(&timeline.json()).ok().and_then(|timeline| timeline.wait().cloned());
    let findings = findings.into_iter().map(|finding| (finding.kind, finding.message)).collect();
    (!holder.is_empty() && holder != identity).then_some(HolderReport { name: holder, autopilot, wait, findings })
}
