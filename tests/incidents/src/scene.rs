//! An ensemble with its writing clients and its exporter, ready for a fault.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tokio::time::sleep;
use zk_lab::{Builder, Ensemble, Writer};

use crate::expect::Expect;
use crate::report::Outcome;
use crate::watch::{INTERVAL, Probe, Watch};

pub const THREE: [u32; 3] = [1, 2, 3];

const PACE: Duration = Duration::from_millis(50);
/// An incident that so many probes have not named is missed.
const LAST_PROBE: usize = 6;

/// The four-letter words that the members allow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Words {
    All,
    Srvr,
}

impl Words {
    pub fn builder(self) -> Builder {
        Ensemble::builder().property("zookeeper.4lw.commands.whitelist", self.whitelist())
    }

    pub fn whitelist(self) -> &'static str {
        match self {
            Self::All => "*",
            Self::Srvr => "srvr",
        }
    }
}

pub struct Scene {
    watch: Watch,
    /// One for each member, which never moves to another.
    pub writers: BTreeMap<u32, Writer>,
    pub ensemble: Ensemble,
    /// The roles before the fault. The followers are in the order of their ids.
    pub leader: u32,
    pub followers: Vec<u32>,
    /// Those that a command is told of.
    pub members: Vec<u32>,
    before: Option<Probe>,
}

impl Scene {
    pub async fn three() -> Self {
        Self::start(Ensemble::builder()).await
    }

    /// For a builder of three members.
    pub async fn start(builder: Builder) -> Self {
        Self::around(builder.start().await, &THREE).await
    }

    /// The exporter is told of `members`, and a client writes through each.
    pub async fn around(ensemble: Ensemble, members: &[u32]) -> Self {
        let writers: BTreeMap<_, _> = members.iter().map(|&id| (id, Writer::paced(&ensemble, &[id], PACE))).collect();
        for (&id, writer) in &writers {
            if ensemble.is_running(id) {
                writer.await_progress().await;
            }
        }
        Self { writers, ..Self::idle(ensemble, members, &[]).await }
    }

    /// No client writes, and the exporter has these flags.
    pub async fn idle(ensemble: Ensemble, members: &[u32], flags: &[&str]) -> Self {
        let leader = ensemble.leader().await;
        let followers = members.iter().copied().filter(|&id| id != leader).collect();
        let watch = Watch::start(&ensemble.addresses(members), flags).await;
        let before = watch.probe(0).await;
        // A fault right after a probe would give the next one the most to see.
        sleep(INTERVAL / 2).await;
        Self { watch, writers: BTreeMap::new(), ensemble, leader, followers, members: members.to_vec(), before }
    }

    /// For an ensemble that was never sound, so that the first probe is right to have the finding.
    pub fn faulty_from_the_start(self) -> Self {
        Self { before: None, ..self }
    }

    /// The value of `--members`.
    pub fn members(&self) -> String {
        self.ensemble.addresses(&self.members)
    }

    /// Only probes that began after the sign count: an earlier one may have seen the restart that set the fault up.
    pub async fn judge(&self, sign: Instant, expect: Expect) -> Outcome {
        let addresses: Vec<_> = expect.members.iter().map(|&id| self.ensemble.address(id)).collect();
        if let Some(finding) = self.before.as_ref().and_then(|probe| expect.found_in(probe, &addresses)) {
            return Outcome::Missed(format!("{} was reported before the fault", finding.kind));
        }
        let (mut index, mut counted) = (0, 0);
        while let Some(probe) = self.watch.probe(index).await {
            index += 1;
            counted += usize::from(probe.began >= sign);
            if let Some(finding) = expect.found_in(&probe, &addresses).filter(|_| counted > 0) {
                return Outcome::named(finding, expect.cause, counted, probe.ended - sign);
            }
            if counted == LAST_PROBE {
                return Outcome::Missed(format!("probe {counted} said: {}", summary(&probe)));
            }
        }
        Outcome::Missed("the exporter stopped answering".to_owned())
    }
}

fn summary(probe: &Probe) -> String {
    let findings = probe.findings.iter().map(|finding| format!("; {} [{}]", finding.kind, finding.members.join(" ")));
    format!("quorum {}{}", probe.quorum, findings.collect::<String>())
}
