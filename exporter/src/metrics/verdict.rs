//! An assessment as metrics.

use std::time::SystemTime;

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::{Exposition, Family, MetricSet, Scope, mntr};
use crate::assess::{AnyKind, Assessment, Member, Quorum, Standing, Verdict};
use crate::audit;
use crate::membership::Seat;
use crate::probe::{Role, srvr_as_mntr};

/// Declares each family, and a list of them for the reference.
#[macro_export]
macro_rules! families {
    ($list:ident: $($name:ident = $family:expr;)*) => {
        $(static $name: $crate::metrics::Family = $family;)*
        pub static $list: &[&$crate::metrics::Family] = &[$(&$name),*];
    };
}

families! { ENSEMBLE_FAMILIES:
    QUORUM = Family::gauge(
        "zookeeper_ensemble_quorum",
        &["state"],
        "1 for the current state: held, lost (some member answers and no write commits) or unknown (none answers).",
    );
    VOTERS = Family::gauge("zookeeper_ensemble_voters", &[], "Voters in the committed config.");
    HEALTHY_VOTERS = Family::gauge("zookeeper_ensemble_healthy_voters", &[], "Voters that are trusted: in sync with the leader, not stalled, and with its data.");
    LEADERS = Family::gauge("zookeeper_ensemble_leaders", &[], "Members that say that they lead.");
    EPOCH = Family::gauge(
        "zookeeper_ensemble_epoch",
        &[],
        "The leader's epoch, which each election raises. Absent without a leader, for a standalone server and for Keeper.",
    );
    TOLERANCE = Family::gauge(
        "zookeeper_ensemble_failure_tolerance",
        &[],
        "How many more voters may fail, in the worst case, without losing the quorum. 0 while who votes is assumed.",
    );
    COMMITTED_VERSION = Family::gauge(
        "zookeeper_ensemble_config_version",
        &[],
        "The version of the committed config: 0 with reconfig off, and absent while unknown.",
    );
    FINDING = Family::gauge("zookeeper_ensemble_finding", &["kind"], "1 while the ensemble has this finding.");
    CANARY_SUCCESS = Family::gauge(
        "zookeeper_ensemble_canary_success",
        &[],
        "1 if the last canary committed through every declared member that served. Absent without --canary.",
    );
    CANARY_SECONDS = Family::gauge(
        "zookeeper_ensemble_canary_seconds",
        &[],
        "How long the last canary took, or waited in vain, through the slowest member, opening its session included.",
    );
    PROBE_FAILED = Family::gauge(
        "zookeeper_exporter_probe_failed",
        &[],
        "1 if this process could not probe the ensemble, as when it has no file descriptors left. The quorum is \
         then unknown.",
    );
}

families! { MEMBER_FAMILIES:
    UP = Family::gauge("zookeeper_member_up", &[], "1 if the member answers as ZooKeeper at all.");
    RUOK = Family::gauge("zookeeper_member_ruok", &[], "1 if the member says imok, which it also does without a quorum.");
    SERVING = Family::gauge("zookeeper_member_serving", &[], "1 if the member serves clients.");
    VOTING = Family::gauge(
        "zookeeper_member_voting",
        &[],
        "1 if the member has a vote in the committed config. Absent while that is unknown.",
    );
    SAFE_TO_STOP = Family::gauge(
        "zookeeper_member_safe_to_stop",
        &[],
        "1 if a quorum would remain without this member. It holds for one member at a time.",
    );
    ROLE = Family::gauge(
        "zookeeper_member_role",
        &["role"],
        "1 for the role that the member reports: leader, follower, observer, standalone or read_only.",
    );
    INFO = Family::gauge("zookeeper_member_info", &["id", "version"], "The member's server id and ZooKeeper version.");
    MEMBER_FINDING = Family::gauge(
        "zookeeper_member_finding",
        &["kind"],
        "1 while a finding of this kind names the member, and absent otherwise.",
    );
    CONFIG_VERSION = Family::gauge("zookeeper_member_config_version", &[], "The version of the config that the member holds.");
    CONFIG_INFO = Family::gauge(
        "zookeeper_member_config_info",
        &["version", "voters", "observers"],
        "The config that the member holds: its version in hex, and the ids in it.",
    );
    LAG = Family::gauge("zookeeper_member_lag_transactions", &[], "Transactions that the member is behind the leader.");
    PROBE_ERROR = Family::gauge(
        "zookeeper_member_probe_error",
        &["command", "reason"],
        "1 while a command gets no usable reply for this reason, and absent otherwise.",
    );
    DROPPED = Family::gauge(
        "zookeeper_member_mntr_dropped",
        &["reason"],
        "Lines of the mntr reply that were left out as malformed, or because their family was over its limit.",
    );
}

/// Adds all the series of one ensemble. Those of the ensemble itself are present whatever failed.
pub fn record(out: &mut Exposition, scope: &Scope, assessment: &Assessment, set: MetricSet) {
    record_verdict(out, scope, &assessment.clone().into(), set);
}

pub(super) fn record_verdict(out: &mut Exposition, scope: &Scope, assessment: &Verdict, set: MetricSet) {
    out.add(&PROBE_FAILED, scope, &[], assessment.own_failure.is_some());
    if let Some(canary) = &assessment.canary {
        out.add(&CANARY_SUCCESS, scope, &[], canary.has_succeeded());
        canary.duration().into_iter().for_each(|it| out.add(&CANARY_SECONDS, scope, &[], it.as_secs_f64()));
    }
    for state in Quorum::iter() {
        out.add(&QUORUM, scope, &[state.into()], assessment.quorum == state);
    }
    out.add(&VOTERS, scope, &[], assessment.voters as f64);
    out.add(&HEALTHY_VOTERS, scope, &[], assessment.healthy_voters as f64);
    out.add(&LEADERS, scope, &[], assessment.leaders as f64);
    assessment.epoch().into_iter().for_each(|epoch| out.add(&EPOCH, scope, &[], epoch as f64));
    out.add(&TOLERANCE, scope, &[], assessment.failure_tolerance as f64);
    if let Some(config) = assessment.config.as_ref().filter(|config| !config.voters_only) {
        out.add(&COMMITTED_VERSION, scope, &[], config.version.0 as f64);
    }
    let findings = assessment.all_findings();
    for AnyKind { name, .. } in AnyKind::all() {
        out.add(&FINDING, scope, &[name], findings.iter().any(|finding| finding.kind.name == name));
    }
    audit::record(out, scope, &audit::of(assessment, SystemTime::now()));
    for member in &assessment.members {
        let scope = scope.with("member", &member.address);
        if let Some(votes) = assessment.votes(member) {
            out.add(&VOTING, &scope, &[], votes);
        }
        out.add(&SAFE_TO_STOP, &scope, &[], assessment.can_stop(member).is_ok());
        for finding in findings.iter().filter(|finding| finding.members.contains(&member.address)) {
            out.add(&MEMBER_FINDING, &scope, &[finding.kind.name], 1);
        }
        if member.standing != Standing::NotProbed {
            record_replies(out, &scope, member);
            record_figures(out, &scope, member, &assessment.details(member).srvr, set);
        }
    }
}

fn record_replies(out: &mut Exposition, scope: &Scope, member: &Member) {
    out.add(&UP, scope, &[], member.is_up());
    out.add(&RUOK, scope, &[], member.ruok);
    out.add(&SERVING, scope, &[], member.serves_clients());
    for role in Role::iter() {
        out.add(&ROLE, scope, &[role.into()], member.role == Some(role));
    }
    let id = member.id.map(|id| id.to_string()).unwrap_or_default();
    out.add(&INFO, scope, &[&id, member.version.as_deref().unwrap_or_default()], 1);
    if let Some(config) = &member.config {
        let [voters, observers] = [Seat::Voter, Seat::Observer].map(|seat| config.ids(seat).iter().join(","));
        let version = (!config.voters_only).then_some(config.version);
        out.add(&CONFIG_INFO, scope, &[&version.map(|it| it.to_string()).unwrap_or_default(), &voters, &observers], 1);
        version.into_iter().for_each(|version| out.add(&CONFIG_VERSION, scope, &[], version.0 as f64));
    }
    if let Some(lag) = member.lag {
        out.add(&LAG, scope, &[], lag as f64);
    }
    for (word, error) in &member.errors {
        out.add(&PROBE_ERROR, scope, &[word.into(), error.reason.into()], 1);
    }
}

fn record_figures(out: &mut Exposition, scope: &Scope, member: &Member, srvr: &str, set: MetricSet) {
    let translation = match member.mntr() {
        Some(reply) => {
            let translation = mntr::translate(&reply.text, set);
            out.add(&DROPPED, scope, &["malformed"], translation.malformed_lines as f64);
            out.add(&DROPPED, scope, &["over_limit"], translation.dropped_series as f64);
            translation
        }
        None => mntr::translate(&srvr_as_mntr(srvr), set),
    };
    for sample in translation.samples {
        out.add_series(&sample.family, scope, &sample.labels, sample.value);
    }
}
