//! One look at an ensemble: the probes, and whatever their replies call for, all under one deadline.

use std::collections::BTreeSet;

use futures::future::{BoxFuture, ready};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::Instant;

use super::frontier::Frontier;
use super::reading::Source;
use crate::access::Access;
use crate::assess::Recollection;
use crate::discover::{Address, Target};
use crate::membership::Membership;
use crate::probe::{Probe, ProbeError, Reason, Role, Srvr, probe, reread_srvr};

enum Done {
    Probe(Box<Probe>),
    Reread(usize, Option<Srvr>),
    Reading(Result<Membership, String>),
}

pub(super) struct Round<'a, F> {
    access: &'a Access,
    recollection: &'a Recollection,
    may_probe: F,
    deadline: Instant,
    frontier: Frontier,
    running: FuturesUnordered<BoxFuture<'a, Done>>,
    reading_due: bool,
    /// The probes whose zxid has been asked for a second time.
    reread: BTreeSet<usize>,
    pub probes: Vec<Probe>,
    pub reading: Option<Result<Membership, String>>,
}

impl<'a, F: Fn(&Address) -> bool> Round<'a, F> {
    pub fn new(
        declared: &[Target],
        access: &'a Access,
        recollection: &'a Recollection,
        may_probe: F,
        deadline: Instant,
    ) -> Self {
        let frontier = Frontier::new(declared, recollection, access.tls.is_some());
        let (running, reread, probes) = Default::default();
        let (reading_due, reading) = (false, None);
        let round =
            Self { access, recollection, may_probe, deadline, frontier, running, reading_due, reread, probes, reading };
        declared.iter().for_each(|target| round.start(target.clone()));
        round
    }

    pub async fn run(mut self, reading_due: bool) -> Self {
        self.reading_due = reading_due;
        self.recollection.config().into_iter().for_each(|config| self.discover(config));
        while let Some(done) = self.running.next().await {
            match done {
                Done::Probe(probe) => self.take_in(*probe),
                Done::Reread(index, later) => {
                    // The count of znodes means something only beside the zxid of the same reply.
                    if let (Ok(srvr), Some(later)) = (&mut self.probes[index].srvr, later)
                        && later.zxid > srvr.zxid
                    {
                        (srvr.zxid, srvr.znodes) = (later.zxid, later.znodes);
                    }
                }
                Done::Reading(reading) => {
                    reading.iter().for_each(|config| self.discover(config));
                    self.reading = Some(reading);
                }
            }
        }
        self
    }

    fn start(&self, target: Target) {
        let mut servers = self.recollection.config().into_iter().flat_map(|config| config.servers.values());
        let probe = if servers.any(|server| server.has_peer_port(&target.address)) {
            let error = ProbeError::new(Reason::PeerPort, "that is a quorum or election port; give the client port");
            ready(Probe::from_replies(target, |_| Err(error.clone()))).boxed()
        } else {
            probe(target, self.access, self.deadline).boxed()
        };
        self.running.push(probe.map(|probe| Done::Probe(probe.into())).boxed());
    }

    fn discover(&mut self, config: &Membership) {
        for target in self.frontier.expand(config) {
            if (self.may_probe)(&target.address) {
                self.start(target);
            }
        }
    }

    fn take_in(&mut self, mut probe: Probe) {
        let address = &probe.target.address;
        probe.reaches_several |= self.recollection.keeps_changing(address);
        if probe.reaches_several || probe.conf.is_ok() {
            let id = if probe.reaches_several { None } else { probe.conf.as_ref().ok().map(|conf| conf.id) };
            self.frontier.learn(address, id);
        }
        if let Some(config) = probe.conf.as_ref().ok().and_then(|conf| conf.membership.as_ref()) {
            self.reading_due = false;
            self.discover(config);
        }
        if self.reading_due
            && let Some(source) = Source::of(&probe, self.access)
        {
            self.reading_due = false;
            self.running.push(source.read(self.access, self.deadline).map(Done::Reading).boxed());
        }
        self.probes.push(probe);
        self.reread_laggards();
    }

    /// Under load, a member that answered before the leader seems to lag. Asked again after it, it shows only what
    /// it truly lacks.
    fn reread_laggards(&mut self) {
        let zxid = |probe: &Probe| probe.srvr.as_ref().ok().and_then(|srvr| Some((srvr.role, srvr.zxid?)));
        let Some((_, head)) = self.probes.iter().filter_map(zxid).find(|(role, _)| *role == Role::Leader) else {
            return;
        };
        for (index, probe) in self.probes.iter().enumerate() {
            let behind = zxid(probe).is_some_and(|(role, zxid)| !role.leads() && zxid.lag_behind(head) > 0);
            if let Some(server) = probe.reached
                && behind
                && self.reread.insert(index)
            {
                let later = reread_srvr(probe.target.address.host.clone(), server, self.access, self.deadline);
                self.running.push(later.map(move |later| Done::Reread(index, later)).boxed());
            }
        }
    }
}
