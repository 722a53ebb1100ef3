//! What the model has shown one process.

use std::collections::BTreeSet;

use zk_autopilot::layers::model::StatefulSetState;

use crate::install::Spec;
use crate::process::{INTERVAL, PROBE_TIMEOUT, SESSION_TIMEOUT};
use crate::world::World;
use crate::zookeeper::{Answer, History, Role, Server, Serving};
use crate::{Id, Ids, Millis};

/// Looks that are further apart than this have missed something.
const GAP: Millis = 2 * (INTERVAL + PROBE_TIMEOUT) + SESSION_TIMEOUT;

#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub began: Millis,
    pub ended: Millis,
    pub answers: [Answer; Ids::LAST + 1],
    /// Which process of each server was asked. No reply shows this.
    pub starts: [u32; Ids::LAST + 1],
    /// What became of the canary, through any member.
    pub has_committed: bool,
    pub was_unanswered: bool,
    /// The server on its own host, and whether that had a connection with any peer's election port.
    pub own: Option<(Server, bool)>,
    /// By the spec that the process had then.
    pub wanted: Ids,
}

impl Look {
    pub fn has_majority_with(&self, origin: History) -> bool {
        self.wanted.has_majority_in(self.such_that(|it| it.origin == origin))
    }

    pub fn asked(&self) -> Ids {
        Ids::ALL.such_that(|id| self.answers[id] != Answer::NotAsked)
    }

    pub fn such_that(&self, test: impl Fn(&Serving) -> bool) -> Ids {
        Ids::ALL.such_that(|id| self.answers[id].serving().is_some_and(&test))
    }

    pub fn serving(&self) -> Ids {
        self.such_that(|_| true)
    }

    /// Those that serve, in sync and with no digest mismatch.
    pub fn trusted(&self) -> Ids {
        self.such_that(|serving| !serving.lagging && !serving.mismatch)
    }

    pub fn leaders(&self) -> Ids {
        self.such_that(|serving| serving.role == Role::Leader)
    }

    pub fn sole_leader(&self) -> Option<(Id, &Serving)> {
        let id = self.leaders().iter().next()?;
        (self.leaders().len() == 1).then_some((id, self.answers[id].serving()?))
    }

    /// Whether the leader counts more among `seats` than were seen serving.
    pub fn misses_some_of(&self, seats: Ids) -> bool {
        self.sole_leader().is_none_or(|(_, leader)| {
            // An observer that has connected as a follower is not counted among the observers.
            let seats = seats - ((leader.counted & leader.config.observers) - leader.observing);
            (leader.counted & seats).len() > (self.serving() & seats).len()
        })
    }

    fn describe(&self) -> String {
        let describe = |id: Id| match self.answers[id] {
            Answer::Serving(Serving { role: Role::Leader, config, counted, history, waiting, .. }) => {
                format!("{id} leads {counted:?} in history {history} with {config:?}, and {waiting} requests wait")
            }
            Answer::Serving(Serving { role, config, lagging, origin, .. }) => {
                format!("{id} {role:?} v{:x} data {origin}{}", config.version, if lagging { " lags" } else { "" })
            }
            other => format!("{id} {other:?}"),
        };
        self.asked().iter().map(describe).collect::<Vec<_>>().join("; ")
    }
}

#[derive(Debug, Default)]
pub struct Witness {
    pub looks: Vec<Look>,
    /// The spec that it was last given.
    pub spec: Option<Spec>,
    /// The pods as it was last shown them.
    pub pods: StatefulSetState,
    /// When its present session took the lock.
    pub locked_at: Option<Millis>,
    /// The history ids that it has been shown in the status, or has taken a step on.
    pub histories: BTreeSet<String>,
    /// Whether it has taken a step.
    pub has_acted: bool,
}

impl Witness {
    /// Whether `test` has held at every look for all of `span` before `now`, with no gap between them.
    pub fn throughout(&self, span: Millis, now: Millis, test: impl Fn(&Look) -> bool) -> bool {
        let mut later = None;
        let unbroken =
            |look: &&Look| later.replace(look.ended).is_none_or(|later| later - look.ended <= GAP) && test(look);
        self.looks.iter().rev().take_while(unbroken).any(|look| look.ended + span <= now)
    }

    /// Whether a majority of the members that it wanted has been seen serving this history, or its like.
    pub fn has_seen_majority(&self, leader: &Serving) -> bool {
        let same =
            |serving: &Serving| serving.history == leader.history || serving.config.seats() == leader.config.seats();
        // Nothing shows whom a member follows, if the one leader that is seen counts as many as serve.
        let counts_all = |look: &Look| {
            look.sole_leader().is_some_and(|(_, it)| same(it) && it.counted.len() >= look.serving().len())
        };
        let followers = |look: &Look| if counts_all(look) { look.serving() } else { look.such_that(same) };
        self.looks.iter().any(|look| look.wanted.has_majority_in(followers(look)))
    }

    /// Whether `id` has been seen to lead the history `origin`, twice running, beside the leader of another that a
    /// majority of the wanted members served. One look can be a race. It lapses once a majority holds that data.
    pub fn has_seen_apart(&self, id: Id, origin: History) -> bool {
        let apart = |look: &Look| {
            let leaders = look.leaders().iter().filter_map(|id| look.answers[id].serving());
            // Only its config shows whom a member follows.
            let camps = leaders.filter(|leader| leader.history != origin).map(|leader| {
                look.such_that(|it| it.history == leader.history && it.config.seats() == leader.config.seats())
            });
            let real = camps.max_by_key(|camp| camp.len()).unwrap_or_default();
            look.answers[id].serving().is_some_and(|it| it.history == origin && it.role == Role::Leader)
                && (real & look.leaders()).len() == 1
                && look.wanted.has_majority_in(real)
                && real.len() > (look.serving() - real).len()
        };
        let last = self.looks.windows(2).rposition(|pair| pair.iter().all(apart));
        last.is_some_and(|last| !self.looks[last + 2..].iter().any(|look| look.has_majority_with(origin)))
    }
}

impl World {
    pub fn witness_host(&mut self, me: usize, id: Id) {
        let own = (self.zk.servers[id], !self.election_peers(id).is_empty());
        self.processes[me].witness.looks.last_mut().expect("the host is looked at after a probe").own = Some(own);
    }

    pub fn witness(&mut self, me: usize, look: &mut Look) {
        let witness = &mut self.processes[me].witness;
        (look.ended, look.wanted) = (self.now, witness.spec.map_or(Ids::NONE, |spec| spec.wanted()));
        let is_news = self.story.is_some() && witness.looks.last().is_none_or(|last| last.answers != look.answers);
        witness.looks.push(*look);
        if is_news {
            self.tell(format_args!("autopilot {me} sees {}", look.describe()));
        }
    }
}
