//! Findings that no probe shows: they rest on this host's files, or on the ledger.

use itertools::Itertools;
use zk_exporter::assess::{Member, Verdict};
use zk_exporter::discover::Address;

use super::tracker::Tracker;
use crate::layers::journal::{HISTORY_CHANGED, PATH};
use crate::layers::model::MemberList;

impl Tracker {
    /// To be called once for each probe, after `local` has observed it and before the rest does.
    pub fn amend(&mut self, mut assessment: Verdict, members: &MemberList) -> Verdict {
        if assessment.own_failure.is_some() {
            return assessment;
        }
        if let Some(local) = self.local.as_last_seen() {
            let is_foreign = local.files.id.is_some_and(|id| self.is_foreign(id));
            if self.survivor.observe(local, is_foreign, &assessment) {
                let message = format!(
                    "The files of {} show that it has been further than the leader, which has little or none of its \
                     data.",
                    local.address
                );
                assessment = assessment.with_lost_history(vec![local.address.clone()], message);
            }
        }

        let has_changed = self.ledger.blocked().is_some_and(|wait| wait.reason == HISTORY_CHANGED);
        let wanted = members.wanted().filter_map(|entry| assessment.member_at(&entry.address));
        let absent = wanted.filter(|it| it.role.is_none() && !assessment.holds_lost_history(it)).collect_vec();
        if has_changed && assessment.leader.is_some() && !absent.is_empty() {
            let (absent, labels) = names(&absent, " or ");
            let message = format!("The history id in {PATH} has gone or changed. The data may still be on {labels}.");
            assessment = assessment.with_lost_history(absent, message);
        }

        let recorded = self.ledger.get().map(|dated| dated.ledger.gone.clone()).unwrap_or_default();
        let (returned, labels) = names(&self.gone.observe(&recorded, &assessment), " and ");
        if returned.is_empty() {
            return assessment;
        }
        let message = format!(
            "Called gone in a recovery, and running again outside the recovered ensemble: {labels}. A member that was \
             called gone must stay stopped until its data is set aside."
        );
        assessment.with_split_brain(returned, message)
    }
}

fn names(members: &[&Member], conjunction: &str) -> (Vec<Address>, String) {
    (members.iter().map(|it| it.address.clone()).collect(), members.iter().map(|it| it.label()).join(conjunction))
}
