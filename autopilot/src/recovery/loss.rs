//! What a recovery may lose.

use itertools::Itertools;
use zk_exporter::membership::Membership;

use super::config::{Present, ids};
use super::member::{Condition, Member};
use super::sides::{Side, are_one_history};
use super::step::listed;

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
    let version = kept.filter_map(|it| Some(it.disk.config()?.version)).max();
    // A member that has lost its data may still show that the survivor's list was cut down by hand.
    let counts = |it: &&Present<'_>| it.keeps_data || it.disk.config().is_some_and(|it| survivor.seat_in(it).is_some());
    let holders = present.iter().filter(|it| !others.iter().any(|side| side.has(it.member))).filter(counts);
    let configs = holders.flat_map(|it| it.disk.config.iter().chain(&it.disk.next)).map(|lines| &lines.0);
    let configs = configs.filter(|config| Some(config.version) >= version).collect_vec();
    let is_forced = |config: &Membership| {
        config.version.is_static() && config.servers.len() == 1 && witnesses.len() < members.len()
    };
    let serves = survivor.member.ensemble().is_some();
    let is_certain = serves || (!configs.is_empty() && configs.into_iter().all(|it| is_met(it) && !is_forced(it)));

    let (name, zxid) = (survivor.name(), survivor.disk.zxid());
    let set_aside = others.iter().filter(|side| side.serves() || side.last_change().is_some());
    let mut sentences = set_aside
        .map(|side| format!("Every write to {}, until it is stopped: {}.", side.names(), side.summary()))
        .collect_vec();
    sentences.extend(present.iter().filter(|it| it.keeps_data && it.may_exceed(survivor)).map(|it| {
        format!(
            "Every write to {} that {name} lacks, up to zxid {}. It may only lag, or have proposals that nobody \
             acknowledged: the files cannot show that.",
            it.name(),
            it.disk.zxid()
        )
    }));
    for (member, disk) in members.iter().filter_map(|it| Some((it, it.disk().filter(|_| it.ensemble().is_none())?))) {
        let is_foreign = disk.has_client_data() && !are_one_history(disk, survivor.disk);
        if matches!(disk.condition, Condition::Damaged(_))
            && (is_foreign || disk.history.may_exceed(&survivor.disk.history))
        {
            let how = if is_foreign { "is of another history" } else { "may go further" };
            sentences.push(format!("The damaged data of {} {how}, up to zxid {}.", member.name(), disk.zxid()));
        }
    }
    let is_certainly_nothing = is_certain && sentences.is_empty();
    let nothing = if is_certainly_nothing { "Nothing".to_owned() } else { "Nothing else".to_owned() };
    let names = listed(witnesses.iter().map(|witness| witness.name()).sorted());
    sentences.push(match is_certain {
        true if serves => format!("{nothing}: it serves, and keeps its data."),
        true => format!("{nothing}: every quorum had one of the intact disks, those of {names}."),
        false => format!(
            "Any write after zxid {zxid} that the other voters acknowledged without {name}. The disks that were \
             inspected cannot show whether there was one."
        ),
    });
    if is_certain && !serves && witnesses.iter().any(|witness| witness.disk.skips_fsync) {
        sentences.push("With forceSync=no, that does not hold after a power cut.".to_owned());
    }
    Loss { is_certainly_nothing, message: sentences.join(" ") }
}
