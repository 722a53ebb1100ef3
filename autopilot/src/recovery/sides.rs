//! Which members hold one history, and whose history survives.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::Timestamp;
use zk_exporter::membership::Seat;

use super::member::{Disk, Member, State};
use super::step::listed;

/// How far the clocks of two leaders may differ.
pub(super) const SKEW_MILLIS: i64 = 1000;
/// A leader that is cut off logs proposals for a while after the others have elected another.
const DEPOSITION_MILLIS: i64 = 60_000;

/// The members that hold one history.
#[derive(Clone, Debug)]
pub struct Side<'a>(Vec<&'a Member>);

impl<'a> Side<'a> {
    /// The one whose data counts comes first.
    pub fn members(&self) -> &[&'a Member] {
        &self.0
    }

    pub fn names(&self) -> String {
        listed(self.0.iter().map(|member| member.name()).sorted())
    }

    pub fn has(&self, member: &Member) -> bool {
        self.0.iter().any(|it| it.name() == member.name())
    }

    pub fn serves(&self) -> bool {
        self.0.iter().any(|member| member.ensemble().is_some())
    }

    pub fn znodes(&self) -> u64 {
        let served = |member: &&Member| if let State::Serving { znodes, .. } = member.state { znodes } else { None };
        self.0.iter().find_map(served).or_else(|| Some(self.disks().next()?.znodes)).unwrap_or_default()
    }

    pub fn last_change(&self) -> Option<Timestamp> {
        self.disks().filter_map(|disk| disk.history.last_change()).max()
    }

    /// `about 59 znodes, last changed at ...`
    pub fn summary(&self) -> String {
        match self.last_change() {
            Some(time) => format!("about {} znodes, last changed at {time:.0}", self.znodes()),
            None if self.disks().next().is_none() => format!("{} znodes, and its files were not read", self.znodes()),
            None => "no data of any client".to_owned(),
        }
    }

    fn disks(&self) -> impl Iterator<Item = &'a Disk> {
        self.0.iter().filter_map(|member| member.disk())
    }

    fn admits(&self, disk: &Disk) -> bool {
        // A member whose epoch is above the leader's has been where this ensemble has not.
        let leader = self.0.iter().filter(|member| member.leads()).find_map(|member| member.disk());
        let mut with_data = self.disks().filter(|it| it.has_client_data()).peekable();
        leader.is_none_or(|leader| disk.current_epoch <= leader.current_epoch)
            && (with_data.peek().is_some() || self.disks().next().is_none())
            && with_data.all(|other| are_one_history(disk, other))
    }

    /// Whether `other` is what empty members have made since this one ended.
    fn precedes(&self, other: &Self) -> bool {
        let is_later = |theirs: &Disk| self.disks().all(|ours| theirs.history.began_after(&ours.history));
        let is_new = other.disks().next().is_some() && other.disks().all(is_later) && other.znodes() < self.znodes();
        let is_empty = other.disks().next().is_some() && other.last_change().is_none();
        self.last_change().is_some() && (is_empty || is_new)
    }
}

pub(super) fn are_one_history(a: &Disk, b: &Disk) -> bool {
    let (ours, theirs, voters) = (&a.history, &b.history, |disk: &Disk| disk.config().map(|it| it.voters()));
    let is_shared = ours.shares_a_transaction(theirs);
    // A leader that has removed itself logs on for a moment, under a config that the others then change without it.
    let behind = if a.last_zxid < b.last_zxid { a } else { b };
    let is_removed = behind.id.zip(behind.config()).is_some_and(|(id, config)| config.seat(id).is_none());
    let is_one_config = is_removed || voters(a) == voters(b);
    let skew = if is_shared && is_one_config { DEPOSITION_MILLIS } else { SKEW_MILLIS };
    // Under one config, what is left behind is most often the tail of a deposed leader.
    let is_forced = !is_one_config && (ours.was_left_behind_by(theirs) || theirs.was_left_behind_by(ours));
    let is_unrelated = !is_shared && (ours.began_after(theirs) || theirs.began_after(ours));
    !ours.contradicts(theirs, skew) && !is_forced && !is_unrelated
}

/// Every acknowledged write was committed in its own epoch, so the highest zxid has them all. An epoch file alone shows
/// less: it outlives a log disk that was lost.
fn rank(member: &Member, members: &[Member]) -> impl Ord + use<> {
    let position = member.disk().map(|disk| {
        let configs = members.iter().filter_map(|it| it.disk()?.config());
        let votes = configs.filter(|config| disk.id.and_then(|id| config.seat(id)) == Some(Seat::Voter)).count();
        (disk.last_zxid, votes, disk.current_epoch, disk.id)
    });
    Reverse((position.is_some(), member.leads(), member.ensemble().is_some(), position))
}

/// One for each ensemble that serves, and one for each other history on a usable disk.
pub fn sides(members: &[Member]) -> Vec<Side<'_>> {
    let ranked = members.iter().sorted_by_key(|member| rank(member, members));
    let (serving, rest): (Vec<_>, Vec<_>) = ranked.partition(|member| member.ensemble().is_some());
    let ensembles = serving.into_iter().into_group_map_by(|member| member.ensemble());
    let mut sides = ensembles.into_iter().sorted_by_key(|it| it.0).map(|it| Side(it.1)).collect_vec();
    let usable = rest.into_iter().filter_map(|it| Some((it, it.disk().filter(|disk| disk.is_usable())?))).collect_vec();
    for &(member, disk) in usable.iter().filter(|(_, disk)| disk.has_client_data()) {
        match sides.iter_mut().find(|side| side.admits(disk)) {
            Some(side) => side.0.push(member),
            None => sides.push(Side(vec![member])),
        }
    }
    // An ensemble that no client has written to is still one, unless a damaged disk shows that it was another.
    let has_had_data = members.iter().filter_map(Member::disk).any(Disk::has_client_data);
    if sides.is_empty() && !has_had_data && !usable.is_empty() {
        sides.push(Side(usable.into_iter().map(|(member, _)| member).collect()));
    }
    sides
}

/// The index of the side to keep. `keep` names one of its members.
pub(super) fn choose(sides: &[Side<'_>], keep: Option<&str>) -> Result<usize, String> {
    if let Some(name) = keep {
        let side = sides.iter().position(|side| side.0.iter().any(|member| member.name() == name));
        return side.ok_or_else(|| format!("{name} holds no data that can be kept."));
    }
    let is_first = |index: &usize| sides.iter().enumerate().all(|(at, it)| at == *index || sides[*index].precedes(it));
    match (0..sides.len()).find(is_first) {
        Some(index) if sides.iter().filter(|side| side.serves()).count() < 2 => Ok(index),
        _ if sides.is_empty() => Err("No member that was inspected has data that a server can start on. Reach the \
                                      others, or restore a backup into one member's directories, and run this again."
            .to_owned()),
        _ => Err(format!(
            "There are {} ensembles, and only you can tell which is the real one. Run this again with {}. The data of \
             the other side is then set aside.",
            sides.len(),
            sides.iter().map(|side| format!("--keep {}", side.0[0].name())).join(" or ")
        )),
    }
}
