//! What a recovery may lose.

use itertools::Itertools;
use zk_exporter::membership::Membership;

use super::config::{Present, ids};
use super::member::{Condition, Member, listed};
use super::sides::{Side, are_one_history};

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Loss {
    pub is_certainly_nothing: bool,
    pub message: String,
}

/// `present` has the survivor first, and `others` are the sides that are not kept.
pub(super) fn loss(present: &[Present<'_>], others: &[&Side<'_>], members: &[Member]) -> Loss {
    let survivor = &present[0];
    let witnesses = present.iter().filter(|it| it.keeps_data && !it.disk.may_have_forgotten).collect_vec();
    // A write that none of them has was acknowledged by a quorum of the rest.
    let is_met = |config: &Membership| {
        let voters = witnesses.iter().copied().filter(|witness| witness.votes_in(config));
        !config.is_quorum(&(&config.voters() - &ids(voters)))
    };
    let kept = present.iter().filter(|it| it.keeps_data);
    let version = kept.clone().filter_map(|it| Some(it.disk.config()?.version)).max();
    let configs = kept.flat_map(|it| it.disk.config.iter().chain(&it.disk.next)).map(|lines| &lines.0);
    let mut configs = configs.filter(|config| Some(config.version) >= version).peekable();
    let serves = survivor.member.ensemble().is_some();
    let is_certain = serves || (configs.peek().is_some() && configs.all(is_met));

    let set_aside = others.iter().filter(|side| side.serves() || side.last_change().is_some());
    let mut sentences = set_aside
        .map(|side| format!("Every write to {}, until it is stopped: {}.", side.names(), side.summary()))
        .collect_vec();
    let is_certainly_nothing = is_certain && sentences.is_empty();
    let (name, zxid) = (survivor.name(), survivor.disk.zxid());
    let nothing = if is_certainly_nothing { "Nothing".to_owned() } else { format!("Nothing of the history of {name}") };
    let names = listed(witnesses.iter().map(|witness| witness.name()).sorted());
    sentences.push(match is_certain {
        true if serves => format!("{nothing}: it serves, and keeps its data."),
        true => format!("{nothing}: every quorum had one of the intact disks, those of {names}."),
        false => format!(
            "Any write after zxid {zxid} that the other voters acknowledged without {name}. The disks that were \
             inspected cannot show whether there was one."
        ),
    });
    for (member, disk) in members.iter().filter_map(|member| Some((member.name(), member.disk()?))) {
        if matches!(disk.condition, Condition::Damaged(_)) && !serves && disk.last_zxid > zxid.0 {
            let history = if are_one_history(disk, survivor.disk) { "" } else { ", in another history" };
            sentences.push(format!("The damaged data of {member} goes further, to {}{history}.", disk.zxid()));
        }
    }
    if is_certain && !serves && witnesses.iter().any(|witness| witness.disk.skips_fsync) {
        sentences.push("With forceSync=no, that does not hold after a power cut.".to_owned());
    }
    Loss { is_certainly_nothing, message: sentences.join(" ") }
}
