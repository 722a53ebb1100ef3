//! What one history has committed: the config, the znode, and the lock.

use super::{Config, Ensemble};
use crate::{Id, Millis};

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub epoch: u64,
    pub transactions: u64,
    pub config: Config,
    /// The configs that came from a file, and got their version by an election.
    pub elected: Vec<Config>,
    /// The bytes of `/zk-autopilot`, and its version.
    pub znode: Option<(Vec<u8>, i32)>,
    /// The session that made the ephemeral lock.
    lock: Option<usize>,
    pub sessions: Vec<Session>,
}

#[derive(Clone, Copy, Debug)]
pub struct Session {
    pub client: usize,
    pub timeout: Millis,
    /// Set when it is closed, or its client falls silent for long enough.
    pub ends: Millis,
}

impl Tree {
    pub fn open(&mut self, client: usize, timeout: Millis) -> usize {
        self.sessions.push(Session { client, timeout, ends: Millis::MAX });
        self.sessions.len() - 1
    }

    pub fn is_alive(&self, session: usize, now: Millis) -> bool {
        now < self.sessions[session].ends
    }

    pub fn end(&mut self, session: usize, at: Millis) {
        self.sessions[session].ends = self.sessions[session].ends.min(at);
    }

    pub fn lock_holder(&self, now: Millis) -> Option<usize> {
        self.lock.filter(|&session| self.is_alive(session, now))
    }

    pub fn lock(&mut self, session: usize, now: Millis) -> bool {
        self.lock = self.lock_holder(now).or(Some(session));
        self.lock == Some(session)
    }
}

impl Ensemble {
    /// Adds a transaction, which reaches every learner that can hear the leader.
    pub fn commit(&mut self, leader: Id) -> &mut Tree {
        self.servers[leader].transactions += 1;
        for id in self.counted_by(leader).such_that(|id| self.linked(id, leader)).iter() {
            self.follow(id, leader);
        }
        let server = self.servers[leader];
        let tree = &mut self.trees[server.history.expect("a leader has a history")];
        tree.transactions = server.transactions;
        tree
    }

    /// The client sends nothing for `span`.
    pub fn miss(&mut self, client: usize, now: Millis, span: Millis) {
        let sessions = self.trees.iter_mut().flat_map(|tree| &mut tree.sessions);
        for session in sessions.filter(|session| session.client == client && span >= session.timeout) {
            session.ends = session.ends.min(now + session.timeout);
        }
    }
}
