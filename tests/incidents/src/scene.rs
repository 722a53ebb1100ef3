//! An ensemble with its writing clients and the product beside it, ready for a fault.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;
use zk_lab::{Baseline, Builder, Copies, Ensemble, LIGHT_PACE, Ruok, Writer};

use crate::expect::Expect;
use crate::incident::Incident;
use crate::setup::{Product, Setup};
use crate::watch::{INTERVAL, Probe, Watch};

pub const THREE: [u32; 3] = [1, 2, 3];
pub const ALL_REPAIRS: [&str; 2] = ["--mode=repair", "--repairs=restart,hung,config,rebuild"];

const PACE: Duration = Duration::from_millis(50);

pub struct Scene {
    /// The exporter, and its probe before the fault.
    pub watch: Option<(Watch, Option<Probe>)>,
    pub copies: Option<Copies>,
    pub baseline: Option<Baseline>,
    /// One for each member, which never moves to another.
    pub writers: BTreeMap<u32, Writer>,
    pub ensemble: Arc<Ensemble>,
    pub setup: Setup,
    /// When the product was started.
    pub began: Instant,
    /// When the clients were writing, just before the fault.
    pub ready: Instant,
    /// The roles before the fault. The followers are in the order of their ids.
    pub leader: u32,
    pub followers: Vec<u32>,
    /// Those that the product is told of.
    pub members: Vec<u32>,
    kept: Vec<Box<dyn Any>>,
}

impl Scene {
    pub async fn three(setup: Setup) -> Self {
        Self::start(setup, |builder| builder).await
    }

    /// Three members, which `adjust` may give other settings.
    pub async fn start(setup: Setup, adjust: impl FnOnce(Builder) -> Builder) -> Self {
        Self::around(setup, adjust(setup.builder()).start().await, &THREE).await
    }

    /// The product is told of `members`, and a client writes through each.
    pub async fn around(setup: Setup, ensemble: Ensemble, members: &[u32]) -> Self {
        let mut scene = Self::new(setup, ensemble, members).await;
        scene.start_copies().await;
        for &id in members {
            scene.write_through(id);
        }
        for (_, writer) in scene.writers.iter().filter(|&(&id, _)| scene.ensemble.is_running(id)) {
            writer.await_progress().await;
        }
        scene.start_exporter().await;
        Self { ready: Instant::now(), ..scene }
    }

    /// No client writes.
    pub async fn idle(setup: Setup, ensemble: Ensemble) -> Self {
        let mut scene = Self::new(setup, ensemble, &THREE).await;
        scene.start_copies().await;
        scene.start_exporter().await;
        scene
    }

    async fn new(setup: Setup, ensemble: Ensemble, members: &[u32]) -> Self {
        let (leader, ensemble) = (ensemble.leader().await, Arc::new(ensemble));
        Self {
            watch: None,
            copies: None,
            baseline: setup.has_baseline.then(|| Baseline::start(&ensemble, members, Ruok::PRAVEGA)),
            writers: BTreeMap::new(),
            ensemble,
            setup,
            began: Instant::now(),
            ready: Instant::now(),
            leader,
            followers: members.iter().copied().filter(|&id| id != leader).collect(),
            members: members.to_vec(),
            kept: Vec::new(),
        }
    }

    async fn start_copies(&mut self) {
        let Product::Copies(flags) = self.setup.product else { return };
        let copies = Copies::start(&self.ensemble, &self.members, &[&ALL_REPAIRS, flags].concat()).await;
        // The ledger is made after the first probe.
        copies.await_probes(1).await;
        self.copies = Some(copies);
    }

    async fn start_exporter(&mut self) {
        let Product::Exporter(flags) = self.setup.product else { return };
        let watch = Watch::start(&self.members(), flags).await;
        let before = watch.probe(0).await;
        // A fault right after a probe would give the next one the most to see.
        sleep(INTERVAL / 2).await;
        self.watch = Some((watch, before));
    }

    pub fn write_through(&mut self, id: u32) {
        let pace = if self.setup.has_baseline { LIGHT_PACE } else { PACE };
        self.writers.insert(id, Writer::paced(&self.ensemble, &[id], pace));
    }

    /// For an ensemble that was never sound, so that the first probe is right to have the finding.
    pub fn faulty_from_the_start(self) -> Self {
        Self { watch: self.watch.map(|(watch, _)| (watch, None)), ..self }
    }

    /// For a part of the fault, such as a mount, that ends when it is dropped.
    pub fn keeping(mut self, part: impl Any) -> Self {
        self.kept.push(Box::new(part));
        self
    }

    /// The value of `--members`.
    pub fn members(&self) -> String {
        self.ensemble.addresses(&self.members)
    }

    pub fn copies(&self) -> &Copies {
        self.copies.as_ref().expect("the case's setup has no copies")
    }

    /// The members that the finding must name are taken for the faulty ones.
    pub fn shows(self, sign: Instant, expect: Expect) -> Incident {
        Incident { faulty: expect.members.clone(), scene: self, sign, expect }
    }
}
