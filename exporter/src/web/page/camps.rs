//! Sorts the members by whom they follow.

use crate::assess::{Assessment, Member, Quorum, Standing, may_follow};

pub(super) struct Camp<'a> {
    pub caption: &'static str,
    pub head: Head<'a>,
    pub members: Vec<&'a Member>,
}

#[derive(Clone, Copy)]
pub(super) enum Head<'a> {
    Leader(&'a Member),
    /// Its members serve, so they have a leader.
    Unseen,
    /// Its members follow nobody.
    Nobody,
}

/// Every member is in exactly one.
pub(super) fn camps(assessment: &Assessment) -> Vec<Camp<'_>> {
    let standing = |standings: &[Standing]| -> Vec<_> {
        assessment.members.iter().filter(|member| standings.contains(&member.standing)).collect()
    };
    let leader = assessment.leading_member().filter(|leader| leader.standing == Standing::InQuorum);
    let mut followers = standing(&[Standing::InQuorum]);
    followers.retain(|member| leader.is_none_or(|leader| leader.address != member.address));
    let caption = if assessment.quorum == Quorum::Held { "Serving" } else { "Serving, but too few for a quorum" };

    let mut camps = vec![Camp { caption, head: leader.map_or(Head::Unseen, Head::Leader), members: followers }];
    camps.extend(second_ensembles(standing(&[Standing::SecondEnsemble])));
    for (caption, standings) in [
        ("Running, and following nobody", &[Standing::Deposed, Standing::NotServing][..]),
        ("Not seen serving", &[Standing::Down, Standing::Unclear, Standing::NotProbed]),
        ("Left out of every count", &[Standing::Alias, Standing::Ambiguous]),
    ] {
        camps.push(Camp { caption, head: Head::Nobody, members: standing(standings) });
    }
    camps.retain(|camp| matches!(camp.head, Head::Leader(_)) || !camp.members.is_empty());
    camps
}

/// No word tells whom a follower follows. It is put under a leader that it may follow, best one with the same config.
fn second_ensembles(strangers: Vec<&Member>) -> Vec<Camp<'_>> {
    let (leaders, followers): (Vec<_>, Vec<_>) = strangers.into_iter().partition(|member| member.claims_to_lead());
    let heads = leaders.iter().map(|leader| Head::Leader(leader)).chain([Head::Unseen]);
    let mut camps: Vec<_> =
        heads.map(|head| Camp { caption: "A second ensemble", head, members: Vec::new() }).collect();
    for member in followers {
        let possible = leaders.iter().enumerate().filter(|(_, leader)| may_follow(member, leader));
        let best = possible.max_by_key(|(_, leader)| leader.config == member.config);
        camps[best.map_or(leaders.len(), |(index, _)| index)].members.push(member);
    }
    camps
}
