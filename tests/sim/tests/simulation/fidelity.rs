//! The model against real servers. Each script runs on both, and after each action the real ensemble must come to
//! show what the model shows. The scripts do not depend on who wins an election.

use std::time::Duration;

use tokio::time::sleep;
use zk_exporter::probe::Word;
use zk_lab::{Ensemble, Role, eventually_ok};
use zk_sim::zookeeper::{self, Answer, Change, Config, Refusal};
use zk_sim::{Id, Ids};
use zookeeper_client::Error;

use Action::*;

/// A server that is only starting does not serve either, so that prediction must still hold after this long.
const LASTING: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
enum Action {
    /// On a dynamic file with these voters and observers.
    Start(Id, &'static [Id], &'static [Id]),
    Restart(Id),
    /// On its own dynamic file, with a line for this observer added and the version raised by this much.
    Edit(Id, &'static [Id], u64),
    Kill(Id),
    Wipe(Id),
    /// New voters, new observers, and those that leave.
    Reconfig(&'static [Id], &'static [Id], &'static [Id]),
    StaleRemoval(Id),
}

fn set(ids: &[Id]) -> Ids {
    ids.iter().copied().collect()
}

fn numbers(ids: Ids) -> Vec<u32> {
    ids.iter().map(|id| id as u32).collect()
}

/// Each server's state and config, and apart from them what each leader counts.
type View = (Vec<String>, Vec<String>);

fn counts(mntr: &str) -> String {
    let keys = ["zk_synced_followers\t", "zk_synced_non_voting_followers\t", "zk_synced_observers\t"];
    keys.map(|key| mntr.lines().find(|line| line.starts_with(key)).unwrap_or_default()).join(" ")
}

struct Pair {
    model: zookeeper::Ensemble,
    real: Ensemble,
}

impl Pair {
    async fn start(voters: Id, observers: Id) -> Self {
        let mut model = zookeeper::Ensemble::default();
        let (voting, all) = (Ids::up_to(voters), Ids::up_to(voters + observers));
        all.iter().for_each(|id| model.start_with(id, Config::unversioned(voting, all - voting)));
        Self { model, real: Ensemble::builder().voters(voters as u32).observers(observers as u32).start().await }
    }

    async fn play(mut self, script: &[Action]) {
        self.compare("the start").await;
        for &action in script {
            self.perform(action).await;
            self.compare(&format!("{action:?}")).await;
        }
    }

    async fn perform(&mut self, action: Action) {
        let Self { model, real } = self;
        match action {
            Start(id, voters, observers) => {
                model.start_with(id, Config::unversioned(set(voters), set(observers)));
                real.start_with(id as u32, &numbers(set(voters)), &numbers(set(observers)));
            }
            Restart(id) => {
                model.restart(id);
                real.restart(id as u32);
            }
            Edit(id, observers, raise) => {
                let own = model.servers[id].config;
                model.start_with(
                    id,
                    Config { observers: own.observers | set(observers), version: own.version + raise, ..own },
                );
                let lines: Vec<_> = observers.iter().map(|&id| real.server_line(id as u32, Role::Observer)).collect();
                real.start_edited(id as u32, &lines, raise);
            }
            Kill(id) => {
                model.kill(id);
                real.kill(id as u32);
            }
            Wipe(id) => {
                model.wipe(id);
                real.wipe(id as u32);
            }
            Reconfig(voters, observers, leaving) => {
                let change = Change { voters: set(voters), observers: set(observers), leaving: set(leaving) };
                self.reconfig(None, change).await;
            }
            StaleRemoval(id) => self.reconfig(Some(1), Change { leaving: Ids::one(id), ..Change::default() }).await,
        }
    }

    async fn reconfig(&mut self, version: Option<u64>, change: Change) {
        let Self { model, real } = self;
        let lines = |ids, role| numbers(ids).into_iter().map(move |id| (id, role));
        let joining = lines(change.voters, Role::Voter).chain(lines(change.observers, Role::Observer));
        let joining: Vec<_> = joining.map(|(id, role)| real.server_line(id, role)).collect();
        let reply = match version {
            Some(version) => real.reconfig_from(version, &joining, &numbers(change.leaving)).await,
            None => real.reconfig(&joining, &numbers(change.leaving)).await,
        };
        let outcome = match reply {
            // A leader that loses its vote may not reply. The comparison that follows shows whether it committed.
            Ok(()) | Err(Error::ConnectionLoss) => Ok(()),
            Err(Error::BadVersion) => Err(Refusal::BadVersion),
            Err(Error::BadArguments(_)) => Err(Refusal::BadArguments),
            Err(Error::UnexpectedErrorCode(-13)) => Err(Refusal::NewConfigNoQuorum),
            Err(error) => panic!("{change:?}: {error}"),
        };
        let leader = model.leaders().iter().next().unwrap();
        assert_eq!(model.reconfig(leader, version, change), outcome, "{change:?}");
    }

    async fn compare(&mut self, after: &str) {
        self.model.advance_to(self.model.clock + 20_000);
        let expected = self.modelled();
        let agree = async || {
            let what = format!("the real servers to show {expected:?} after {after}");
            let same = |seen: View| if seen == expected { Ok(()) } else { Err(format!("they show {seen:?}")) };
            eventually_ok(&what, async || same(self.observed().await)).await;
        };
        agree().await;
        if Ids::ALL.iter().any(|id| self.model.answer(id) == Answer::NotServing) {
            sleep(LASTING).await;
            agree().await;
        }
    }

    fn modelled(&self) -> View {
        let running = self.model.such_that(|server| server.running);
        let state = |id| match self.model.answer(id).serving() {
            Some(it) => {
                let observes = it.role == zookeeper::Role::Observer;
                format!("{id}: {:?}", (observes, numbers(it.config.voters), numbers(it.config.observers)))
            }
            None => format!("{id}: not serving"),
        };
        let count = |id| counts(&self.model.answer(id).text(id, Word::Mntr).unwrap());
        let mut leaders: Vec<_> = self.model.leaders().iter().map(count).collect();
        leaders.sort();
        (running.iter().map(state).collect(), leaders)
    }

    async fn observed(&self) -> View {
        let (mut states, mut leaders) = View::default();
        for id in numbers(Ids::ALL).into_iter().filter(|&id| self.real.is_running(id)) {
            let mode = self.real.mode(id).await;
            states.push(match mode.as_deref().zip(self.real.config(id).await) {
                Some((mode, config)) => format!("{id}: {:?}", (mode == "observer", config.voters, config.observers)),
                None if self.real.word(id, "ruok").await.is_some() => format!("{id}: not serving"),
                None => format!("{id}: silent"),
            });
            if mode.as_deref() == Some("leader") {
                leaders.push(counts(&self.real.word(id, "mntr").await.unwrap_or_default()));
            }
        }
        leaders.sort();
        (states, leaders)
    }
}

#[tokio::test]
async fn the_model_heals_a_divergent_start_and_takes_odd_reconfigs_as_zookeeper_does() {
    let start = [Start(2, &[1], &[2]), Start(3, &[1, 2], &[3])];
    let heal = [Reconfig(&[2], &[], &[]), StaleRemoval(2), Reconfig(&[3], &[], &[])];
    let odd = [Reconfig(&[], &[], &[6]), Reconfig(&[7], &[], &[]), Reconfig(&[], &[], &[7]), Reconfig(&[], &[1], &[])];
    Pair::start(1, 0).await.play(&[&start[..], &heal, &odd].concat()).await;
}

#[tokio::test]
async fn the_model_swaps_demotes_and_removes_as_zookeeper_does() {
    let swap = [Kill(1), Reconfig(&[4], &[], &[]), Reconfig(&[4], &[1], &[]), Restart(1), Restart(1)];
    let removal = [Kill(1), Reconfig(&[], &[], &[1]), Restart(1), Restart(1)];
    Pair::start(3, 1).await.play(&[&swap[..], &removal].concat()).await;
}

#[tokio::test]
async fn the_model_needs_a_detach_to_promote_beside_one_voter_as_zookeeper_does() {
    let promote = Reconfig(&[2], &[], &[]);
    Pair::start(1, 1).await.play(&[promote, Reconfig(&[], &[], &[2]), promote]).await;
}

#[tokio::test]
async fn the_model_gets_no_quorum_from_a_removed_voter_as_zookeeper_does_not() {
    Pair::start(3, 0).await.play(&[Kill(3), Reconfig(&[], &[], &[3]), Kill(2), Restart(3), Restart(2)]).await;
}

#[tokio::test]
async fn the_model_splits_and_shuts_out_a_member_that_bootstraps_alone_as_zookeeper_does() {
    let split = [Wipe(1), Start(1, &[1], &[]), Restart(1), Restart(1), Restart(1)];
    let rejoin = [Start(1, &[1, 2, 3], &[]), Wipe(1), Restart(1)];
    Pair::start(3, 0).await.play(&[&split[..], &rejoin].concat()).await;
}

#[tokio::test]
async fn the_model_keeps_an_edited_config_and_turns_a_later_one_away_until_a_reconfig_as_zookeeper_does() {
    let recommit = Reconfig(&[1], &[], &[]);
    let script = [Edit(4, &[7], 0), Restart(4), recommit, Edit(4, &[], 1), Restart(4), recommit, recommit];
    Pair::start(3, 1).await.play(&script).await;
}
