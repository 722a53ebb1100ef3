//! Cures a member that holds another dynamic config than the leader. A member takes the leader's config only if its
//! version is higher than its own, so no restart helps. A reconfig that changes nothing raises the version.

use std::time::Instant;

use zk_exporter::assess::{FindingKind, Member, Standing};
use zk_exporter::membership::{Membership, ServerId};
use zk_exporter::process::duration::show;

use super::repair::{Needs, Repair, Settle};
use crate::layers::model::{Action, Draft, StepKind, Wait};
use crate::layers::safety::{CONFIGS_DIFFER, Consent, Pacing, STABILIZING, Terms, View};

const RECOMMIT: StepKind =
    StepKind { name: "recommit", meaning: "Commits the config again, so that a member which holds another takes it." };

pub static REPAIR: Repair = Repair {
    steps: &[RECOMMIT],
    needs: Needs::DynamicConfig(|view| view.assessment.members.iter().filter_map(|it| draft(view, it)).collect()),
    terms: Terms { beside: &[FindingKind::ConfigDivergent], consent: Consent::Mode, pacing: Pacing::Cooldown },
    grants: &[],
    settle: Settle::ByConfig,
};

fn draft(view: &View<'_>, member: &Member) -> Option<Result<Draft, Wait>> {
    let (id, (since, symptom)) = (member.id?, symptom(view, member)?);
    let (label, stable_for) = (member.label(), view.policy.stable_for);
    // A commit reaches the members at different instants, and any reconfig would have cured it as well as ours.
    let changed = view.tracker.config_changed_at().filter(|&changed| changed > since);
    let due = changed.unwrap_or(since) + stable_for;
    if view.now < due {
        let message =
            format!("Waiting {} to see whether {label} takes the leader's config by itself.", show(stable_for));
        return Some(Err(STABILIZING.because(message).until(due)));
    }
    // One that holds the new version has taken that reconfig, so what differs now is a later edit.
    let own = member.config.as_ref().map(|own| own.version);
    let is_ahead = own.zip(view.leader.zxid).is_some_and(|(own, zxid)| own.0 > zxid.0);
    if own != Some(view.config.version) && (changed.is_some() || is_ahead) {
        return Some(Err(CONFIGS_DIFFER.because(format!(
            "A reconfig does not cure {label}, which {symptom}. Read its log and the leader's. Unless they show \
             another cause, stop it, point its dynamicConfigFile at a file with the leader's server lines and no \
             version in its name, move any .next file aside, and start it. Until then avoid an election, which \
             spreads the highest version."
        ))));
    }
    let (held, right) = (&view.config.servers, &right_config(view).servers);
    let joining: Vec<_> = right.values().filter(|line| held.get(&line.id) != Some(line)).cloned().collect();
    let leaving: Vec<_> = held.keys().copied().filter(|id| !right.contains_key(id)).collect();
    let description = match held == right {
        true => format!("Commit the config again, unchanged, for {label}: it {symptom}."),
        false => format!("Commit the config that {label} and a quorum hold, in place of the leader's own."),
    };
    Some(Ok(Draft::new(RECOMMIT, member, id, Action::Reconfig { joining, leaving }, description)))
}

/// Since when the member has shown signs of another config, and which.
fn symptom(view: &View<'_>, member: &Member) -> Option<(Instant, &'static str)> {
    if let Some(since) = view.tracker.finding_since(FindingKind::ConfigDivergent, &member.address) {
        return Some((since, "holds another config than the leader"));
    }
    // One with a higher version never serves, and so shows no config. The leader turns it away many times a second, and
    // each time it drops its own connections, ours too.
    let id = member.id.filter(|&id| !view.tracker.is_foreign(id))?;
    let runs = member.is_up() || member.errors.values().any(|error| error.reason == zk_exporter::probe::Reason::Empty);
    let since = view.tracker.silent_since(id)?.max(view.tracker.turning_away_since()?);
    runs.then_some((since, "keeps being turned away by the leader, as one with a higher config version is"))
}

/// The leader may be the odd one. Another config of its version is the right one if the members that hold it are a
/// quorum of it, and the leader's differs only in addresses, in dead servers that are not wanted, or in lacking wanted
/// members that serve.
fn right_config<'a>(view: &View<'a>) -> &'a Membership {
    let serving = || view.situation.assessment.members.iter().filter(|member| member.standing == Standing::InQuorum);
    let is_as_wanted = |rival: &Membership, id: ServerId| {
        let wanted = view.wanted().find(|(member, _)| member.id == Some(id)).map(|(_, seat)| seat);
        let (held, serves) = (view.config.seat(id), serving().any(|member| member.id == Some(id)));
        let is_gone = wanted.is_none() && view.listed().all(|it| it.server.id != id || !it.lingers());
        rival.seat(id) == held || (rival.seat(id) == wanted && if held.is_none() { serves } else { is_gone })
    };
    let is_right = |rival: &&Membership| {
        let holders = serving().filter(|member| member.config.as_ref().is_some_and(|own| own.agrees_with(rival)));
        rival.version == view.config.version
            && !rival.agrees_with(view.config)
            && rival.is_quorum(&holders.filter_map(|member| member.id).collect())
            && rival.servers.keys().chain(view.config.servers.keys()).all(|&id| is_as_wanted(rival, id))
    };
    serving().filter_map(|member| member.config.as_ref()).find(is_right).unwrap_or(view.config)
}
