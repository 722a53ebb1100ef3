//! Whether a recovery that was cut off can be carried on.

use itertools::Itertools;

use super::member::Member;
use super::record::Record;
use super::step::Step;
use crate::layers::model::hash_of;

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
    let (done, left) = record.steps.split_at(record.at);
    let is_released = |name: &str| !record.has_started(name) && disk(name).is_some_and(|disk| !disk.is_held);
    let released = done.iter().find_map(|step| match step {
        Step::Stop(name) if is_released(name) => Some(format!("someone has let {name} start")),
        _ => None,
    });
    // Without this, a recovery that had hardly begun would stop an ensemble that has come back by itself.
    let positions = left.iter().flat_map(|step| if let Step::Confirm(it) = step { &it[..] } else { &[] });
    let has_moved = |(name, zxid): &&(String, u64)| {
        named(name).is_some_and(|it| it.ensemble().is_some()) || disk(name).is_none_or(|it| it.last_zxid != *zxid)
    };
    released.or_else(|| positions.into_iter().find(has_moved).map(|(name, _)| format!("{name} has served since")))
}
