//! Writes down what the members of one ensemble do, from an address that no partition cuts off.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use tokio::task::JoinSet;
use tokio::time::sleep;
use zk_lab::{Config, Damage, Ensemble, StoredConfig};

use crate::judge::{Committed, History};
use crate::schedule::Fault;

const PACE: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(1);

pub struct Witness {
    ensemble: Arc<Ensemble>,
    members: Vec<u32>,
    start: SystemTime,
    answers: mpsc::Receiver<(u32, SystemTime, bool)>,
    /// By version, each with the first time that any member wrote it down.
    configs: BTreeMap<u64, (Config, SystemTime)>,
    committed: BTreeSet<u64>,
    replicas: Vec<(SystemTime, u32)>,
    _askers: JoinSet<()>,
}

impl Witness {
    pub fn start(ensemble: &Arc<Ensemble>, members: &[u32]) -> Self {
        let ((record, answers), mut askers) = (mpsc::channel(), JoinSet::new());
        for &id in members {
            let (ensemble, record) = (ensemble.clone(), record.clone());
            askers.spawn(async move {
                loop {
                    let serves =
                        ensemble.word_within(id, "srvr", TIMEOUT).await.is_some_and(|it| it.contains("Mode: "));
                    _ = record.send((id, SystemTime::now(), serves));
                    sleep(PACE).await;
                }
            });
        }
        let (configs, committed, replicas) = Default::default();
        let (ensemble, members, start) = (ensemble.clone(), members.to_vec(), SystemTime::now());
        let mut witness = Self { ensemble, members, start, answers, configs, committed, replicas, _askers: askers };
        witness.read_configs();
        witness
    }

    /// Members keep every committed config on disk, so none is missed. A proposal is there only while it is open.
    pub fn read_configs(&mut self) {
        let stored = self.members.iter().flat_map(|&id| self.ensemble.stored_configs(id));
        // The other versions are the work of a fault.
        for StoredConfig { config, is_committed, written } in
            stored.filter(|it| (1 << 32..Damage::FAR_AHEAD).contains(&it.config.version))
        {
            self.committed.extend(is_committed.then_some(config.version));
            let (_, first) = self.configs.entry(config.version).or_insert((config, written));
            *first = written.min(*first);
        }
    }

    pub fn note(&mut self, fault: &Fault, begins: bool) {
        if let Fault::Scale(replicas) = *fault {
            self.replicas.push((SystemTime::now(), if begins { replicas } else { 5 }));
        }
    }

    pub fn history(mut self) -> History {
        self.read_configs();
        let since_start = |time: SystemTime| time.duration_since(self.start).unwrap_or_default();
        let mut history = History::default();
        for (id, time, serves) in self.answers.try_iter() {
            history.answers.entry(id).or_default().push((since_start(time), serves));
        }
        history.replicas.extend(self.replicas.iter().map(|&(time, replicas)| (since_start(time), replicas)));
        history.configs.extend(self.committed.iter().map(|version| {
            let (Config { voters, observers, .. }, proposed) = &self.configs[version];
            let [voters, observers] = [voters, observers].map(|ids| ids.iter().copied().collect());
            Committed { proposed: since_start(*proposed), voters, observers }
        }));
        history
    }
}
