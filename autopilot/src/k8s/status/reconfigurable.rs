//! The `Reconfigurable` condition, and what stands in the way of every repair or of a reconfig.

use itertools::Itertools;
use zk_exporter::assess::Member;
use zk_exporter::probe::Role;
use zk_exporter::process::duration::show;

use super::subject::Subject;
use super::verdict::{Verdict, unknown, verdict};
use crate::layers::k8s::secrets::CREDENTIALS_UNUSABLE;
use crate::layers::k8s::workload::FOREIGN_DEPLOYER;
use crate::layers::model::{DesiredState, Wait, WaitKind, WaitReason};
use crate::layers::report::Report;
use crate::layers::safety::{
    LEADER_UNREADABLE, RECONFIG_DISABLED, SECURE_CLIENT_LINES, UNSAFE, WEIGHTED_QUORUM, require_changeable,
};

/// The planner's reasons that rule out no eviction.
const OF_RECONFIGS: [WaitReason; 5] =
    [FOREIGN_DEPLOYER, RECONFIG_DISABLED, LEADER_UNREADABLE, WEIGHTED_QUORUM, SECURE_CLIENT_LINES];

/// A reason in snake case, and a message.
#[derive(Clone)]
pub(super) struct Obstacle(pub &'static str, pub String);

impl From<Wait> for Obstacle {
    fn from(wait: Wait) -> Self {
        Self(wait.reason.name, wait.message)
    }
}

pub(super) fn messages<'a>(obstacles: impl IntoIterator<Item = &'a Obstacle>) -> String {
    obstacles.into_iter().map(|Obstacle(_, message)| message).unique().join(" ")
}

pub(super) fn reconfigurable(report: &Report, subject: &Subject<'_>) -> Verdict {
    let Ok(desired) = &report.spec.desired else { return unknown(report) };
    let mut obstacles = [of_every_repair(report, desired, subject), of_reconfigs(report, desired)].concat();
    // `scale` waits that one out, so it must hide no other.
    obstacles.sort_by_key(|Obstacle(reason, _)| *reason == LEADER_UNREADABLE.name);
    match obstacles.first() {
        Some(Obstacle(reason, _)) => verdict(false, reason, messages(&obstacles)),
        None if report.assessment.census.is_none() => unknown(report),
        None => verdict(true, "no_obstacle_seen", can_reconfigure(desired)),
    }
}

pub(super) fn can_reconfigure(desired: &DesiredState) -> String {
    let access = match (&desired.access.digest, desired.members.pravega()) {
        (Some(_), _) => "Credentials are given; only a step can show whether they may change the config.",
        (None, Some(_)) => "pravega's operator turns ACLs off, so no credentials are needed.",
        (None, None) => {
            "No credentials are given, so a step will be refused unless the servers have skipACL=yes, which does not \
             show from outside; otherwise set spec.digest or spec.sasl."
        }
    };
    format!("Reconfig is on, and the leader answers conf and mntr. {access}")
}

pub(super) fn of_every_repair(report: &Report, desired: &DesiredState, subject: &Subject<'_>) -> Vec<Obstacle> {
    let is_lasting = |wait: &&Wait| wait.reason.kind == WaitKind::Unrepairable || wait.reason == CREDENTIALS_UNUSABLE;
    let waiting = report.decision.wait().filter(|wait| !OF_RECONFIGS.contains(&wait.reason));
    let conf = leader(report).and_then(Member::conf);
    let too_long = conf.and_then(|conf| conf.min_session_timeout).filter(|&it| it > subject.lease_duration / 2);
    let unfenced = too_long.map(|least| {
        UNSAFE.because(format!(
            "ZooKeeper grants no session shorter than {}. Raise the controller's --lease-duration to twice that.",
            show(least)
        ))
    });
    desired.hold.iter().chain(waiting).filter(is_lasting).cloned().chain(unfenced).map(Obstacle::from).collect()
}

/// The planner's own reason comes first, so that it is the one that `kubectl get` shows. The planner gives none while
/// it waits for another repair.
pub(super) fn of_reconfigs(report: &Report, desired: &DesiredState) -> Vec<Obstacle> {
    let waiting = report.decision.wait().filter(|wait| OF_RECONFIGS.contains(&wait.reason));
    let deployer = desired.members.stateful_set().and_then(|set| set.static_deployer.as_ref());
    let given = waiting.into_iter().chain(deployer).cloned().map(Obstacle::from);
    let seen = leader(report).filter(|_| deployer.is_none()).and_then(|leader| of_leader(report, leader));
    given.chain(seen).unique_by(|Obstacle(reason, _)| *reason).collect()
}

fn of_leader(report: &Report, leader: &Member) -> Option<Obstacle> {
    let unreadable = || LEADER_UNREADABLE.because("A reconfig needs conf and mntr in 4lw.commands.whitelist.").into();
    let Some(config) = leader.config.as_ref().filter(|config| !config.voters_only) else { return Some(unreadable()) };
    let refusal = require_changeable(&report.assessment, config).err();
    refusal.map(Obstacle::from).or_else(|| report.assessment.census.is_none().then(unreadable))
}

fn leader(report: &Report) -> Option<&Member> {
    report.assessment.leading_member().filter(|leader| !leader.is_keeper() && leader.role != Some(Role::Standalone))
}
