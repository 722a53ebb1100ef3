//! Whether this host's member holds a history that the members which serve have lost.

use zk_exporter::assess::{Member, Verdict};

use crate::layers::model::{DataFiles, LocalMember};

#[derive(Clone, Debug, Default)]
pub(super) struct Survivor {
    /// Files are read after the probe, and may have overtaken it. So the earlier reading is compared with the leader.
    read: Option<DataFiles>,
    is_found: bool,
}

impl Survivor {
    /// A member that has served another history has a later epoch for that, so only its size counts.
    pub fn observe(&mut self, local: &LocalMember, is_foreign: bool, assessment: &Verdict) -> bool {
        let serves = assessment.member_at(&local.address).is_none_or(|member| member.role.is_some());
        let earlier = std::mem::replace(&mut self.read, local.data.clone());
        if serves || local.is_empty() {
            *self = Self::default();
        } else if let Some((data, leader)) = earlier.filter(|_| self.read.is_some()).zip(assessment.leading_member())
            && let Some(head) = leader.zxid
        {
            let is_further = data.is_beyond(head);
            let has_more = has_far_more(&data, leader) || (!is_foreign && may_have_more_than_empty(&data, leader));
            // The emptied members go on, so one of the two signs soon passes.
            self.is_found = if self.is_found { is_further || has_more } else { is_further && has_more };
        }
        self.is_found
    }
}

fn has_far_more(data: &DataFiles, leader: &Member) -> bool {
    leader.znodes.is_some_and(|znodes| znodes < data.znodes / 2)
}

fn may_have_more_than_empty(data: &DataFiles, leader: &Member) -> bool {
    leader.is_nearly_empty() && !data.is_empty && (data.znodes == 0 || Some(data.znodes) > leader.znodes)
}
