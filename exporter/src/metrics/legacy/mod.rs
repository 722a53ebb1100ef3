//! The series of dabealu/zookeeper-exporter, with values that make the alerts written for it fire when they should.

mod figures;
mod key;

use std::borrow::Cow;

pub use figures::MAX_SERIES;

use super::{Exposition, Family, Kind, Scope};
use crate::assess::{Assessment, Member, Quorum, Standing};
use crate::discover::AddressList;
use crate::probe::{Reason, Role, Word};

crate::families! { FAMILIES:
    UP = Family::gauge("zk_up", &[], "1 if the member answers mntr, if only to say that it is not serving.");
    RUOK = Family::gauge("zk_ruok", &[], "1 if the member says imok.");
    LEADER = Family::gauge("zk_server_leader", &[], "1 if the member leads a quorum. 0 for a standalone server.");
    VERSION = Family::gauge("zk_version", &["version"], "The member's ZooKeeper version.");
    PEER_STATE = Family::gauge("zk_peer_state", &["state"], "The first word of the member's peer state, from 3.6 on.");
    DROPPED = Family::gauge(
        "zookeeper_exporter_legacy_dropped",
        &[],
        "Figures from mntr that have no legacy series: the name was taken or unusable, or the member is over its limit.",
    );
}

/// How the series of one ensemble are labelled.
pub struct Labels<'a> {
    /// What comes before `zk_host`.
    pub scope: &'a Scope,
    /// Queries match on `zk_host` as the user typed it. Without this list it is `host:port`.
    pub typed: Option<&'a AddressList>,
}

pub fn record(out: &mut Exposition, labels: &Labels<'_>, assessment: &Assessment) {
    // Many run one exporter beside each member and sum over them, so a discovered member would be counted again.
    for member in assessment.members.iter().filter(|member| member.declared) {
        let typed = labels.typed.and_then(|list| list.spelling(&member.address));
        let scope = labels.scope.with("zk_host", &typed.map_or_else(|| member.address.to_string(), str::to_owned));
        let not_serving = member.errors.get(&Word::Mntr).is_some_and(|error| error.reason == Reason::NotServing);
        // These three are present for a member that is down too, since `== 0` does not match an absent series.
        out.add(&UP, &scope, &[], member.mntr().is_some() || not_serving);
        out.add(&RUOK, &scope, &[], member.ruok);
        out.add(&LEADER, &scope, &[], leads(member, assessment.quorum));
        if let Some(reply) = member.mntr() {
            if let Some(version) = &reply.version {
                out.add(&VERSION, &scope, &[version], 1);
            }
            record_figures(out, &scope, &reply.text);
        }
    }
}

/// The leader of a second ensemble counts, so that `sum(zk_server_leader) > 1` finds a split brain.
/// A leader with `leaderServes=no` is recognised only if its followers are listed too.
fn leads(member: &Member, quorum: Quorum) -> bool {
    let has_quorum = match member.standing {
        Standing::InQuorum => quorum == Quorum::Held,
        standing => standing == Standing::SecondEnsemble,
    };
    has_quorum && member.role == Some(Role::Leader)
}

fn record_figures(out: &mut Exposition, scope: &Scope, reply: &str) {
    let state = reply.lines().find_map(|line| line.strip_prefix("zk_peer_state\t")?.split_whitespace().next());
    if let Some(state) = state.filter(|state| state.len() <= key::MAX_KEY_BYTES && !state.contains(char::is_control)) {
        out.add(&PEER_STATE, scope, &[state], 1);
    }
    let (figures, dropped) = figures::read(reply, |name| FAMILIES.iter().any(|family| family.name == name));
    out.add(&DROPPED, scope, &[], dropped as f64);
    for (key, value) in figures {
        let help = Cow::Borrowed("From mntr, in the server's own unit.");
        let family = Family { name: key.name.into(), kind: Kind::Untyped, labels: &[], help };
        let scope = key.labels.iter().fold(scope.clone(), |scope, (label, value)| scope.with(label, value));
        out.add(&family, &scope, &[], value);
    }
}
