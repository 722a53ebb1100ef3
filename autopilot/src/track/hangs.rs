//! Which processes hang, how, and since when.

use std::time::Instant;

use litemap::LiteMap;
use zk_exporter::assess::{Member, Quorum, Standing, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::probe::Reason;

use super::processes::Processes;
use crate::layers::model::LocalMember;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Symptom {
    /// It leads, and no write commits.
    StallsWrites,
    /// Its commits stand still. So do those of a follower that is cut off, which is why this ends when it is dropped.
    Stalled,
    /// Its log stands still, or did until its leader dropped it.
    LogStalled,
    /// Its leader dropped it between the first sign of a stalled log and the probe that could have confirmed it.
    Dropped,
    /// It takes connections and answers none.
    Frozen,
    /// It runs, and no member has been elected.
    InElection,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Hang {
    pub symptom: Symptom,
    pub since: Instant,
    /// Whether this process was serving before. Otherwise it may only be loading or receiving a large tree.
    pub has_served: bool,
}

impl Hang {
    /// An election can fail through any member, or through none. A busy member may have been dropped for the network.
    pub fn is_its_own(self) -> bool {
        !matches!(self.symptom, Symptom::InElection | Symptom::Dropped)
    }
}

#[derive(Clone, Debug, Default)]
struct Process {
    uid: String,
    has_served: bool,
    /// Whether it served when it last answered.
    was_serving: bool,
    /// Whether transactions had begun to wait for its log at the last probe.
    log_waited: bool,
    hang: Option<Hang>,
}

#[derive(Clone, Debug, Default)]
pub struct Hangs {
    processes: LiteMap<Address, Process>,
    /// The members that answered at the last probe, with their processes where those are known.
    running: Vec<(Address, Option<String>)>,
}

impl Hangs {
    pub(super) fn observe(
        &mut self,
        assessment: &Verdict,
        processes: &Processes,
        local: Option<&LocalMember>,
        now: Instant,
    ) {
        let up = assessment.members.iter().filter(|member| member.is_up());
        let running = up.map(|member| (member.address.clone(), processes.get(&member.address).cloned())).collect();
        // A member that has come or gone begins a new election.
        let is_same_election = std::mem::replace(&mut self.running, running) == self.running;
        let mut earlier = std::mem::take(&mut self.processes);
        for (address, uid) in processes {
            let Some(member) = assessment.member_at(address) else { continue };
            let earlier = earlier.remove(address);
            // The answer may be that of the process before, if the two were looked at across a restart.
            let is_new = earlier.as_ref().is_some_and(|process| process.uid != *uid);
            let earlier = if is_new { None } else { earlier }.unwrap_or_default();
            let clients_wait = local.and_then(LocalMember::sockets).is_some_and(|sockets| sockets.clients_wait);
            let serves = member.standing == Standing::InQuorum && !is_new;
            let (has_served, was_serving) =
                (earlier.has_served || serves, if member.is_up() { serves } else { earlier.was_serving });
            let before = earlier.hang.map(|it| it.symptom).filter(|symptom| *symptom != Symptom::Stalled);
            let before = before.or(earlier.log_waited.then_some(Symptom::Dropped));
            let is_doubtful = is_new && member.standing == Standing::InQuorum;
            let symptom = if is_doubtful { None } else { symptom(assessment, member, before, clients_wait) };
            let hang = symptom.map(|symptom| {
                let goes_on = |hang: &Hang| match [hang.symptom, symptom].map(|it| it == Symptom::InElection) {
                    [true, true] => is_same_election,
                    [before, after] => before == after,
                };
                let since = earlier.hang.filter(goes_on).map_or(now, |hang| hang.since);
                Hang { symptom, since, has_served: if symptom == Symptom::Frozen { was_serving } else { has_served } }
            });
            let (uid, log_waited) = (uid.clone(), serves && assessment.log_may_soon_stall(member));
            self.processes.insert(address.clone(), Process { uid, has_served, was_serving, log_waited, hang });
        }
    }

    pub(super) fn reset_timers(&mut self) {
        self.processes.iter_mut().for_each(|(_, process)| (process.hang, process.log_waited) = (None, false));
    }

    pub fn of(&self, member: &Address) -> Option<Hang> {
        self.processes.get(member)?.hang
    }
}

fn symptom(assessment: &Verdict, member: &Member, earlier: Option<Symptom>, clients_wait: bool) -> Option<Symptom> {
    let serves = |member: &Member| member.standing == Standing::InQuorum;
    let is_leaderless = assessment.quorum == Quorum::Lost && !assessment.members.iter().any(serves);
    // The leader counts a member that is receiving a snapshot from it.
    let may_be_syncing = !is_leaderless && assessment.census.is_none_or(|census| !census.is_complete());
    // Once the backlog of a frozen server is full, connections to it time out as if it were cut off.
    let stays_frozen = (clients_wait || earlier == Some(Symptom::Frozen))
        && member.errors.values().all(|error| error.reason == Reason::Timeout);
    match member.standing {
        Standing::InQuorum if assessment.stalls_writes(member) => Some(Symptom::StallsWrites),
        Standing::InQuorum if assessment.has_stalled_log(member) => Some(Symptom::LogStalled),
        Standing::InQuorum if assessment.is_stalled(member) => Some(Symptom::Stalled),
        Standing::NotServing if earlier == Some(Symptom::LogStalled) && !may_be_syncing => earlier,
        Standing::NotServing if earlier == Some(Symptom::Dropped) && !may_be_syncing && !is_leaderless => earlier,
        Standing::NotServing if is_leaderless => Some(Symptom::InElection),
        // Silence from every member may be our own view.
        Standing::Down if (member.is_frozen() || stays_frozen) && assessment.members.iter().any(Member::is_up) => {
            Some(Symptom::Frozen)
        }
        _ => None,
    }
}
