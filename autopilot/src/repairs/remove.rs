//! Takes members that have left out of the config.

use zk_exporter::membership::Seat;
use zk_exporter::process::duration::show;

use super::demote::DEMOTE;
use super::repair::{Needs, Repair, Settle};
use crate::layers::model::{Draft, Intent, StepKind, Wait, wait_reasons};
use crate::layers::safety::{ConfigMember, Consent, Pacing, Terms, View};

const REMOVE: StepKind = StepKind { name: "remove", meaning: "Takes a dead member out of the config." };

wait_reasons! {
    /// A member that is not wanted is still running, or its pod still exists.
    pub UNWANTED_MEMBER: Idle = "unwanted_member", rank 4;
}

pub static REPAIR: Repair = Repair {
    steps: &[REMOVE, DEMOTE],
    needs: Needs::DynamicConfig(|view| view.listed().filter_map(|it| draft(view, it)).collect()),
    terms: Terms { beside: &[], consent: Consent::Mode, pacing: Pacing::Cooldown },
    grants: &[],
    settle: Settle::ByConfig,
};

fn draft(view: &View<'_>, it: ConfigMember<'_>) -> Option<Result<Draft, Wait>> {
    let label = || it.member.label();
    let wait = |message: String| Err(UNWANTED_MEMBER.because(message));
    Some(match (it.intent(), it.serves()) {
        (Intent::Voter, false) => {
            let remove_after = show(view.policy.remove_after?);
            Ok(it.leave(REMOVE, format!("Remove {}, after {remove_after} out of the quorum.", label())))
        }
        (Intent::Voter | Intent::Observer, _) => return None,
        (Intent::Retired, true) if it.votes() => return None,
        (Intent::Retired, true) => {
            wait(format!("Waiting for {} to be stopped: it is retired and has no vote.", label()))
        }
        (Intent::Unwanted, true) => wait(format!(
            "Leaving {} alone: it is not wanted, but it is running. Declare it, retire it or stop it.",
            label()
        )),
        _ if !it.lingers() => Ok(it.leave(REMOVE, format!("Remove {}: it has stopped, and is not wanted.", label()))),
        _ if it.votes() => {
            let description =
                format!("Demote {} to observer: it is not wanted, does not serve, and is not gone yet.", label());
            Ok(it.seat_as(DEMOTE, Seat::Observer, description))
        }
        _ => wait(format!("Waiting for {} to be gone, to remove it.", label())),
    })
}
