//! Writes down what the members of one ensemble do, from an address that no partition cuts off.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpSocket;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use zk_lab::{Config, Ensemble, Network, StoredConfig};

use crate::judge::{Committed, History};
use crate::schedule::{Fault, MEMBERS};

const PACE: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(1);

pub struct Witness {
    start: SystemTime,
    answers: mpsc::Receiver<(u32, SystemTime, bool)>,
    /// By version, each with the first time that any member wrote it down.
    configs: BTreeMap<u64, (Config, SystemTime)>,
    committed: BTreeSet<u64>,
    replicas: Vec<(SystemTime, u32)>,
    _askers: JoinSet<()>,
}

impl Witness {
    pub fn start(ensemble: &Ensemble) -> Self {
        let ((record, answers), mut askers) = (mpsc::channel(), JoinSet::new());
        for id in MEMBERS {
            let (address, record) = (ensemble.address(id).parse().expect("the lab's address"), record.clone());
            askers.spawn(async move {
                loop {
                    let serves = matches!(timeout(TIMEOUT, serves(address)).await, Ok(Ok(true)));
                    _ = record.send((id, SystemTime::now(), serves));
                    sleep(PACE).await;
                }
            });
        }
        let (configs, committed, replicas) = Default::default();
        Self { start: SystemTime::now(), answers, configs, committed, replicas, _askers: askers }
    }

    /// Members keep every committed config on disk, so none is missed. A proposal is there only while it is open.
    pub fn read_configs(&mut self, ensemble: &Ensemble) {
        for StoredConfig { config, is_committed, written } in MEMBERS.iter().flat_map(|&id| ensemble.stored_configs(id))
        {
            self.committed.extend(is_committed.then_some(config.version));
            let (_, first) = self.configs.entry(config.version).or_insert((config, written));
            *first = written.min(*first);
        }
    }

    pub fn latest_config(&self) -> Option<&Config> {
        self.committed.last().map(|version| &self.configs[version].0)
    }

    pub fn note(&mut self, fault: &Fault, begins: bool) {
        if let Fault::Scale(replicas) = *fault {
            self.replicas.push((SystemTime::now(), if begins { replicas } else { 5 }));
        }
    }

    pub fn history(self) -> History {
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

async fn serves(member: SocketAddr) -> io::Result<bool> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((Network::WITNESS, 0).into())?;
    let (mut stream, mut reply) = (socket.connect(member).await?, String::new());
    stream.write_all(b"srvr").await?;
    stream.read_to_string(&mut reply).await?;
    Ok(reply.contains("Mode: "))
}
