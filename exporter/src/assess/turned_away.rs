//! The outward sign of a lost history: an empty leader in its first epoch keeps turning a member away.
//!
//! A member refuses a leader whose epoch is below its own, and tries again hundreds of times a second. So does one
//! whose dynamic config has a higher version, and one that cannot write a new epoch to its disk. The sign therefore
//! counts only on a static config, and only in the first epoch, which a member accepts just after it has made its
//! files.

use std::time::Instant;

use litemap::LiteMap;

use super::history::HISTORY_LOST;
use super::{AnyFinding, Assessment, Member, Standing};
use crate::discover::Address;
use crate::probe::{Counters, Reason};

/// Between two probes, and also in each second. Health checks of the quorum port make fewer.
const MANY: u64 = 10;

#[derive(Clone, Debug, Default)]
pub(super) struct TurnedAway {
    /// The leader's count of closed connections, while the rest of the sign is there.
    count: Option<(u64, Instant)>,
    /// Each stays until it serves, since clients soon fill the tree and a person may stop the member.
    members: Vec<Address>,
}

impl TurnedAway {
    pub fn advance(&self, assessment: &Assessment, counters: &LiteMap<Address, Counters>, now: Instant) -> Self {
        let is_new = |leader: &&Member| {
            leader.is_nearly_empty()
                && leader.zxid.is_some_and(|zxid| zxid.epoch() == 1)
                && assessment.config.as_ref().is_some_and(|config| !config.voters_only && config.version.is_static())
        };
        let leader =
            assessment.leading_member().filter(is_new).filter(|_| assessment.members.iter().any(may_be_trying));
        let count = leader.and_then(|leader| counters.get(&leader.address)?.closed_learners);
        let is_rising = count.zip(self.count).is_some_and(|(count, (earlier, then))| {
            count.saturating_sub(earlier) >= MANY * now.saturating_duration_since(then).as_secs().max(1)
        });
        let is_named = |member: &&Member| {
            member.role.is_none() && (self.members.contains(&member.address) || (is_rising && may_be_trying(member)))
        };
        let members = assessment.members.iter().filter(is_named).map(|member| member.address.clone()).collect();
        Self { count: count.map(|count| (count, now)), members }
    }

    pub fn is_in_doubt(&self) -> bool {
        self.members.is_empty() && self.count.is_some_and(|(count, _)| count >= MANY)
    }

    pub fn finding(&self, assessment: &Assessment) -> Option<AnyFinding> {
        HISTORY_LOST.for_each(assessment, |member| {
            let text = "seems to have a later epoch than the leader, which began empty and has kept turning a member \
                        away, so the data may still be there";
            self.members.contains(&member.address).then(|| text.to_owned())
        })
    }
}

/// With each attempt it drops its clients' connections, ours too.
fn may_be_trying(member: &Member) -> bool {
    let drops = member.standing != Standing::InQuorum && member.errors.values().any(|it| it.reason == Reason::Empty);
    member.standing == Standing::NotServing || drops
}
