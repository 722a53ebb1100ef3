//! The price of a demotion: a member without a vote cannot help to restore a lost quorum.

use itertools::Itertools;
use zk_exporter::assess::{Quorum, Standing};
use zk_exporter::membership::{Seat, majority};

use crate::layers::track::Situation;

/// What is at stake while wanted voters that do not serve are observers. It goes by the config as last seen.
pub(super) fn price_of_demotions(Situation { assessment, members, .. }: Situation<'_>) -> Option<String> {
    let voters = assessment.config.as_ref()?.voters();
    let wanted = members.wanted_voters().filter_map(|entry| assessment.member_at(&entry.address));
    let demoted = wanted.filter(|it| it.seat == Some(Seat::Observer) && it.standing != Standing::InQuorum);
    let demoted: Vec<_> = demoted.collect();
    let names = demoted.iter().map(|member| member.label()).join(", ");
    let quorum = format!("{} of the voters {}", majority(voters.len()), voters.iter().join(", "));
    match assessment.quorum {
        _ if demoted.is_empty() => None,
        Quorum::Held => {
            Some(format!("Without a vote, {names} cannot help to restore a lost quorum. That takes {quorum}."))
        }
        _ => Some(format!(
            "Starting {names} brings no quorum back, since a demoted member has no vote. It takes {quorum}."
        )),
    }
}
