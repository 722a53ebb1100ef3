//! The API server, the two controllers and an exporter, which live through all rounds, and their faults.

use std::cell::RefCell;

use tempfile::NamedTempFile;
use zk_lab::install::{Install, NAMESPACE};
use zk_lab::{Ensemble, Program};

use crate::schedule::Fault;
use crate::timers::{self, PROBES};

const MEMBERS: [u32; 5] = [1, 2, 3, 4, 5];

pub struct Control {
    pub first: Program,
    second: RefCell<Program>,
    pub exporter: Program,
    exporter_config: NamedTempFile,
    pub install: Install,
}

impl Control {
    pub async fn start() -> Self {
        let install = Install::new().await;
        install.cluster.apply(include_str!("../../../deploy/kubernetes/scale-guard.yaml"));
        let (first, second) = tokio::join!(install.controller("first", PROBES), install.controller("second", PROBES));
        let exporter_config = NamedTempFile::new().expect("cannot make a temporary file");
        configure(&exporter_config, "127.0.0.1");
        let path = exporter_config.path().display().to_string();
        let exporter = Program::serve("zk-exporter", ["--config", &path, "--timeout", "500ms"], &[]).await;
        Self { first, second: second.into(), exporter, exporter_config, install }
    }

    /// Returns once the ensemble is the autopilot's.
    pub async fn entrust(&self, set: &str, ensemble: &Ensemble) {
        let (install, cluster) = (&self.install, &self.install.cluster);
        cluster.create_stateful_set(NAMESPACE, set, 5).await;
        for id in MEMBERS {
            cluster.create_pod(NAMESPACE, set, id - 1, ensemble.ip(id)).await;
        }
        let policy = timers::policy();
        install.apply(set, &format!("statefulSet: {{name: {set}}}, mode: Repair, policy: {policy}"));
        configure(&self.exporter_config, &ensemble.addresses(&MEMBERS));
        self.exporter.hang_up();
        install.await_status(set, "a history id", |status| status["historyId"].is_string()).await;
    }

    pub fn dismiss(&self, set: &str) {
        self.install
            .kubectl(&format!("delete --ignore-not-found zke/{set} statefulset/{set} lease/zk-autopilot-{set}"));
        self.install.kubectl(&format!("delete pods --selector app={set}"));
    }

    /// What the controllers that run have logged about this ensemble.
    pub fn log_of(&self, set: &str) -> String {
        let log = self.first.log() + &self.second.borrow().log();
        log.split_inclusive('\n').filter(|line| line.contains(set)).collect()
    }

    /// False if the guard has refused a scale-down, so that there is no fault.
    pub async fn begin(&self, fault: &Fault, set: &str) -> bool {
        let cluster = &self.install.cluster;
        match *fault {
            Fault::Scale(replicas) => {
                let scaled =
                    cluster.kubectl(format!("scale -n {NAMESPACE} sts/{set} --replicas={replicas}").split(' '), None);
                assert!(scaled.success || scaled.stderr.contains("for a quorum"), "{}", scaled.stderr);
                if !scaled.success {
                    return false;
                }
                for ordinal in replicas..5 {
                    cluster.delete_pod(NAMESPACE, set, ordinal).await;
                }
            }
            Fault::FreezeController(0) => self.first.freeze(),
            Fault::FreezeController(_) => self.second.borrow().freeze(),
            Fault::KillController => self.second.borrow().kill(),
            Fault::FreezeApiServer => cluster.freeze_apiserver(),
            Fault::KillApiServer => cluster.stop_apiserver(),
            _ => {}
        }
        true
    }

    pub async fn end(&self, fault: &Fault, set: &str, ensemble: &Ensemble) {
        let cluster = &self.install.cluster;
        match *fault {
            Fault::Scale(replicas) => {
                cluster.scale(NAMESPACE, set, 5).await;
                for ordinal in replicas..5 {
                    cluster.create_pod(NAMESPACE, set, ordinal, ensemble.ip(ordinal + 1)).await;
                }
            }
            Fault::FreezeController(0) => self.first.thaw(),
            Fault::FreezeController(_) => self.second.borrow().thaw(),
            Fault::KillController => drop(self.second.replace(self.install.controller("second", PROBES).await)),
            Fault::FreezeApiServer => cluster.thaw_apiserver(),
            Fault::KillApiServer => cluster.start_apiserver().await,
            _ => {}
        }
    }
}

fn configure(file: &NamedTempFile, members: &str) {
    let config = format!("ensembles: [{{name: chaos, members: '{members}'}}]");
    std::fs::write(file, config).expect("cannot write the exporter's config");
}
