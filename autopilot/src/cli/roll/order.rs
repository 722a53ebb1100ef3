//! The order in which a roll restarts the members. Nothing here does I/O.

use zk_exporter::assess::{Member, Standing, Verdict};
use zk_exporter::membership::Seat;

use crate::layers::crd::MemberStatus;
use crate::layers::model::{Intent, MemberList};
use crate::layers::track::is_well;

/// The earliest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Turn {
    #[strum(to_string = "on record from an earlier stop")]
    Recorded,
    #[strum(to_string = "of no use now")]
    NoUse,
    #[strum(to_string = "without a vote")]
    NoVote,
    #[strum(to_string = "a follower")]
    Follower,
    #[strum(to_string = "the leader")]
    Leader,
    /// With one member on the new list it would be a quorum of that list, beside the quorum of the old.
    #[strum(to_string = "a further new member")]
    FurtherNewcomer,
    /// The old lists need its vote until the leader too has the new one.
    #[strum(to_string = "to lose its vote")]
    LosesVote,
}

pub fn turn_on_host(assessment: &Verdict, members: &MemberList, member: &Member) -> Turn {
    let is_static = assessment.config.as_ref().is_some_and(|config| config.version.is_static());
    let declared = members.wanted().filter_map(|entry| assessment.member_at(&entry.address));
    let unlisted = declared.filter(|it| is_static && it.seat.is_none());
    let first_newcomer = unlisted.min_by_key(|it| !it.is_up());
    let intent = members.entry(&member.address).map(|entry| entry.intent);
    match member.seat {
        None if !member.is_up() && first_newcomer.is_some_and(|it| it.address != member.address) => {
            Turn::FurtherNewcomer
        }
        _ if !is_well(assessment, member) => Turn::NoUse,
        Some(Seat::Voter) if is_static && intent == Some(Intent::Observer) => Turn::LosesVote,
        _ if member.claims_to_lead() => Turn::Leader,
        _ if assessment.votes(member) == Some(false) => Turn::NoVote,
        _ => Turn::Follower,
    }
}

pub fn turn_of_pod(member: Option<&MemberStatus>) -> Turn {
    match member.filter(|member| member.state == Standing::InQuorum.to_string() && !member.distrusted) {
        None => Turn::NoUse,
        Some(member) if matches!(member.role.as_deref(), Some("leader" | "standalone")) => Turn::Leader,
        Some(member) if !member.voting && !member.vote_unknown => Turn::NoVote,
        Some(_) => Turn::Follower,
    }
}
