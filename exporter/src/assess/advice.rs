//! Fits a finding's advice to the ensemble as it is. The first sentence is the thing to do first.

use itertools::Itertools;

use super::addresses::unresolved;
use super::rejections::closes_every_connection;
use super::stalls::{MEMBER_STALLED, WRITES_STALLED};
use super::{AnyFinding, AnyKind, FindingKind, Health, Member, Quorum, Standing, Verdict};
use crate::membership::{Seat, majority};
use crate::probe::{Reason, Word};

const NEVER_FORCE: &str = "Do not wipe data, start members on empty disks or shrink the config to force a quorum: that \
                           can lose acknowledged writes.";
const RECOVER: &str = "If disks or hosts are gone for good, run `zk-autopilot recover`, which only inspects and \
                       proposes until you approve.";

pub(super) fn fit(finding: &AnyFinding, verdict: &Verdict) -> AnyFinding {
    let members = finding.members.iter().filter_map(|address| verdict.member_at(address)).collect_vec();
    let mut finding = finding.clone();
    let is_stalled = verdict.any_finding(WRITES_STALLED).is_some();
    let advice = match FindingKind::named(finding.kind.name) {
        Some(FindingKind::QuorumLost) if is_stalled => Some(format!("End the stall first. {NEVER_FORCE}")),
        Some(FindingKind::QuorumLost) => Some(quorum_lost(verdict)),
        Some(FindingKind::QuorumUnknown) => quorum_unknown(verdict),
        Some(FindingKind::SplitBrain) => {
            finding.message = sides(verdict).unwrap_or(finding.message);
            None
        }
        Some(FindingKind::MemberDown | FindingKind::MemberStranded)
            if members.iter().any(|member| verdict.holds_lost_history(member)) =>
        {
            Some("Leave it as it is, and run `zk-autopilot recover`: it may have the only copy of the data.".to_owned())
        }
        Some(FindingKind::MemberDown) => Some(format!("{}{}", only_copy(verdict), member_down(verdict, &members))),
        Some(FindingKind::MemberStranded) if members.iter().all(|member| member.standing == Standing::NotServing) => {
            Some(format!("{}{}", only_copy(verdict), member_stranded(verdict)))
        }
        Some(FindingKind::MemberNotVoting) => member_not_voting(verdict, &members),
        Some(FindingKind::ConfigDivergent) => reconfig_is_on(verdict).map(|is_on| config_divergent(is_on).into()),
        Some(FindingKind::MembershipUnknown) if verdict.voters_are_assumed() => {
            finding.kind = AnyKind { health: Health::Unknown, ..finding.kind };
            None
        }
        None if finding.is(WRITES_STALLED) => Some(writes_stalled(verdict, &members)),
        _ => None,
    };
    AnyFinding { advice: advice.unwrap_or(finding.advice), ..finding }
}

fn labels<'a>(members: impl IntoIterator<Item = &'a &'a Member>) -> String {
    members.into_iter().map(|member| member.label()).join(" and ")
}

/// Unknown without a config, or with the AdminServer's, which has no version.
fn reconfig_is_on(verdict: &Verdict) -> Option<bool> {
    verdict.config.as_ref().filter(|config| !config.voters_only).map(|config| !config.version.is_static())
}

fn writes_stalled(verdict: &Verdict, leader: &[&Member]) -> String {
    let stalled = verdict.any_finding(MEMBER_STALLED).into_iter().flat_map(|finding| &finding.members);
    let stalled = stalled.filter_map(|address| verdict.member_at(address)).collect_vec();
    let silent = silent_voters(verdict);
    let restart = format!(
        "Take a thread dump of {} and check its disk, then restart it on its own data.",
        labels(if stalled.is_empty() { leader } else { &stalled })
    );
    match silent.is_empty() {
        true => format!("{restart} The others then elect a leader, or go on with this one."),
        false => format!(
            "Bring back {}, whose acknowledgements are missing. If writes still wait: {restart}",
            labels(&silent)
        ),
    }
}

fn silent_voters(verdict: &Verdict) -> Vec<&Member> {
    verdict
        .members
        .iter()
        .filter(|member| member.standing == Standing::Down && member.seat != Some(Seat::Observer))
        .collect()
}

fn quorum_lost(verdict: &Verdict) -> String {
    let may_vote = |member: &&Member| member.is_counted() && member.is_up() && member.seat != Some(Seat::Observer);
    let (running, silent) = (verdict.members.iter().filter(may_vote).count(), silent_voters(verdict));
    let first = if running >= majority(verdict.voters) || silent.is_empty() {
        format!(
            "{}Check that the running voters resolve each other's names, reach each other's election and quorum ports, \
             and list the same servers: enough of them run for a quorum. If all that holds, an election listener may \
             have died; restart them one at a time, on their own data.",
            names(verdict)
        )
    } else if silent.iter().any(|member| member.is_frozen()) {
        let frozen = silent.iter().filter(|member| member.is_frozen());
        format!("Look at {}: frozen or starting, not stopped. Then bring back the other voters.", labels(frozen))
    } else {
        "Start the stopped voters on their own data. If one exits again, the end of its log says why.".to_owned()
    };
    format!("{first} {NEVER_FORCE} {RECOVER}")
}

fn quorum_unknown(verdict: &Verdict) -> Option<String> {
    if verdict.nothing_listens() {
        Some("Check that the members run, and on these ports: nothing listens on any of them.".to_owned())
    } else if verdict.members.iter().all(Member::is_frozen) {
        Some("Check whether these are TLS ports, which need --tls. If not, every member is frozen or starting.".into())
    } else {
        None
    }
}

fn reason(member: &Member) -> Option<Reason> {
    member.errors.get(&Word::Srvr).map(|error| error.reason)
}

fn member_down(verdict: &Verdict, members: &[&Member]) -> String {
    let cures = members.iter().into_group_map_by(|member| bring_back(member));
    let cure = |(cure, members): (&&str, &Vec<&&Member>)| match cures.len() {
        1 => (*cure).to_owned(),
        _ => format!("For {}: {cure}", labels(members.iter().copied())),
    };
    let cures = cures.iter().sorted_by_key(|(_, members)| &members[0].address).map(cure).join(" ");
    let may_have_left = members.iter().any(|member| !member.is_frozen() && !closes_every_connection(member));
    let leaving = match reconfig_is_on(verdict) {
        _ if verdict.quorum != Quorum::Held || !may_have_left => "",
        Some(true) => " If it has left for good, take it off the list and remove it with a reconfig.",
        _ => " If it has left for good, take it off the list and out of every member's server lines.",
    };
    cures + leaving
}

fn bring_back(member: &Member) -> &'static str {
    match reason(member) {
        _ if member.is_frozen() => {
            "Look at its process, which is not stopped. If its log shows it loading a snapshot, wait. Otherwise take a \
             thread dump, look for a long garbage collection, swapping or a hung disk, and restart it."
        }
        Some(Reason::Refused) => FindingKind::MemberDown.advice(),
        Some(Reason::Dns) => {
            "Make its name resolve. If the other members cannot resolve it either, it cannot join them."
        }
        Some(Reason::Empty) => {
            "Check whether this host has used up its maxClientCnxns, or reaches a proxy that has nothing behind it."
        }
        Some(Reason::Tls) => "Check the TLS settings on both sides, and whether a certificate has expired.",
        Some(Reason::NoAddress) => "Find out why it has no running pod.",
        Some(Reason::NotWhitelisted) => "Allow srvr in its 4lw.commands.whitelist.",
        Some(Reason::Malformed | Reason::TooLarge | Reason::PeerPort) => "Check that this is its client port.",
        _ => "Check that its host is up, and that this host can reach its client port.",
    }
}

/// A sentence to go first, or nothing.
fn names(verdict: &Verdict) -> String {
    let lost = verdict.config.iter().flat_map(|config| unresolved(config, &verdict.names)).join(" and ");
    match lost.is_empty() {
        true => String::new(),
        false => format!("Make {lost} resolve: unlike the other servers' names, it does not resolve from here. "),
    }
}

/// Sentences to go first, or nothing. From outside, an emptied majority can look just like a new ensemble.
fn only_copy(verdict: &Verdict) -> &'static str {
    match verdict.leading_member().is_some_and(Member::is_nearly_empty) {
        true => {
            "If this ensemble has held data, run `zk-autopilot recover`, and do not start, restart or wipe this \
             member: those that serve are empty, so it may have the only copy. Otherwise: "
        }
        false => "",
    }
}

fn member_stranded(verdict: &Verdict) -> String {
    let lines = match reconfig_is_on(verdict) {
        Some(true) => {
            "If its dynamic config lists other voters than the leader's, or has a higher version, stop it and give it \
             the leader's server lines in a file with no version. Move any .next file aside."
        }
        _ => "Its server lines must be those of the leader.",
    };
    format!("{}{} {lines}", names(verdict), FindingKind::MemberStranded.advice())
}

fn member_not_voting(verdict: &Verdict, members: &[&Member]) -> Option<String> {
    let misnumbered = members.iter().find_map(|member| {
        let listed = super::identity::line_at(verdict.config.as_ref()?, &member.address)?;
        (Some(listed) != member.id).then(|| {
            format!("Check the myid of {}: the config lists server {listed} at that address. ", member.label())
        })
    });
    let cure = match reconfig_is_on(verdict)? {
        true => {
            "Give it a vote with `reconfig -add`, or let zk-autopilot do so. Do not restart a member that is absent \
             from the config first: it may refuse to start."
        }
        false => {
            "Add its line as a participant to every member's config file, and restart them one at a time, the leader \
             last. `zk-autopilot plan` prints the steps."
        }
    };
    Some(misnumbered.unwrap_or_default() + cure)
}

fn config_divergent(reconfig_is_on: bool) -> &'static str {
    match reconfig_is_on {
        true => "Send a reconfig that changes nothing, or let zk-autopilot do so. A restart may not help.",
        false => {
            "Give every member the same server lines, and restart them one at a time, the leader last. Ask `check \
             --can-stop` before each: until then each member judges the quorum by its own list."
        }
    }
}

/// Neither side is called the real one: that of most members may be the one that began on empty disks.
fn sides(verdict: &Verdict) -> Option<String> {
    let sizes = &verdict.trends.history.sizes;
    let side = |side: &super::Side<'_>| {
        let first = side.leader.iter().chain(&side.followers).next()?;
        let size = sizes.get(&first.address).copied().or(first.znodes)?;
        let voters = first.config.as_ref().map(|config| format!(", with voters {}", config.summary()));
        let members = labels(side.leader.iter().chain(&side.followers));
        Some((size, format!("{size} znodes on {members}{}", voters.unwrap_or_default())))
    };
    let sides: Vec<_> = super::sides(verdict).iter().map(side).collect::<Option<_>>()?;
    let warning = match sides.iter().skip(1).any(|(size, _)| *size > sides[0].0) {
        true => " The side that most members serve does not have the most data.",
        false => "",
    };
    Some(format!("The members serve {} ensembles: {}.{warning}", sides.len(), sides.iter().map(|it| &it.1).join("; ")))
}
