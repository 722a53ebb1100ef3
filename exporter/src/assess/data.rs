//! Whether the members hold the same data, as far as their numbers of znodes tell. It needs no digests.
//!
//! A server reads its zxid and counts its znodes at two moments, and applies a write to the two at two moments. So a
//! count belongs to a zxid only if two replies in a row give both alike, and a difference must be seen in two probes.

use itertools::Itertools;
use litemap::LiteMap;

use super::{AnyFinding, AnyKind, Assessment, FindingKind, Health, Member};
use crate::discover::Address;
use crate::probe::{Details, Zxid};

pub(super) const DATA_DIVERGENT: AnyKind = AnyKind {
    name: "data_divergent",
    title: "The members hold different data",
    health: Health::Degraded,
    advice: "Copy every member's dataDir and dataLogDir before anything is restarted. Then compare the sides: the \
             majority or the leader may be the one that has lost data. Move the wrong side's version-2 directories \
             aside while a member of the right side leads, so that it syncs afresh. A restart alone cures nothing.",
    released: Some(FindingKind::DigestMismatch),
};

type Count = (Zxid, u64);

#[derive(Clone, Debug, Default)]
pub(super) struct Data {
    /// The last reply of each member that served.
    last: LiteMap<Address, Count>,
    /// How many more znodes each member has than `base`. It outlasts elections and restarts, which cure nothing.
    surplus: LiteMap<Address, i128>,
    /// Set when a surplus changes, so that the message does not change with every write.
    base: i128,
    /// A difference from the leader that one probe has shown.
    seen_once: LiteMap<Address, i128>,
}

impl Data {
    pub fn advance(&self, assessment: &Assessment, details: &LiteMap<Address, Details>) -> Self {
        let counts = |member: &Member| -> Vec<Count> {
            let stats = details.get(&member.address).into_iter().flat_map(|details| &details.stats);
            stats.filter_map(|stats| stats.zxid.zip(stats.znodes)).collect()
        };
        let mut next = self.clone();
        next.last = serving(assessment).filter_map(|it| Some((it.address.clone(), counts(it).pop()?))).collect();
        next.surplus.retain(|address, _| assessment.member_at(address).is_some());
        next.seen_once.retain(|address, _| next.last.contains_key(address));
        let Some(leader) = reference(assessment) else { return next };
        // A leader that has never been compared is taken to be like the others until it has been.
        let usual = serving(assessment).find_map(|member| next.surplus.get(&member.address)).copied().unwrap_or(0);
        let (theirs, own) = (counts(leader), *next.surplus.entry(leader.address.clone()).or_insert(usual));
        for member in serving(assessment).filter(|it| it.address != leader.address && are_comparable(it, leader)) {
            let (address, counts) = (&member.address, counts(member));
            let known = next.surplus.get(address).map(|surplus| surplus - own);
            let repeated = |member: &Member, counts: &[Count], across: bool| -> Vec<Count> {
                let earlier = self.last.get(&member.address);
                let pairs = earlier.into_iter().chain(counts).tuple_windows();
                pairs.filter(|(a, b)| a == b && (!across || Some(*a) == earlier)).map(|(a, _)| *a).collect()
            };
            let difference = |across| compare(&repeated(member, &counts, across), &repeated(leader, &theirs, across));
            let (size, difference, is_sure) = match (difference(true), difference(false), compare(&counts, &theirs)) {
                (Some((size, by)), ..) => (size, by, true),
                (_, Some((size, by)), _) => (size, by, by == 0),
                // A write can hide a small difference for an instant, so it takes two probes to clear one this way.
                (.., Some((size, 0))) => (size, 0, known.unwrap_or(0) == 0),
                _ => continue,
            };
            if !is_sure && next.seen_once.insert(address.clone(), difference) != Some(difference) {
                continue;
            }
            next.seen_once.remove(address);
            if known != Some(difference) {
                next.base = size - own;
                next.surplus.insert(address.clone(), own + difference);
            }
        }
        next
    }

    /// Whether the member and the leader should be asked several times, to be compared between two writes.
    pub fn needs_repeats(&self, member: &Address) -> bool {
        let mut surpluses = self.last.keys().filter_map(|address| self.surplus.get(address));
        self.seen_once.contains_key(member) || !surpluses.all_equal()
    }

    pub fn is_in_doubt(&self) -> bool {
        !self.seen_once.is_empty()
    }

    /// Whether its data is known to be other than the leader's.
    pub fn differs(&self, member: &Member, assessment: &Assessment) -> bool {
        let surplus = |member: &Member| self.surplus.get(&member.address);
        surplus(member).zip(reference(assessment).and_then(surplus)).is_some_and(|(a, b)| a != b)
    }

    /// It names the members of every side.
    pub fn finding(&self, assessment: &Assessment) -> Option<AnyFinding> {
        let sized = serving(assessment).filter_map(|it| Some((self.base + self.surplus.get(&it.address)?, it)));
        let sides = sized.into_group_map().into_iter().sorted_by_key(|(size, _)| *size).collect_vec();
        if sides.len() < 2 {
            return None;
        }
        let side = |(size, members): &(i128, Vec<&Member>)| {
            format!("{size} znodes on {}", members.iter().map(|member| member.label()).join(" and "))
        };
        let members = sides.iter().flat_map(|(_, members)| members).map(|member| member.address.clone());
        let message = format!("At one zxid there were {}.", sides.iter().map(side).join(", but "));
        Some(DATA_DIVERGENT.about(members.collect(), message))
    }
}

fn serving(assessment: &Assessment) -> impl Iterator<Item = &Member> {
    assessment.serving().filter(|member| member.znodes.is_some())
}

/// The leader, unless it shows no figures.
fn reference(assessment: &Assessment) -> Option<&Member> {
    serving(assessment).min_by_key(|member| !member.claims_to_lead())
}

/// Keeper's releases differ in their own znodes, and ZooKeeper got one more with 3.5.
fn are_comparable(a: &Member, b: &Member) -> bool {
    let is_early = |member: &Member| member.minor_version() == Some(4);
    if a.is_keeper() || b.is_keeper() { a.version == b.version } else { is_early(a) == is_early(b) }
}

/// The leader's count, and how many more the member has, at the last zxid that both have shown.
fn compare(member: &[Count], leader: &[Count]) -> Option<(i128, i128)> {
    let mut pairs = member.iter().rev().cartesian_product(leader.iter().rev());
    let ((_, own), (_, theirs)) = pairs.find(|((own, _), (theirs, _))| own.is_level_with(*theirs))?;
    Some((i128::from(*theirs), i128::from(*own) - i128::from(*theirs)))
}
