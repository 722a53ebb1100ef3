//! Asks one member the four-letter words, all at once and under one deadline.

pub mod admin;
mod conf;
mod counters;
mod error;
mod http;
mod line;
mod mntr;
mod observation;
mod refusal;
mod role;
mod sibling;
mod size;
mod srvr;
mod stats;
mod wire;
mod zxid;

use std::net::SocketAddr;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

pub use conf::Conf;
pub(crate) use counters::{Counters, Queue};
pub use error::{ProbeError, Reason};
pub use mntr::{Learners, Mntr};
pub(crate) use observation::Details;
pub use observation::Observation;
pub use role::Role;
pub use srvr::{Product, Srvr};
pub(crate) use stats::{Stats, srvr_as_mntr};
pub(crate) use wire::resolve_name;
pub use zxid::Zxid;

use crate::access::Access;
use crate::discover::{Host, Target};
use line::Line;
use sibling::Sibling;
use wire::Notes;

/// How long the other addresses of a name get to say who they are. One that is silent must not hold up the probe.
const SIBLING_TIMEOUT: Duration = Duration::from_millis(500);

/// The commands that a probe sends. None of them changes anything on the server.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Word {
    Ruok,
    Mntr,
    Conf,
    Srvr,
}

/// What one member said to each word, or why it said nothing.
#[derive(Clone, Debug)]
pub struct Probe {
    pub target: Target,
    /// What the target's address resolved to.
    pub resolved: Vec<SocketAddr>,
    /// The one of those that took the connection.
    pub reached: Option<SocketAddr>,
    /// Whether the address leads to more than one server, as a load balancer or a Service does.
    pub reaches_several: bool,
    pub ruok: Result<(), ProbeError>,
    pub mntr: Result<Mntr, ProbeError>,
    pub conf: Result<Conf, ProbeError>,
    pub srvr: Result<Srvr, ProbeError>,
}

impl Probe {
    /// Parses the text that `reply` gives for each word.
    pub fn from_replies(target: Target, mut reply: impl FnMut(Word) -> Result<String, ProbeError>) -> Self {
        let mut answer = |word| reply(word).and_then(refusal::screen);
        let imok = |text: String| if text.trim() == "imok" { Ok(()) } else { Err(ProbeError::unexpected(&text)) };
        Self {
            target,
            resolved: Vec::new(),
            reached: None,
            reaches_several: false,
            ruok: answer(Word::Ruok).and_then(imok),
            mntr: answer(Word::Mntr).and_then(Mntr::parse),
            conf: answer(Word::Conf).and_then(|text| Conf::parse(&text)),
            srvr: answer(Word::Srvr).and_then(|text| Srvr::parse(&text)),
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = (Word, &ProbeError)> {
        [
            (Word::Ruok, self.ruok.as_ref().err()),
            (Word::Mntr, self.mntr.as_ref().err()),
            (Word::Conf, self.conf.as_ref().err()),
            (Word::Srvr, self.srvr.as_ref().err()),
        ]
        .into_iter()
        .filter_map(|(word, error)| Some((word, error?)))
    }
}

/// Never fails and never outlasts `deadline`: what went wrong is part of the result.
pub async fn probe(target: Target, access: &Access, deadline: Instant) -> Probe {
    observe(target, access, Pace::AllAtOnce, deadline).await.probe
}

/// How many connections a probe holds to one member.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    AllAtOnce,
    /// For a member whose `maxClientCnxns` leaves us fewer than four.
    OneAtATime,
}

pub(crate) async fn observe(target: Target, access: &Access, pace: Pace, deadline: Instant) -> Observation {
    let notes = Notes::default();
    let mut observation = match wire::resolve(&target, &notes, deadline).await {
        Ok(resolved) => observe_at(target, resolved, access, pace, &notes, deadline).await,
        Err(error) => Observation::from_replies(target, |_| Err(error.clone())),
    };
    observation.details.claim_for(&observation.probe);
    notes.add_to(&mut observation.details);
    observation.details.is_at_limit = observation.details.rejected > 0 && observation.probe.srvr.is_ok();
    observation
}

async fn observe_at(
    target: Target,
    resolved: Vec<SocketAddr>,
    access: &Access,
    pace: Pace,
    notes: &Notes,
    deadline: Instant,
) -> Observation {
    // The first connection picks one of the name's addresses, so that all four words go to the same server.
    let port = access.admin.as_ref().filter(|admin| admin.only).map_or(target.address.port, |admin| admin.port);
    let doors: Vec<_> = resolved.iter().map(|&socket| wire::with_port(socket, port)).collect();
    let (first, door) = match wire::connect(&doors, notes, deadline).await {
        Ok(connected) => connected,
        Err(error) => {
            notes.count_rejected((error.reason == Reason::Empty).into());
            return Probe { resolved, ..Probe::from_replies(target, |_| Err(error.clone())) }.into();
        }
    };
    let server = wire::with_port(door, target.address.port);
    let line = Line { host: &target.address.host, server, access, notes, deadline };
    let siblings = resolved.iter().filter(|other| **other != server && other.is_ipv4() == server.is_ipv4());
    let sibling_deadline = deadline.min(Instant::now() + SIBLING_TIMEOUT);
    let (mut replies, siblings) = tokio::join!(
        line.ask_all(first, pace),
        join_all(siblings.map(|&server| Sibling::ask(Line { server, deadline: sibling_deadline, ..line }))),
    );
    let reply = |word| std::mem::replace(&mut replies[word as usize], Ok(String::new()));
    let Observation { probe, details } = Observation::from_replies(target, reply);
    Observation { probe: sibling::compare(Probe { resolved, reached: Some(server), ..probe }, siblings), details }
}

/// Why a server gave no further reply.
#[derive(Clone)]
pub(crate) enum Unanswered {
    ByMember,
    OwnFailure(String),
}

/// Asks a server that has been probed once more.
pub(crate) async fn ask_srvr(
    host: &Host,
    server: SocketAddr,
    access: &Access,
    deadline: Instant,
) -> Result<String, Unanswered> {
    let notes = Notes::default();
    let reply = Line { host, server, access, notes: &notes, deadline }.ask(Word::Srvr, None).await;
    reply.map_err(|_| notes.own_failure.into_inner().map_or(Unanswered::ByMember, Unanswered::OwnFailure))
}
