//! Cures a member that holds another dynamic config than the leader. A member takes the leader's config only if its
//! version is higher than its own, so no restart helps. A reconfig that changes nothing raises the version.

use std::time::Instant;

use zk_exporter::assess::{FindingKind, Member, Standing};
use zk_exporter::membership::{Membership, Seat, Server, ServerId};
use zk_exporter::process::duration::show;

use super::repair::{Needs, Repair, Settle};
use crate::layers::model::{Action, Draft, Setting, StepKind, Wait};
use crate::layers::safety::{
    CONFIGS_DIFFER, Consent, Managed, Pacing, STABILIZING, Terms, View, config_fault, leads_to, managed,
};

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
    let is_in_files =
        |it: &Managed<'_>| it.id == Some(id) && it.local().is_some() && config_fault(view.situation, it).is_some();
    if member.role.is_none() && view.consents.allows(Setting::Config) && managed(view.situation).iter().any(is_in_files)
    {
        return None;
    }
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
    Some(corrections(view).map(|(joining, leaving)| {
        let description = match joining.is_empty() && leaving.is_empty() {
            true => format!("Commit the config again, unchanged, for {label}: it {symptom}."),
            false => format!("Commit the config that {label} and a quorum hold, in place of the leader's own."),
        };
        Draft::new(RECOMMIT, member, id, Action::Reconfig { joining, leaving }, description)
    }))
}

/// Since when the member has shown signs of another config, and which.
fn symptom(view: &View<'_>, member: &Member) -> Option<(Instant, &'static str)> {
    if let Some(since) = view.tracker.finding_since(FindingKind::ConfigDivergent, &member.address) {
        return Some((since, "holds another config than the leader"));
    }
    // One with a higher version never serves, and so shows no config. The leader turns it away many times a second.
    let since = view.tracker.turned_away_since(member)?;
    let symptom = "keeps being turned away by the leader, as one with a higher config version is";
    (!view.tracker.is_foreign(member.id?)).then_some((since, symptom))
}

/// The leader may be the odd one. These lines and removals make its config the one that a quorum holds.
fn corrections(view: &View<'_>) -> Result<(Vec<Server>, Vec<ServerId>), Wait> {
    let undecided = |member: &Member, what: &str, cure: &str| {
        let label = member.label();
        CONFIGS_DIFFER.because(format!("The members' configs disagree on {what} of {label}. To settle that, {cure}."))
    };
    let (held, rival) = (&view.config.servers, rivals(view).find(|rival| is_right(view, rival)));
    let mut joining = Vec::new();
    for (member, _) in view.wanted() {
        let is_its = |line: &&Server| member.id == Some(line.id) || leads_to(line, member);
        let has_vote = |config: &Membership| config.servers.values().filter(is_its).any(|it| it.seat == Seat::Voter);
        if member.standing != Standing::InQuorum && !has_vote(view.config) && rivals(view).any(has_vote) {
            return Err(undecided(member, "the vote", "start it, or stop declaring it"));
        }
        let Some(theirs) = rival.and_then(|rival| rival.servers.get(&member.id?)) else { continue };
        match held.get(&theirs.id) {
            Some(ours) if leads_to(ours, member) => {}
            _ if leads_to(theirs, member) => joining.push(theirs.clone()),
            Some(ours) if ours.is_same_peer(theirs) => {}
            _ => return Err(undecided(member, "the address", "give it the right line with `reconfig -add`")),
        }
    }
    Ok((joining, held.keys().copied().filter(|&id| rival.is_some_and(|it| it.seat(id).is_none())).collect()))
}

/// The other configs of the leader's version.
fn rivals<'a>(view: &View<'a>) -> impl Iterator<Item = &'a Membership> + use<'a> {
    let config = view.config;
    let is_rival = move |other: &&Membership| other.version == config.version && !other.agrees_with(config);
    view.assessment.serving().filter_map(|member| member.config.as_ref()).filter(is_rival)
}

/// Whether the members that hold it are a quorum of it, and the leader's differs only in addresses, in servers that are
/// gone and not wanted, or in lacking wanted members that serve.
fn is_right(view: &View<'_>, rival: &Membership) -> bool {
    let is_as_wanted = |&id: &ServerId| {
        let wanted = view.wanted().find(|(member, _)| member.id == Some(id)).map(|(_, seat)| seat);
        let (held, serves) = (view.config.seat(id), view.assessment.serving().any(|member| member.id == Some(id)));
        let is_gone = wanted.is_none() && view.listed().all(|it| it.server.id != id || !it.lingers());
        rival.seat(id) == held || (rival.seat(id) == wanted && if held.is_none() { serves } else { is_gone })
    };
    let holders =
        view.assessment.serving().filter(|member| member.config.as_ref().is_some_and(|own| own.agrees_with(rival)));
    rival.is_quorum(&holders.filter_map(|member| member.id).collect())
        && rival.servers.keys().chain(view.config.servers.keys()).all(is_as_wanted)
}
