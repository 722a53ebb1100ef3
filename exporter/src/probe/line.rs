//! The way to one server, over which any word can be asked.

use std::net::SocketAddr;

use serde_json::{Map, Value};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};

use super::wire::Notes;
use super::{Pace, ProbeError, Reason, Word, admin, http, refusal, size, wire};
use crate::access::{Access, Admin, Tls};
use crate::discover::Host;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub host: &'a Host,
    /// With the client port, even where only the AdminServer is asked.
    pub server: SocketAddr,
    pub access: &'a Access,
    pub notes: &'a Notes,
    pub deadline: Instant,
}

impl Line<'_> {
    /// The replies in the order of [`Word`]. `first` is a connection that is open already.
    pub async fn ask_all(self, first: TcpStream, pace: Pace) -> [Result<String, ProbeError>; 4] {
        let ask = |word| self.ask(word, None);
        // `mntr` takes longest, so it goes first.
        let (mntr, srvr, conf, ruok) = match pace {
            Pace::AllAtOnce => {
                tokio::join!(self.ask(Word::Mntr, Some(first)), ask(Word::Srvr), ask(Word::Conf), ask(Word::Ruok))
            }
            Pace::OneAtATime => {
                let srvr = self.ask(Word::Srvr, Some(first)).await;
                (ask(Word::Mntr).await, srvr, ask(Word::Conf).await, ask(Word::Ruok).await)
            }
        };
        let mut replies = [ruok, mntr, conf, srvr];
        // At `maxClientCnxns` a server closes the connection at once, which under TLS breaks the handshake.
        let was_closed = |reply: &Result<String, ProbeError>| {
            reply.as_ref().is_err_and(|error| matches!(error.reason, Reason::Empty | Reason::Tls))
        };
        self.notes.count_rejected(replies.iter().filter(|reply| was_closed(reply)).count());
        // Our own other connections may have taken its place. A member that keeps failing to join also closes all of
        // its connections, many times a second.
        for word in [Word::Srvr, Word::Mntr, Word::Conf, Word::Ruok] {
            if was_closed(&replies[word as usize]) {
                replies[word as usize] = ask(word).await;
                self.notes.count_rejected(was_closed(&replies[word as usize]).into());
            }
            if replies.iter().all(was_closed) {
                break;
            }
        }
        replies
    }

    /// The reply, or why there is none. `open` is a connection to use, if there is one already.
    pub async fn ask(self, word: Word, open: Option<TcpStream>) -> Result<String, ProbeError> {
        // The futures of HTTP and TLS are large, and most probes need neither.
        let reply = match &self.access.admin {
            Some(admin) if admin.only => return Box::pin(self.ask_admin(admin, word, open)).await,
            _ => self.ask_client_port(word, open).await,
        };
        match (reply, &self.access.admin) {
            (Err(refusal), Some(admin)) if refusal.reason == Reason::NotWhitelisted => {
                Box::pin(self.ask_admin(admin, word, None)).await.map_err(|error| match error.reason {
                    Reason::NotServing => error,
                    _ => ProbeError::new(refusal.reason, format!("{refusal}, and on the AdminServer port: {error}")),
                })
            }
            (reply, _) => reply,
        }
    }

    async fn ask_client_port(self, word: Word, open: Option<TcpStream>) -> Result<String, ProbeError> {
        let stream =
            wire::open(self.server, open, self.access.tls.as_ref(), self.host, self.notes, self.deadline).await?;
        wire::ask(stream, word, self.notes, self.deadline).await.and_then(refusal::screen)
    }

    async fn ask_admin(self, settings: &Admin, word: Word, open: Option<TcpStream>) -> Result<String, ProbeError> {
        let command = |name, open| self.command(settings, name, open);
        match word {
            // Unlike the word, the command needs a quorum.
            Word::Ruok => match command("ruok", open).await {
                Err(error) if error.reason != Reason::NotServing => Err(error),
                _ => Ok("imok".to_owned()),
            },
            Word::Mntr => command("monitor", open).await.map(|monitor| admin::mntr(&monitor)),
            Word::Srvr => command("server_stats", open).await.map(admin::srvr),
            Word::Conf => {
                let (configuration, view) = tokio::join!(command("configuration", open), command("voting_view", None));
                Ok(admin::conf(&configuration?, view.as_ref().ok()))
            }
        }
    }

    async fn command(
        self,
        settings: &Admin,
        name: &str,
        open: Option<TcpStream>,
    ) -> Result<Map<String, Value>, ProbeError> {
        let server = wire::with_port(self.server, settings.port);
        let stream = wire::open(server, open, settings.tls.as_ref(), self.host, self.notes, self.deadline).await?;
        // Jetty refuses a request for a host that its certificate does not name.
        let host = settings.tls.as_ref().and_then(Tls::server_name).unwrap_or_else(|| self.host.clone());
        let (authority, path) = (format!("{host}:{}", settings.port), format!("{}/{name}", settings.path));
        let limit = if name == "monitor" { size::MAX_MNTR_BYTES } else { size::MAX_OTHER_BYTES };
        let reply = timeout_at(self.deadline, http::get(stream, &authority, &path, limit)).await;
        let (status, body) =
            reply.map_err(|_| ProbeError::new(Reason::Timeout, "connected, but no full reply in time"))??;
        let (body, mut claim) = (Vec::from(body), size::REPLIES.claim(0));
        size::admit(body.len(), limit, &mut claim)?;
        let object = admin::parse(status, size::into_text(body, limit, &mut claim)?.as_bytes())?;
        self.notes.keep(claim);
        Ok(object)
    }
}
