//! One look at an ensemble: the probes, and whatever their replies call for, all under one deadline.

use std::collections::BTreeSet;
use std::net::IpAddr;

use futures::future::{BoxFuture, ready};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::Instant;

use super::frontier::Frontier;
use super::queue::Sockets;
use super::reading::Source;
use super::repeats::{self, Doubt, Replies};
use super::{Survey, canary, names};
use crate::access::Access;
use crate::assess::{Canary, CanaryOutcome, Names};
use crate::discover::{Address, Host, MAX_MEMBERS, Target};
use crate::membership::Membership;
use crate::probe::{Observation, Pace, ProbeError, Reason, Unanswered, observe, resolve_name};

enum Done {
    Probe(Box<Observation>),
    Repeats(Vec<usize>, Vec<Replies>),
    Reading(usize, Result<Membership, String>),
    Canary(usize, CanaryOutcome),
    Lookup(Host, Option<Vec<IpAddr>>),
}

/// What a round has learnt.
#[derive(Default)]
pub(super) struct Results {
    pub members: Vec<Observation>,
    pub reading: Option<Result<Membership, String>>,
    /// Present if one was due.
    pub canary: Option<Canary>,
    pub names: Names,
}

pub(super) struct Round<'a, F> {
    survey: &'a Survey,
    access: &'a Access,
    may_probe: F,
    deadline: Instant,
    frontier: Frontier,
    running: FuturesUnordered<BoxFuture<'a, Done>>,
    reading_due: bool,
    /// The members that are being asked again, and what each has been asked about.
    asking: BTreeSet<usize>,
    asked: BTreeSet<(usize, Doubt)>,
    looked_up: BTreeSet<Host>,
    results: Results,
}

impl<'a, F: FnMut(&Address) -> bool> Round<'a, F> {
    pub fn new(survey: &'a Survey, declared: &[Target], access: &'a Access, may_probe: F, deadline: Instant) -> Self {
        let frontier = Frontier::new(declared, &survey.recollection, access.tls.is_some());
        let (running, reading_due, asking, asked, looked_up, results) = Default::default();
        let round = Self {
            survey,
            access,
            may_probe,
            deadline,
            frontier,
            running,
            reading_due,
            asking,
            asked,
            looked_up,
            results,
        };
        declared.iter().for_each(|target| round.start(target.clone()));
        round
    }

    pub async fn run(mut self, reading_due: bool, canary_due: bool, sockets: &mut Sockets<'_>) -> Results {
        (self.reading_due, self.results.canary) = (reading_due, canary_due.then(Canary::default));
        self.survey.config().into_iter().for_each(|config| self.discover(config));
        while let Some(done) = self.running.next().await {
            match done {
                Done::Probe(member) => self.take_in(*member),
                Done::Repeats(indices, replies) => {
                    indices.into_iter().zip(replies).for_each(|(index, replies)| self.add_replies(index, replies));
                    self.ask_again();
                }
                Done::Reading(index, reading) => {
                    reading.iter().for_each(|config| self.discover(config));
                    self.results.members[index].details.rejected += u64::from(reading.is_err());
                    self.results.reading = Some(reading);
                }
                Done::Canary(index, outcome) => {
                    let member = &mut self.results.members[index];
                    member.details.rejected += u64::from(matches!(outcome, CanaryOutcome::Failed(_)));
                    self.results
                        .canary
                        .get_or_insert_default()
                        .members
                        .insert(member.probe.target.address.clone(), outcome);
                }
                Done::Lookup(host, ips) => self.results.names.extend(ips.map(|ips| (host, ips))),
            }
            sockets.keep_for(self.running.len());
        }
        self.results
    }

    fn start(&self, target: Target) {
        let mut servers = self.survey.config().into_iter().flat_map(|config| config.servers.values());
        let member = if servers.any(|server| server.has_peer_port(&target.address)) {
            let error = ProbeError::new(Reason::PeerPort, "that is a quorum or election port; give the client port");
            ready(Observation::from_replies(target, |_| Err(error.clone()))).boxed()
        } else {
            let pace = if self.survey.rejecting.contains(&target.address) { Pace::OneAtATime } else { Pace::AllAtOnce };
            observe(target, self.access, pace, self.deadline).boxed()
        };
        self.running.push(member.map(|member| Done::Probe(member.into())).boxed());
    }

    fn discover(&mut self, config: &Membership) {
        for target in self.frontier.expand(config) {
            if (self.may_probe)(&target.address) {
                self.start(target);
            }
        }
    }

    fn take_in(&mut self, mut member: Observation) {
        let (probe, index) = (&mut member.probe, self.results.members.len());
        let address = &probe.target.address;
        probe.reaches_several |= self.survey.recollection.keeps_changing(address);
        if probe.reaches_several || probe.conf.is_ok() {
            let id = if probe.reaches_several { None } else { probe.conf.as_ref().ok().map(|conf| conf.id) };
            self.frontier.learn(address, id);
        }
        if let Some(config) = probe.conf.as_ref().ok().and_then(|conf| conf.membership.as_ref()) {
            self.reading_due = false;
            self.discover(config);
        }
        if self.reading_due
            && let Some(source) = Source::of(probe, self.access)
        {
            self.reading_due = false;
            self.running.push(source.read(self.access, self.deadline).map(move |it| Done::Reading(index, it)).boxed());
        }
        if let Some(server) = self.results.canary.as_ref().and(canary::server(probe)) {
            let outcome = canary::send(server, address.host.clone(), self.access, self.deadline);
            self.running.push(outcome.map(move |outcome| Done::Canary(index, outcome)).boxed());
        }
        self.results.members.push(member);
        self.ask_again();
        self.look_up_names();
    }

    fn add_replies(&mut self, index: usize, replies: Replies) {
        let member = &mut self.results.members[index];
        for reply in replies {
            match reply {
                Ok(reply) => member.add_srvr(&reply),
                Err(Unanswered::ByMember) => member.details.rejected += 1,
                Err(Unanswered::OwnFailure(failure)) => member.details.own_failure = Some(failure),
            }
        }
        self.asking.remove(&index);
    }

    /// One doubt at a time for each member, so that its replies stay in their order.
    fn ask_again(&mut self) {
        let (members, access, deadline) = (&self.results.members, self.access, self.deadline);
        for (index, member) in members.iter().enumerate() {
            for doubt in repeats::doubts(member, members, &self.survey.recollection) {
                let indices = if let Doubt::Znodes(leader) = doubt { vec![index, leader] } else { vec![index] };
                if indices.iter().any(|index| self.asking.contains(index)) || !self.asked.insert((index, doubt)) {
                    continue;
                }
                let probes = indices.iter().map(|&index| &members[index].probe);
                let servers = probes.map(|probe| Some((probe.target.address.host.clone(), probe.reached?)));
                let Some(servers) = servers.collect::<Option<Vec<_>>>() else { continue };
                self.asking.extend(&indices);
                let replies =
                    async move { Done::Repeats(indices, repeats::ask(doubt, &servers, access, deadline).await) };
                self.running.push(replies.boxed());
            }
        }
    }

    fn look_up_names(&mut self) {
        let deadline = self.deadline.min(Instant::now() + names::TIMEOUT);
        for address in names::in_doubt(&self.results.members, self.survey.config()) {
            if self.looked_up.len() < MAX_MEMBERS
                && (self.may_probe)(&address)
                && self.looked_up.insert(address.host.clone())
            {
                let lookup = async move {
                    let ips = resolve_name(&address.host.to_string(), deadline).await;
                    Done::Lookup(address.host, ips)
                };
                self.running.push(lookup.boxed());
            }
        }
    }
}
