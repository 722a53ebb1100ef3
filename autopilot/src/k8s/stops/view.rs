//! One ensemble as it is at the moment of a request. Nothing here does I/O.

use std::time::Duration;

use jiff::Timestamp;
use zk_exporter::assess::{Member, Quorum, Verdict};

use crate::layers::crd::EnsembleStatus;
use crate::layers::k8s::workload::{PodFacts, Workload};
use crate::layers::model::{MemberList, Policy, StopRecord};
use crate::layers::safety::{Disputes, Disruption, Maintenance, OpenStop, Ruling, rule};

const PRAVEGA_DEADLINE: &str = " If an upgrade stands still for 10 minutes, pravega's operator reports UpgradeFailed, \
                                and applies no further change to the pods until the rollout has ended.";

pub struct View {
    pub workload: Workload,
    pub members: MemberList,
    pub assessment: Verdict,
    pub policy: Policy,
    pub roll_command: String,
    pub disputes: Disputes,
    /// What pravega's `CLUSTER_SIZE` says, if that is wrong.
    pub stale_size: Option<u32>,
    /// For how long the present pods have had no quorum.
    pub outage: Duration,
    /// The records that we knew before the pods were read, each with how long we had known it.
    pub ages: Vec<(StopRecord, Duration)>,
}

impl View {
    pub fn pod(&self, is_meant: impl Fn(&PodFacts) -> bool) -> Option<(&PodFacts, &Member)> {
        let facts = self.workload.pods.values().find(|facts| is_meant(facts))?;
        let (address, _) = self.members.stateful_set()?.pods.iter().find(|(_, pod)| pod.uid == facts.pod.uid)?;
        Some((facts, self.assessment.member_at(address)?))
    }

    /// Clears the records that are over, and gives the rest. Of one that is newer than this view, it can tell nothing.
    pub fn settle(&self, status: &mut EnsembleStatus) -> Vec<OpenStop> {
        let open = |record: StopRecord| match self.ages.iter().find(|(known, _)| *known == record) {
            Some((_, age)) => OpenStop::of_pod(&record, *age, &self.assessment, &self.members),
            None => Some(OpenStop { record, is_held: true }),
        };
        let open: Vec<_> = status.stops.drain(..).filter_map(open).collect();
        status.stops.extend(open.iter().map(|stop| stop.record.clone()));
        open
    }

    pub fn maintenance<'a>(&'a self, stops: &'a [OpenStop]) -> Maintenance<'a> {
        Maintenance::new(&self.assessment, &self.members, &self.disputes, stops)
    }

    pub fn rule(&self, stops: &[OpenStop], member: &Member, is_rollout: bool) -> Ruling {
        rule(self.maintenance(stops), Disruption::new(member, is_rollout, self.outage, &self.policy))
    }

    /// Adds the way out to the reason for which a rollout is held.
    pub fn advise_rollout(&self, why: String) -> String {
        match self.assessment.quorum {
            Quorum::Held => {
                let deadline = if self.members.pravega().is_some() { PRAVEGA_DEADLINE } else { "" };
                let roll = &self.roll_command;
                format!("{why} If that does not pass, `{roll}` takes the members in a safe order.{deadline}")
            }
            _ => why,
        }
    }

    pub fn record(status: &mut EnsembleStatus, (facts, member): (&PodFacts, &Member), by: &str, hold: Duration) {
        status.record_stop(StopRecord::new(&member.address, Some(&facts.pod.uid), by, Timestamp::now(), hold));
    }
}
