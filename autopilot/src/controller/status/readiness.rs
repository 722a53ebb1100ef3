//! The `Repairable` condition: whether a step could be taken, as far as that shows without a write to ZooKeeper.

use itertools::Itertools;
use zk_exporter::process::duration::show;

use super::Subject;
use super::conditions::{Verdict, unknown, verdict};
use crate::orders::Orders;
use crate::plan::{Wait, WaitKind, WaitReason, reconfig_disabled};
use crate::report::Report;

pub(super) fn repairable(report: &Report, subject: &Subject<'_>) -> Verdict {
    let Ok(orders) = &report.brief.orders else { return unknown(report) };
    let obstacles = obstacles(report, orders, subject);
    if let Some(first) = obstacles.first() {
        return verdict(false, first.reason, obstacles.iter().map(|wait| &wait.message).unique().join(" "));
    }
    if report.assessment.census.is_none() {
        return unknown(report);
    }
    let access = match (&orders.access.digest, orders.roster.pravega()) {
        (Some(_), _) => "Credentials are given; only a step can show whether they may change the config.",
        (None, Some(_)) => "pravega's operator turns ACLs off, so no credentials are needed.",
        (None, None) => {
            "No credentials are given, so a step will be refused unless the servers have skipACL=yes, which does not \
             show from outside; otherwise set spec.digest."
        }
    };
    verdict(true, "no_obstacle_seen", format!("Reconfig is on, and the leader answers conf and mntr. {access}"))
}

fn obstacles(report: &Report, orders: &Orders, subject: &Subject<'_>) -> Vec<Wait> {
    let is_lasting =
        |wait: &&Wait| wait.reason.kind() == WaitKind::Unrepairable || wait.reason == WaitReason::CredentialsUnusable;
    let mut obstacles: Vec<_> = orders.hold.iter().chain(report.decision.wait()).filter(is_lasting).cloned().collect();
    let leader = report.assessment.leading_member().filter(|leader| !leader.is_keeper());
    let conf = leader.and_then(|leader| leader.probe.as_ref()?.conf.as_ref().ok());
    if conf.and_then(|conf| conf.membership.as_ref()).is_some_and(|it| it.version.is_static() && !it.voters_only) {
        obstacles.push(reconfig_disabled());
    }
    if let Some(least) = conf.and_then(|conf| conf.min_session_timeout).filter(|&it| it > subject.lease_duration / 2) {
        obstacles.push(WaitReason::Unsafe.because(format!(
            "ZooKeeper grants no session shorter than {}. Raise the controller's --lease-duration to twice that.",
            show(least)
        )));
    }
    if let Some(deployment) = orders.roster.deployment().filter(|_| subject.lacks_grant) {
        obstacles.push(WaitReason::Forbidden.because(format!(
            "repairs.restart needs the evictions grant in namespace {}. The other repairs work without it.",
            deployment.namespace
        )));
    }
    obstacles
}
