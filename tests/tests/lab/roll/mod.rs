//! `zk-autopilot roll`, `lock` and `unlock` on hosts.

mod lock;
mod restart;

use std::sync::Arc;

use zk_lab::{Builder, Ensemble, Job, Program, Supervisor};

const THREE: [u32; 3] = [1, 2, 3];

struct Hosts {
    supervisor: Supervisor,
    ensemble: Arc<Ensemble>,
    leader: u32,
    /// In the order of their ids.
    followers: Vec<u32>,
}

impl Hosts {
    async fn start(builder: Builder) -> Self {
        let ensemble = Arc::new(builder.start().await);
        let leader = ensemble.leader().await;
        let followers = (1..).take_while(|&id| ensemble.is_running(id)).filter(|&id| id != leader).collect();
        Self { supervisor: Supervisor::new(ensemble.clone()), ensemble, leader, followers }
    }

    fn run(&self, members: &[u32], args: &[&str]) -> Job {
        let members = self.ensemble.addresses(members);
        Job::start(Program::path("zk-autopilot"), [args, &["--members", &members]].concat(), &[])
    }

    fn restart(&self) -> String {
        self.supervisor.restart_command(&[])
    }

    /// `None` if there is none.
    async fn ledger(&self) -> Option<serde_json::Value> {
        let client = self.ensemble.client(self.ensemble.leader().await).await;
        client.get_data("/zk-autopilot").await.ok().map(|(bytes, _)| serde_json::from_slice(&bytes).unwrap())
    }
}
