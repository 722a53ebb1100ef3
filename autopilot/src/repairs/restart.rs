//! Restarts a member that runs and does not join a quorum that is serving.

use zk_exporter::assess::Standing;
use zk_exporter::process::duration::show;

use super::repair::{Needs, Repair, Settle};
use crate::layers::model::{Action, Check, Draft, Grant, StepKind, Wait, wait_reasons};
use crate::layers::safety::{
    Consent, MAX_RESTARTS, MemberPod, NOT_DEAD_YET, Pacing, Terms, View, member_pods, restart_ruled_out,
};

const RESTART: StepKind = StepKind { name: "restart", meaning: "Evicts a member that runs and does not join." };
pub const RESTART_SETTING: &str = "restart";

wait_reasons! {
    /// A member runs and does not join, and `repairs.restart` is off.
    pub RESTART_OFF: Idle = "restart_off", rank 1;
}

pub static REPAIR: Repair = Repair {
    steps: &[RESTART],
    needs: Needs::DynamicConfig(|view| member_pods(view).iter().filter_map(|it| draft(view, it)).collect()),
    terms: Terms { beside: &[], consent: Consent::Setting(RESTART_SETTING, RESTART_OFF), pacing: Pacing::Cooldown },
    grants: &[Grant::EVICT_PODS],
    settle: Settle::ByPod,
};

fn draft(view: &View<'_>, target: &MemberPod<'_>) -> Option<Result<Draft, Wait>> {
    if !target.entry.intent.is_wanted() || target.member.standing != Standing::NotServing || target.pod.terminating {
        return None;
    }
    let (name, dead_after) = (&target.pod.name, show(view.policy.dead_after));
    let due = view.tracker.members.apart_since(&target.member.address)? + view.policy.dead_after;
    let ruled_out = restart_ruled_out(view, target).is_some();
    if !Check::StrandedFor.passes(view.now >= due) {
        let then = if ruled_out { "a rebuild is proposed" } else { "it is restarted" };
        let message = format!("Waiting for {name} to join the quorum; after {dead_after} {then}.");
        return view.consents.settings.contains(RESTART_SETTING).then(|| Err(NOT_DEAD_YET.because(message).until(due)));
    }
    let description = format!(
        "Restart {name}, which has run for {dead_after} without joining the quorum (attempt {} of {MAX_RESTARTS}).",
        target.restarts(view) + 1
    );
    (!ruled_out).then(|| target.draft(RESTART, Action::Restart, description))
}
