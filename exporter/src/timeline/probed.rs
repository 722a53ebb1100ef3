//! The entries that one probe shows to be open.

use std::hash::Hasher;

use itertools::Itertools;

use super::entry::{Entry, Kind};
use super::time::Time;
use crate::assess::{AnyFinding, FindingKind, Health, Member, Standing, Verdict};
use crate::membership::Membership;

pub(super) fn findings(verdict: &Verdict, now: Time) -> Vec<Entry> {
    let findings = verdict.all_findings().iter().unique_by(|finding| finding.kind.name);
    findings.map(|finding| Entry::new(Kind::Finding, now, finding.kind.name, "", &finding.message)).collect()
}

pub(super) fn absent_members(verdict: &Verdict, now: Time) -> Vec<Entry> {
    let absence = |member: &Member| {
        let state = match member.standing {
            Standing::Down if member.is_frozen() => "accepts connections, and does not answer",
            Standing::Down => "is down",
            Standing::NotServing => "runs, and does not serve",
            Standing::SecondEnsemble => "serves a second ensemble",
            Standing::Deposed => "still leads an earlier epoch",
            _ => return None,
        };
        let message = format!("{} {state}.", capitalised(member));
        Some(Entry::new(Kind::Member, now, "", &member.address.to_string(), &message))
    };
    verdict.members.iter().filter_map(absence).collect()
}

/// `None` where the probe shows no leader that `last` does not tell of.
pub(super) fn election(verdict: &Verdict, last: Option<&Entry>, now: Time) -> Option<Entry> {
    let leader = verdict.leading_member()?;
    let (address, epoch) = (leader.address.to_string(), verdict.epoch().map(|it| it.to_string()).unwrap_or_default());
    let is_same_leader = last.is_some_and(|last| last.member == address);
    if is_same_leader && last.is_some_and(|last| epoch.is_empty() || epoch == last.name) {
        return None;
    }
    let of_epoch = if epoch.is_empty() { String::new() } else { format!(" of epoch {epoch}") };
    let news = match last {
        Some(last) if !is_same_leader => format!("was elected leader{of_epoch}, in place of {}", last.member),
        Some(last) if !last.name.is_empty() => format!("was elected again, as leader{of_epoch}"),
        _ => format!("is the leader{of_epoch}"),
    };
    Some(Entry::new(Kind::Election, now, &epoch, &address, &format!("{} {news}.", capitalised(leader))))
}

/// `None` where no member shows a config, or it is that of `last`. With reconfig off each member spells the lines in its
/// own way, so there only the seats are compared.
pub(super) fn config(verdict: &Verdict, last: Option<&Entry>, now: Time) -> Option<Entry> {
    let config = verdict.config.as_ref()?;
    let lines = lines(config);
    let mut hasher = fnv::FnvHasher::default();
    lines.iter().for_each(|line| hasher.write(line.as_bytes()));
    let name = format!("{}-{:08x}", config.version, hasher.finish() as u32);
    // The AdminServer shows a part of the config, which is no change to the whole.
    if last.is_some_and(|last| last.name == name || (config.voters_only && !last.name.starts_with("0-"))) {
        return None;
    }
    let version = if config.version.is_static() { String::new() } else { format!(" {}", config.version) };
    let mut message = format!("The config{version} has the voters {}.", config.summary());
    if let Some(before) = last.map(|last| &last.lines).filter(|lines| !lines.is_empty()) {
        let only = |these: &[String], those: &[String]| these.iter().filter(|it| !those.contains(it)).join(", ");
        let changes = [("Removed", only(before, &lines)), ("Added", only(&lines, before))];
        let mut changes = changes.iter().filter(|(_, lines)| !lines.is_empty()).peekable();
        message += if changes.peek().is_none() { " No server line has changed." } else { "" };
        message.extend(changes.map(|(verb, lines)| format!(" {verb}: {lines}.")));
    }
    Some(Entry { lines, ..Entry::new(Kind::Config, now, &name, "", &message) }.printable())
}

fn lines(config: &Membership) -> Vec<String> {
    let servers = config.servers.values();
    match config.version.is_static() {
        true => servers.map(|server| format!("server.{} ({})", server.id, server.seat)).collect(),
        false => servers.map(ToString::to_string).collect(),
    }
}

/// The incident that would begin with this probe.
pub(super) fn incident(verdict: &Verdict, now: Time) -> Option<Entry> {
    let mut faults = verdict.all_findings().iter().filter(|finding| is_fault(finding)).peekable();
    let cause = *faults.peek()?;
    let shown: Vec<_> = faults.filter(|it| *it == cause || it.follows_from == Some(cause.kind.name)).collect();
    let members = shown.iter().map(|finding| &finding.members).find(|members| !members.is_empty());
    let (members, message) = (members.into_iter().flatten().join(", "), shown.iter().map(|it| &it.message).join(" "));
    let entry = Entry::new(Kind::Incident, now, cause.kind.name, &members, &message);
    Some(Entry { outcome: cause.kind.health.to_string(), ..entry })
}

/// The other findings can be true of an ensemble for all its life, and would make one incident of that.
fn is_fault(finding: &AnyFinding) -> bool {
    let lasting = [
        FindingKind::NoFailureTolerance,
        FindingKind::MembershipUnknown,
        FindingKind::DuplicateAddress,
        FindingKind::AmbiguousAddress,
        FindingKind::ViewIncomplete,
    ];
    finding.kind.health != Health::Healthy && !lasting.into_iter().any(|kind| finding.kind.name == <&str>::from(kind))
}

fn capitalised(member: &Member) -> String {
    member.id.map_or_else(|| member.address.to_string(), |id| format!("Server {id} ({})", member.address))
}
