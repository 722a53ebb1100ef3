//! An ensemble that has gone back in its history, as when emptied members have formed a quorum by themselves.

use std::time::{Duration, Instant};

use itertools::Itertools;
use litemap::LiteMap;

use super::{AnyFinding, AnyKind, Assessment, FindingKind, Health, Member, Standing};
use crate::discover::Address;
use crate::probe::Zxid;

pub(super) const HISTORY_LOST: AnyKind = AnyKind {
    name: "history_lost",
    title: "The ensemble has lost its data",
    health: Health::Critical,
    advice: "Do not start, restart or wipe a member that has not joined: it may have the only copy, and joining can \
             truncate it. Copy its dataDir and dataLogDir, and keep clients away from the members that serve. Then run \
             `zk-autopilot recover`, which only inspects and proposes until you approve. Nothing, if the ensemble was \
             emptied or restored on purpose.",
    released: Some(FindingKind::DigestMismatch),
};

/// Long enough for an alert, where no member is left that could still hold the data.
const SHOWN_FOR: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
struct Head {
    zxid: Zxid,
    znodes: u64,
    /// The members that served it.
    holders: Vec<Address>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct History {
    /// The last that was seen. After a loss it is the one before, less the holders that have joined the new history.
    head: Option<Head>,
    /// When, and how many znodes were left.
    loss: Option<(Instant, u64)>,
    /// Beside a second ensemble, each member's number of znodes. It is kept to within a tenth, so that a message does
    /// not change with every write.
    pub sizes: LiteMap<Address, u64>,
}

impl History {
    pub fn advance(&self, assessment: &Assessment, now: Instant) -> Self {
        let size = |member: &Member| {
            let znodes = member.znodes?;
            let earlier = self.sizes.get(&member.address).filter(|size| size.abs_diff(znodes) <= znodes / 10);
            Some((member.address.clone(), earlier.copied().unwrap_or(znodes)))
        };
        let sizes = match assessment.members.iter().any(|member| member.standing == Standing::SecondEnsemble) {
            true => assessment.members.iter().filter_map(size).collect(),
            false => LiteMap::new(),
        };
        let Some((leader, (zxid, znodes))) =
            assessment.leading_member().and_then(|it| Some((it, it.zxid.zip(it.znodes)?)))
        else {
            return Self { sizes, ..self.clone() };
        };
        let holders = assessment.serving().map(|member| member.address.clone()).collect_vec();
        let lost = self.head.as_ref().and_then(|before| {
            // A deposed leader has an earlier zxid too, but not so much less data.
            let has_gone_back = zxid < before.zxid && znodes < before.znodes / 2;
            let loss = self.loss.or(has_gone_back.then_some((now, znodes)))?;
            let is_back =
                zxid.has_leapt_from(before.zxid) || (zxid >= before.zxid && before.holders.contains(&leader.address));
            let is_outside = |address: &&Address| !holders.contains(address) && assessment.member_at(address).is_some();
            let holders = before.holders.iter().filter(is_outside).cloned().collect_vec();
            let lasts = !is_back && (!holders.is_empty() || now < loss.0 + SHOWN_FOR);
            lasts.then(|| (Head { holders, ..before.clone() }, loss))
        });
        match lost {
            Some((head, loss)) => Self { head: Some(head), loss: Some(loss), sizes },
            None => {
                // A member that is down still holds what it had.
                let earlier = self.head.iter().flat_map(|head| &head.holders);
                let earlier = earlier.filter(|address| assessment.member_at(address).is_some()).cloned();
                let holders = holders.iter().cloned().chain(earlier).unique().collect();
                Self { head: Some(Head { zxid, znodes, holders }), loss: None, sizes }
            }
        }
    }

    /// It names the members that may still hold the data.
    pub fn finding(&self, assessment: &Assessment) -> Option<AnyFinding> {
        let (Head { znodes, holders, .. }, (_, left)) = self.head.as_ref().zip(self.loss)?;
        let mut message =
            format!("The leader's zxid has gone back, and it had {left} znodes where there were {znodes}.");
        let labels = holders.iter().filter_map(|address| assessment.member_at(address)).map(Member::label).join(" or ");
        if !labels.is_empty() {
            message += &format!(" The data may still be on {labels}.");
        }
        Some(HISTORY_LOST.about(holders.clone(), message))
    }
}
