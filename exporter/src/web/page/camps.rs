//! Sorts the members by whom they follow.

use crate::assess::{Assessment, Member, Quorum, Side, Standing, sides};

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
    let first = if assessment.quorum == Quorum::Held { "Serving" } else { "Serving, but committing no writes" };
    let captions = [first].into_iter().chain(std::iter::repeat("A second ensemble"));
    let camp = |(Side { leader, followers }, caption)| Camp {
        caption,
        head: leader.map_or(Head::Unseen, Head::Leader),
        members: followers,
    };
    let mut camps: Vec<_> = sides(assessment).into_iter().zip(captions).map(camp).collect();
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
