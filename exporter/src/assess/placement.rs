//! What follows from where the members run, as far as their deployer tells.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Assessment, Member, Standing};
use crate::membership::{Seat, majority};
use crate::probe::{Reason, Word};

/// The first node or zone whose loss would take the quorum, with the voters in it. One voter alone is no such case.
pub(super) fn fatal_place(assessment: &Assessment) -> Option<(&String, Vec<&Member>)> {
    let config = assessment.config.as_ref()?;
    let voters = || assessment.members.iter().filter(|member| member.seat == Some(Seat::Voter));
    let all = voters().flat_map(places).sorted().dedup();
    all.map(|place| (place, voters().filter(|member| places(member).contains(place)).collect_vec())).find(
        |(_, there)| {
            let lost: BTreeSet<_> = there.iter().filter_map(|member| member.id).collect();
            lost.len() > 1 && !config.is_quorum(&(&config.voters() - &lost))
        },
    )
}

fn places(member: &Member) -> &[String] {
    member.probe.as_ref().map_or(&[], |probe| &probe.target.places)
}

/// Whether members that their deployer calls healthy, and that we cannot reach, could be a quorum by themselves. A
/// mesh or a network policy looks like that. A refusal comes from the member's own host, so it is believed.
pub(super) fn may_hide_quorum(members: &[Member], voters: usize) -> bool {
    let is_hidden = |member: &&Member| {
        member.standing == Standing::Down
            && member.seat != Some(Seat::Observer)
            && member.probe.as_ref().is_some_and(|probe| probe.target.is_vouched_for)
            && member.errors.get(&Word::Srvr).is_some_and(|error| error.reason != Reason::Refused)
    };
    members.iter().filter(is_hidden).count() >= majority(voters)
}
