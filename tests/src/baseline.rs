//! What people have without the autopilot: a supervisor, a `ruok` liveness probe and a disruption budget.
//!
//! It changes no file. It is quicker than a kubelet in two ways, both in its own favour: it kills without a grace
//! period, and it forgets its back-off as soon as a probe succeeds.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};

use crate::{Ensemble, keep_logs};

const POLL: Duration = Duration::from_millis(100);
/// In periods. A kubelet's back-off doubles from 10 s to five minutes.
const LONGEST_BACKOFF: u32 = 30;

/// For liveness and readiness alike.
#[derive(Clone, Copy)]
pub struct Ruok {
    /// For how long after a start no failure counts, unless a probe has succeeded.
    pub initial_delay: Duration,
    /// Also the timeout.
    pub period: Duration,
    pub failures: u32,
}

impl Ruok {
    /// The defaults of pravega's zookeeper-operator 0.2.15, for both of its probes.
    pub const PRAVEGA: Self =
        Self { initial_delay: Duration::from_secs(10), period: Duration::from_secs(10), failures: 3 };
}

impl fmt::Display for Ruok {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { initial_delay, period, failures } = self;
        write!(
            formatter,
            "`ruok` every {period:?} with a timeout of {period:?}; a kill after {failures} failures, not counting the \
             first {initial_delay:?} of a start; a restart at once, then after a back-off from {period:?} to {:?}; a \
             budget of one member that is not ready",
            *period * LONGEST_BACKOFF
        )
    }
}

/// Dropping it ends the supervision. A member that [`Ensemble::kill`] has stopped is left stopped.
pub struct Baseline {
    ensemble: Arc<Ensemble>,
    members: Vec<u32>,
    ready: watch::Sender<BTreeSet<u32>>,
    _tasks: JoinSet<()>,
}

impl Baseline {
    pub fn start(ensemble: &Arc<Ensemble>, members: &[u32], probe: Ruok) -> Self {
        let (ready, mut tasks) = (watch::Sender::default(), JoinSet::new());
        for &id in members {
            tasks.spawn(Supervised { ensemble: ensemble.clone(), id, probe, ready: ready.clone() }.run());
        }
        Self { ensemble: ensemble.clone(), members: members.to_vec(), ready, _tasks: tasks }
    }

    /// Whether the budget lets this member be stopped. If so, it counts as not ready from now on.
    pub fn admits_stop(&self, id: u32) -> bool {
        let mut is_admitted = false;
        self.ready.send_modify(|ready| {
            is_admitted = self.members.iter().all(|other| *other == id || ready.contains(other));
            ready.retain(|other| !is_admitted || *other != id);
        });
        is_admitted
    }
}

/// The tasks let go of the ensemble too late for it to notice the panic.
impl Drop for Baseline {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", keep_logs(&self.ensemble.ip(1), &self.ensemble.logs(&self.members, "member")));
        }
    }
}

struct Supervised {
    ensemble: Arc<Ensemble>,
    id: u32,
    probe: Ruok,
    ready: watch::Sender<BTreeSet<u32>>,
}

impl Supervised {
    async fn run(self) {
        let (Self { ensemble, id, probe, .. }, mut backoff) = (&self, Duration::ZERO);
        let mut ended = Instant::now();
        loop {
            if let Some(pid) = ensemble.pid(*id) {
                tokio::select! {
                    () = self.outlive(pid) => {}
                    () = self.probe_until_dead(&mut backoff) => ensemble.crash(*id, pid),
                }
                self.ready.send_modify(|ready| _ = ready.remove(id));
                ended = Instant::now();
            } else if ended.elapsed() >= backoff && ensemble.restart_if_exited(*id) {
                backoff = (backoff * 2).clamp(probe.period, probe.period * LONGEST_BACKOFF);
            } else {
                sleep(POLL).await;
            }
        }
    }

    async fn outlive(&self, pid: u32) {
        while self.ensemble.pid(self.id) == Some(pid) {
            sleep(POLL).await;
        }
    }

    async fn probe_until_dead(&self, backoff: &mut Duration) {
        let mut counts_from = Instant::now() + self.probe.initial_delay;
        let (mut ticks, mut failures) = (interval(self.probe.period), 0);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while failures < self.probe.failures {
            let asked = ticks.tick().await;
            failures += u32::from(asked >= counts_from);
            if self.ensemble.word_within(self.id, "ruok", self.probe.period).await.is_some_and(|it| it == "imok") {
                (counts_from, failures, *backoff) = (asked, 0, Duration::ZERO);
                self.ready.send_modify(|ready| _ = ready.insert(self.id));
            }
        }
    }
}
