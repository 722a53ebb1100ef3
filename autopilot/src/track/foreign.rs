//! Which servers have served another history. Neither a zxid nor a config version can tell, so it must be witnessed.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use zk_exporter::assess::{Member, Standing, Verdict};
use zk_exporter::membership::{Membership, ServerId, majority};

use super::leader::majority_serves;
use super::timers::{Term, term_of};
use crate::layers::model::MemberList;

#[derive(Clone, Debug, Default)]
pub(super) struct ForeignHistories {
    /// Those that served beside the real ensemble at the last probe. One probe can be a race with a reconfig.
    apart: BTreeSet<ServerId>,
    /// Those that served a small config of their own while no majority served any. It may be the real one's beginning.
    alone: BTreeMap<ServerId, (Membership, Term)>,
    pub servers: BTreeSet<ServerId>,
}

impl ForeignHistories {
    /// `claim` is the config that a majority of the wanted members last served, before this probe.
    pub fn observe(&mut self, assessment: &Verdict, members: &MemberList, claim: Option<&Membership>) {
        let apart = std::mem::take(&mut self.apart);
        // A member that bootstrapped alone can depose the real leader by taking away a vote that it needs, while the
        // majority still follows it.
        let deposed = assessment.members.iter().filter(|member| member.standing == Standing::Deposed);
        let backed = backed_leader(assessment, members).or_else(|| sole_backed(deposed, assessment, members));
        let Some(leader) = backed.or(assessment.leading_member()) else { return };
        let Some(config) = leader.config.as_ref() else { return };
        let term = term_of(leader);
        let is_claimed = claim.is_some_and(|claim| claim.has_same_servers(config));
        let (serving, has_majority) = match leaders(assessment).count() {
            0 | 1 if leader.standing != Standing::Deposed => {
                (standing(assessment, Standing::InQuorum), majority_serves(assessment, members))
            }
            _ => (ids(camp(assessment, leader)), backed.is_some()),
        };

        if !is_claimed && !has_majority {
            if config.voters().is_subset(&serving) && config.servers.len() < members.wanted().count() {
                self.alone.extend(serving.iter().map(|&id| (id, (config.clone(), term))));
            }
            return;
        }
        let rivals = leaders(assessment).filter(|other| other.address != leader.address);
        // A second ensemble's leader can be a deposed one, which only its config then gives away.
        let strangers = assessment.members.iter().filter(|member| member.standing == Standing::SecondEnsemble);
        let has_led = |member: &&Member| {
            member.standing == Standing::Deposed && strangers.clone().any(|other| have_one_config(member, other))
        };
        let camps = rivals.flat_map(|rival| camp(assessment, rival));
        let elsewhere = ids(camps.chain(strangers.clone()).chain(assessment.members.iter().filter(has_led)));
        self.apart = &elsewhere - &serving;
        self.servers.extend(&self.apart & &apart);
        for (id, (own, then)) in std::mem::take(&mut self.alone) {
            let has_grown = term.is_some() && term == then && config.version > own.version;
            // If it was the beginning of this ensemble after all, its data shows that at once.
            if !own.has_same_servers(config) && !has_grown {
                self.servers.insert(id);
            }
        }
    }
}

fn ids<'a>(members: impl Iterator<Item = &'a Member>) -> BTreeSet<ServerId> {
    members.filter_map(|member| member.id).collect()
}

fn standing(assessment: &Verdict, standing: Standing) -> BTreeSet<ServerId> {
    ids(assessment.members.iter().filter(|member| member.standing == standing))
}

fn leaders(assessment: &Verdict) -> impl Iterator<Item = &Member> {
    assessment.members.iter().filter(|member| member.claims_to_lead() && member.standing != Standing::Deposed)
}

/// The leader, and those that hold its config. A member that bootstrapped alone is often still a voter in the real
/// config, so the members that could be following it say nothing.
fn camp<'a>(assessment: &'a Verdict, leader: &'a Member) -> impl Iterator<Item = &'a Member> {
    assessment.members.iter().filter(|member| {
        member.address == leader.address
            || (have_one_config(member, leader) && member.is_counted() && !member.claims_to_lead())
    })
}

fn have_one_config(one: &Member, other: &Member) -> bool {
    one.config.as_ref().zip(other.config.as_ref()).is_some_and(|(a, b)| a.has_same_servers(b))
}

/// The one leader whose camp holds a majority of the wanted members.
pub fn backed_leader<'a>(assessment: &'a Verdict, members: &MemberList) -> Option<&'a Member> {
    sole_backed(leaders(assessment), assessment, members)
}

fn sole_backed<'a>(
    leaders: impl Iterator<Item = &'a Member>,
    assessment: &'a Verdict,
    members: &MemberList,
) -> Option<&'a Member> {
    let is_backed = |leader: &&'a Member| {
        let backers = camp(assessment, leader).filter(|member| members.wanted().any(|it| it.address == member.address));
        backers.count() >= majority(members.wanted().count())
    };
    leaders.filter(is_backed).exactly_one().ok()
}
