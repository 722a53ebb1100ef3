//! What a server tells whoever asks it the four-letter words.

use zk_exporter::probe::{ProbeError, Reason, Word};

use super::{Config, Ensemble, History};
use crate::{Id, Ids};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    #[default]
    NotAsked,
    Refused,
    Timeout,
    /// It takes the connection, and says nothing.
    Silent,
    NotServing,
    Serving(Serving),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Leader,
    Follower,
    Observer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Serving {
    pub role: Role,
    pub config: Config,
    pub epoch: u64,
    pub lagging: bool,
    pub mismatch: bool,
    /// How many learners' connections it has closed, if it is turning one away.
    pub closings: u64,
    /// How many requests wait for it, if it leads and is hung.
    pub waiting: u64,
    pub is_lossy: bool,
    /// Whom it counts, if it leads. Its replies show only how many.
    pub counted: Ids,
    /// Which of those have connected as observers. One whose own config lacks its line connects as a follower.
    pub observing: Ids,
    /// Its replies do not show this.
    pub history: History,
    /// Its replies show this only as a number of znodes.
    pub origin: History,
}

impl Ensemble {
    pub fn answer(&self, id: Id) -> Answer {
        let server = self.servers[id];
        let (Some(leader), Some(history), Some(origin), false) =
            (server.leader, server.history, server.origin, server.paused)
        else {
            return match (server.running, server.paused) {
                (false, _) => Answer::Refused,
                (true, true) => Answer::Silent,
                (true, false) => Answer::NotServing,
            };
        };
        let role = match server.config.observers.has(id) {
            _ if leader == id => Role::Leader,
            true => Role::Observer,
            false => Role::Follower,
        };
        let (config, epoch, lagging) = (server.config, server.epoch, server.lagging && leader != id);
        let closings = if leader == id && self.turns_away(id) { self.clock / 50 } else { 0 };
        Answer::Serving(Serving {
            role,
            config,
            epoch,
            lagging,
            mismatch: server.mismatch && leader != id,
            closings,
            waiting: if server.is_hung { self.clock / 100 } else { 0 },
            is_lossy: self.is_lossy,
            counted: self.counted_by(id),
            observing: (self.counted_by(id) & config.observers)
                .such_that(|it| self.servers[it].config.observers.has(it)),
            history,
            origin,
        })
    }
}

impl Answer {
    pub fn serving(&self) -> Option<&Serving> {
        if let Self::Serving(serving) = self { Some(serving) } else { None }
    }

    /// The reply of server `id`.
    pub fn text(&self, id: Id, word: Word) -> Result<String, ProbeError> {
        match (self, word) {
            (Self::NotAsked | Self::Timeout | Self::Silent, _) => {
                Err(ProbeError::new(Reason::Timeout, "no reply in time"))
            }
            (Self::Refused, _) => Err(ProbeError::new(Reason::Refused, "connection refused")),
            (_, Word::Ruok) => Ok("imok".into()),
            (Self::NotServing, _) => Ok("This ZooKeeper instance is not currently serving requests\n".into()),
            (Self::Serving(serving), Word::Srvr) => Ok(serving.srvr()),
            (Self::Serving(serving), Word::Mntr) => Ok(serving.mntr()),
            (Self::Serving(serving), Word::Conf) => Ok(serving.conf(id)),
        }
    }
}

impl Serving {
    fn mode(&self) -> &'static str {
        match self.role {
            Role::Leader => "leader",
            Role::Follower => "follower",
            Role::Observer => "observer",
        }
    }

    fn srvr(&self) -> String {
        let zxid = if self.lagging { 1 } else { (self.epoch << 32) + 50_000 };
        let (mode, znodes, patch, waiting) = (self.mode(), 5 + self.origin, 4 - u8::from(self.is_lossy), self.waiting);
        format!(
            "Zookeeper version: 3.9.{patch}-c26634f\nOutstanding: {waiting}\nZxid: {zxid:#x}\nMode: {mode}\nNode count: {znodes}\n"
        )
    }

    fn mntr(&self) -> String {
        let state = format!(
            "zk_server_state\t{}\nzk_digest_mismatches_count\t{}\nzk_cnt_socket_closing_time\t{}\n",
            self.mode(),
            u8::from(self.mismatch),
            self.closings
        );
        if self.role != Role::Leader {
            return state;
        }
        let state = match self.waiting {
            0 => state,
            waiting => {
                format!("{state}zk_prep_processor_request_queued\t{waiting}\nzk_cnt_prep_processor_queue_time_ms\t0\n")
            }
        };
        format!(
            "{state}zk_synced_followers\t{}\nzk_synced_non_voting_followers\t{}\nzk_synced_observers\t{}\n",
            (self.counted - self.observing).len() - 1,
            (self.counted - self.observing - self.config.voters).len(),
            self.observing.len(),
        )
    }

    fn conf(&self, id: Id) -> String {
        let lines = self.config.lines();
        format!(
            "clientPort=2181\ndataDir=/data\ntickTime=500\ninitLimit=12\nserverId={id}\nelectionPort=3888\nquorumPort=2888\nmembership: \n{lines}"
        )
    }
}

impl Config {
    pub fn lines(&self) -> String {
        let line = |id| {
            let seat = if self.voters.has(id) { "participant" } else { "observer" };
            format!("server.{id}=zk{id}:2888:3888:{seat};0.0.0.0:2181\n")
        };
        format!("{}version={:x}", self.members().iter().map(line).collect::<String>(), self.version)
    }
}
