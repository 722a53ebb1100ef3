//! Asks one member the four-letter words, all at once and under one deadline.

pub mod admin;
mod conf;
mod error;
mod http;
mod line;
mod mntr;
mod refusal;
mod role;
mod sibling;
mod srvr;
mod wire;
mod zxid;

use std::net::SocketAddr;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

pub use conf::Conf;
pub use error::{ProbeError, Reason};
pub use mntr::{Learners, Mntr};
pub use role::Role;
pub use srvr::{Product, Srvr};
pub use zxid::Zxid;

use crate::access::Access;
use crate::discover::{Host, Target};
use line::Line;
use sibling::Sibling;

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
    match wire::resolve(&target, deadline).await {
        Ok(resolved) => probe_at(target, resolved, access, deadline).await,
        Err(error) => Probe::from_replies(target, |_| Err(error.clone())),
    }
}

async fn probe_at(target: Target, resolved: Vec<SocketAddr>, access: &Access, deadline: Instant) -> Probe {
    // The first connection picks one of the name's addresses, so that all four words go to the same server.
    let port = access.admin.as_ref().filter(|admin| admin.only).map_or(target.address.port, |admin| admin.port);
    let doors: Vec<_> = resolved.iter().map(|socket| SocketAddr::new(socket.ip(), port)).collect();
    let (first, door) = match wire::connect(&doors, deadline).await {
        Ok(connected) => connected,
        Err(error) => return Probe { resolved, ..Probe::from_replies(target, |_| Err(error.clone())) },
    };
    let server = SocketAddr::new(door.ip(), target.address.port);
    let line = Line { host: &target.address.host, server, access, deadline };
    let siblings = resolved.iter().filter(|other| **other != server && other.is_ipv4() == server.is_ipv4());
    let sibling_deadline = deadline.min(Instant::now() + SIBLING_TIMEOUT);
    let (ruok, mntr, conf, srvr, siblings) = tokio::join!(
        line.ask(Word::Ruok, None),
        line.ask(Word::Mntr, Some(first)),
        line.ask(Word::Conf, None),
        line.ask(Word::Srvr, None),
        join_all(siblings.map(|&server| Sibling::ask(Line { server, deadline: sibling_deadline, ..line }))),
    );
    let mut replies = [ruok, mntr, conf, srvr];
    let probe = Probe::from_replies(target, |word| std::mem::replace(&mut replies[word as usize], Ok(String::new())));

    sibling::compare(Probe { resolved, reached: Some(server), ..probe }, siblings)
}

/// Asks a server that has been probed once more.
pub(crate) async fn reread_srvr(host: Host, server: SocketAddr, access: &Access, deadline: Instant) -> Option<Srvr> {
    let reply = Line { host: &host, server, access, deadline }.ask(Word::Srvr, None).await.ok()?;
    Srvr::parse(&reply).ok()
}
