//! Whether someone else may stop a member now: a roll, a script, a drain or a rollout.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use zk_exporter::assess::{Member, Quorum, Standing, Verdict};
use zk_exporter::discover::Address;

use super::causes::dispute;
use super::managed::managed;
use crate::layers::journal::HostStop;
use crate::layers::model::{Intent, MemberList, StopRecord};
use crate::layers::track::{Situation, is_well};

/// The members whose data may be the only good copy, each with a clause that says why.
pub type Disputes = BTreeMap<Address, String>;

/// One probe does not show all of these.
pub fn disputes(situation: Situation<'_>) -> Disputes {
    managed(situation).iter().filter_map(|it| Some((it.member.address.clone(), dispute(situation, it)?))).collect()
}

/// A stop that is on record, and is not over.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenStop {
    /// With the member's address as the verdict has it.
    pub record: StopRecord,
    /// Whether the stop may still be under way. Otherwise only the member's return is awaited.
    pub is_held: bool,
}

impl OpenStop {
    /// `None` once its holder has let go, and the member is trusted again or is no member any more.
    pub fn on_host(stop: &HostStop, assessment: &Verdict, now: Timestamp) -> Option<Self> {
        let (member, is_held) = (stop.member(assessment), stop.is_held(now));
        let address = member.map_or_else(|| stop.record.member.clone(), |member| member.address.to_string());
        (is_held || member.is_some_and(|member| !is_well(assessment, member)))
            .then(|| Self { record: StopRecord { member: address, ..stop.record.clone() }, is_held })
    }

    /// `None` once the member is trusted on a new pod or has left for good, or the old pod has outlasted the hold. The
    /// pods must have been read at this `age` of the record, and the members probed after that.
    pub fn of_pod(record: &StopRecord, age: Duration, assessment: &Verdict, members: &MemberList) -> Option<Self> {
        let (set, is_held) = (members.stateful_set()?, age < record.hold());
        let entry = members.entries().iter().find(|entry| record.is_of(&entry.address))?;
        let is_back = || assessment.member_at(&entry.address).is_some_and(|member| is_well(assessment, member));
        let is_open = match set.pods.get(&entry.address) {
            Some(pod) if record.uid.as_ref() == Some(&pod.uid) => pod.terminating || is_held,
            _ if !entry.intent.is_wanted() => false,
            pod => pod.is_none_or(|pod| pod.terminating) || !is_back(),
        };
        is_open.then(|| Self { record: record.clone(), is_held })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    pub message: String,
    /// Every voter is well, and the quorum still needs this one. Waiting will not help.
    pub is_indispensable: bool,
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { message, is_indispensable: false }
    }
}

#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Maintenance<'a> {
    pub assessment: &'a Verdict,
    pub members: &'a MemberList,
    pub disputes: &'a Disputes,
    pub stops: &'a [OpenStop],
}

impl<'a> Maintenance<'a> {
    pub fn new(
        assessment: &'a Verdict,
        members: &'a MemberList,
        disputes: &'a Disputes,
        stops: &'a [OpenStop],
    ) -> Self {
        Self { assessment, members, disputes, stops }
    }

    /// A member that is of no use may go beside any other stop, and a trusted voter beside none.
    pub fn may_stop(&self, member: &Member) -> Result<(), Refusal> {
        let assessment = self.assessment;
        self.require_undisputed(member)?;
        if assessment.quorum == Quorum::Held && assessment.trusts(member) && assessment.votes(member) != Some(false) {
            self.other_stops(member).next().map_or(Ok(()), |stop| Err(self.awaiting(stop)))?;
            self.require_recreation(member)?;
        }
        let is_doubted = |other: &Member| other.address != member.address && self.is_doubted(other);
        let Err(why) = assessment.distrusting(is_doubted).can_stop(member) else { return Ok(()) };
        let is_observer = |it: &Member| self.members.entry(&it.address).is_some_and(|it| it.intent == Intent::Observer);
        let may_vote = |it: &&Member| it.is_counted() && assessment.votes(it).unwrap_or(!is_observer(it));
        let others = assessment.members.iter().filter(may_vote).filter(|it| it.address != member.address);
        let unwell = others.filter(|other| self.is_doubted(other) || !is_well(assessment, other)).collect_vec();
        let is_whole = unwell.is_empty() && assessment.quorum == Quorum::Held;
        let is_indispensable =
            is_whole && assessment.healthy_voters >= assessment.voters && assessment.leaves_quorum(member).is_err();
        let state = |other: &&Member| match other.standing {
            Standing::InQuorum if self.is_doubted(other) => format!(" {} is being stopped.", self.name(other)),
            Standing::InQuorum => format!(" {} serves, and is not trusted.", self.name(other)),
            standing => format!(" {} is {standing}.", self.name(other)),
        };
        let states = unwell.iter().filter(|_| assessment.quorum == Quorum::Held).map(state).join("");
        Err(Refusal { message: format!("{why}{states}"), is_indispensable })
    }

    /// A roll is in no hurry, so it also waits for others where the member is of no use, and leaves alone one that
    /// would not start again.
    pub fn may_roll(&self, member: &Member) -> Result<(), Refusal> {
        self.other_stops(member).find(|stop| stop.is_held).map_or(Ok(()), |stop| Err(self.awaiting(stop)))?;
        let own_config = member.config.as_ref().filter(|config| !config.voters_only && !config.version.is_static());
        if own_config.zip(member.id).is_some_and(|(config, id)| config.seat(id).is_none()) {
            let why = "It is absent from its own config, so it would not start again. Have it added first.";
            return Err(why.to_owned().into());
        }
        self.may_stop(member)
    }

    /// Whether no member could be spared even if all were well.
    pub fn never_spares_a_voter(&self) -> bool {
        match self.assessment.config.as_ref().filter(|config| config.weights.is_some()) {
            Some(config) => config.failure_tolerance(&config.voters()) == Some(0),
            None => self.members.wanted_voters().count().max(self.assessment.voters) < 3,
        }
    }

    pub(super) fn require_undisputed(&self, member: &Member) -> Result<(), String> {
        let why = self.disputes.get(&member.address).map(String::as_str).or(self.assessment.dispute(member));
        why.map_or(Ok(()), |why| Err(format!("Its data is in dispute: {}.", why.trim_end_matches('.'))))
    }

    pub(super) fn other_stops(&self, member: &Member) -> impl Iterator<Item = &'a OpenStop> {
        self.stops.iter().filter(|stop| !stop.record.is_of(&member.address))
    }

    pub(super) fn awaiting(&self, OpenStop { record, .. }: &OpenStop) -> String {
        let member = self.assessment.members.iter().find(|member| record.is_of(&member.address));
        let name = member.map_or_else(|| record.member.clone(), |member| self.name(member));
        format!("Waiting for {name} to be trusted again, after {}.", record.by)
    }

    /// Under `OrderedReady`, a pod is not made again while a lower one is missing or unready.
    fn require_recreation(&self, member: &Member) -> Result<(), String> {
        let Some(set) = self.members.stateful_set().filter(|set| set.ordered) else { return Ok(()) };
        let Some(own) = set.pods.get(&member.address).filter(|pod| set.ordinals.contains(&pod.ordinal)) else {
            return Ok(());
        };
        let is_ready = |ordinal: &u32| set.pods.values().any(|pod| pod.ordinal == *ordinal && pod.ready);
        (set.ordinals.start..own.ordinal).find(|ordinal| !is_ready(ordinal)).map_or(Ok(()), |lower| {
            Err(format!("Under OrderedReady it would not be made again until {} is Ready.", set.pod_name(lower)))
        })
    }

    fn is_doubted(&self, member: &Member) -> bool {
        self.members.pod(&member.address).is_some_and(|pod| pod.terminating)
            || self.disputes.contains_key(&member.address)
            || self.stops.iter().any(|stop| stop.record.is_of(&member.address))
    }

    fn name(&self, member: &Member) -> String {
        let pod = self.members.entry(&member.address).and_then(|entry| entry.pod_name());
        pod.unwrap_or_else(|| member.address.to_string())
    }
}
