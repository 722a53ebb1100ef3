//! Whether a recovery that was cut off can be carried on.

use itertools::Itertools;
use zk_exporter::probe::Zxid;

use super::member::{Disk, Member};
use super::record::Record;
use super::sides::{SKEW_MILLIS, are_one_history};
use super::step::Step;
use crate::layers::model::{History, hash_of};

/// The same for the same choices. The members are left out: a recovery may raise the replicas.
pub fn command_key(members: &[Member], keep: Option<&str>) -> String {
    let gone = members.iter().filter(|it| it.declared.is_gone && !it.declared.is_scaled_away).map(Member::name);
    hash_of([&*gone.sorted().join(","), keep.unwrap_or_default()])
}

pub fn latest_record(members: &[Member]) -> Option<&Record> {
    members.iter().filter_map(|member| member.disk()?.record.as_ref()).max_by_key(|record| record.position())
}

/// The recovery that has begun and not ended, or why it has lapsed.
pub fn unfinished<'a>(members: &'a [Member], keep: Option<&str>) -> Option<Result<&'a Record, String>> {
    let record = latest_record(members).filter(|record| !record.is_finished())?;
    let lapsed = |why: String| format!("Recovery {} was cut off, and has lapsed: {why}.", record.id);
    Some(lapse(record, members, keep).map(lapsed).map_or(Ok(record), Err))
}

fn lapse(record: &Record, members: &[Member], keep: Option<&str>) -> Option<String> {
    if record.command != command_key(members, keep) {
        return Some("it was given another --gone or --keep".to_owned());
    }
    let named = |name: &str| members.iter().find(|member| member.name() == name);
    let disk = |name: &str| named(name)?.disk();
    if let Some(name) = record.touched().into_iter().find(|name| disk(name).is_none()) {
        return Some(format!("{name} cannot be inspected"));
    }
    let survivor = disk(&record.survivor)?;
    if survivor.last_zxid < record.zxid || survivor.record.as_ref().is_none_or(|it| it.id != record.id) {
        return Some(format!("{} no longer has the data", record.survivor));
    }
    let is_left_running = !record.steps.contains(&Step::Stop(record.survivor.clone()));
    if is_left_running && named(&record.survivor)?.ensemble().is_none() {
        return Some(format!("{} no longer serves", record.survivor));
    }
    let (done, left) = record.steps.split_at(record.at);
    let is_released = |name: &str| !record.has_started(name) && disk(name).is_some_and(|disk| !disk.is_held);
    let has_the_data = |it: &Disk| it.is_usable() && it.has_client_data() == survivor.has_client_data();
    let is_emptied = |name: &str| disk(name).is_some_and(|it| !has_the_data(it) || !are_one_history(it, survivor));
    let released = done.iter().find_map(|step| match step {
        Step::Stop(name) if is_released(name) => Some(format!("someone has let {name} start")),
        // The record may be months old, and emptied members must not be started without a hold.
        Step::Await(names) => Some(format!("{} has lost its data since", names.iter().find(|it| is_emptied(it))?)),
        _ => None,
    });
    // Without this, a recovery that had hardly begun would stop an ensemble that has come back by itself.
    let positions = left.iter().find_map(|step| if let Step::Confirm(it) = step { Some(&it[..]) } else { None });
    let serving = positions.into_iter().flatten().find(|it| named(&it.0).is_some_and(|it| it.ensemble().is_some()));
    let awaited = left.iter().flat_map(|step| if let Step::Conclude(it) = step { &it[..] } else { &[] });
    let mut untouched = awaited.filter(|name| !record.steps.contains(&Step::Stop((*name).clone())));
    released
        .or_else(|| serving.map(|(name, _)| format!("{name} has served since")))
        .or_else(|| moved(record, positions?, disk))
        .or_else(|| {
            Some(format!("another recovery holds {}", untouched.find(|it| disk(it).is_some_and(|it| it.is_held))?))
        })
}

/// How the data is no longer as the proposal found it. An election raises the epochs and may leave every zxid as it
/// was. A member that lags could then outvote the survivor.
pub(super) fn moved<'a>(
    record: &Record,
    positions: &[(String, u64)],
    disk: impl Fn(&str) -> Option<&'a Disk>,
) -> Option<String> {
    let survivor = disk(&record.survivor)?;
    let is_replaced =
        |old: &History| old.contradicts(&survivor.history, SKEW_MILLIS) && !old.contradicts(old, SKEW_MILLIS);
    if record.history.as_deref().is_some_and(is_replaced) {
        return Some(format!("{} now has other data", record.survivor));
    }
    let [current, accepted] = record.preparation(&record.survivor).and_then(|it| it.epochs).unwrap_or_default();
    let (current, accepted) = (current.max(survivor.current_epoch), accepted.max(survivor.accepted_epoch));
    positions.iter().find_map(|(name, zxid)| match disk(name).filter(|disk| disk.is_usable()) {
        None => Some(format!("the data of {name} no longer loads")),
        Some(disk) if disk.last_zxid != *zxid => {
            Some(format!("the data of {name} ended at {}, and now ends at {}", Zxid(*zxid), disk.zxid()))
        }
        Some(disk) => {
            let is_ahead = disk.current_epoch > current || disk.accepted_epoch > accepted;
            let keeps_data = record.preparation(name).is_some_and(|it| !it.sets_data_aside);
            (is_ahead && keeps_data).then(|| format!("{name} has been in an election since"))
        }
    })
}
