//! What a recovery asks of the members through their client ports.

use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use zk_exporter::access::Access;
use zk_exporter::assess::{CanaryOutcome, Member, Quorum, Standing, Verdict};
use zk_exporter::discover::Target;
use zk_exporter::membership::{Membership, Server};
use zk_exporter::survey::{Survey, SurveyOptions};

use super::client::{LiveClient, LiveSession};
use super::errors::ledger_failure;
use super::reconfig::reconfigure;
use crate::layers::engine::{Outcome, ZkClient, ZkSession, new_history};
use crate::layers::journal::{Entry, LEDGER_UNREADABLE, Ledger};
use crate::layers::model::{Action, Wait, WaitKind};
use crate::layers::planner::session_server;
use crate::layers::recovery::{Comparison, Conclusion, Record, State};
use crate::layers::track::QUORUM_LOST;

const SESSION_TIMEOUT: Duration = Duration::from_secs(10);
/// Members can be compared only at a probe that finds them at one zxid.
const COMPARISONS: usize = 10;

#[non_exhaustive]
pub struct Reach {
    /// With their names.
    pub targets: Vec<(String, Target)>,
    pub access: Access,
    pub timeout: Duration,
}

impl Reach {
    pub async fn probe(&self) -> Result<Vec<State>, String> {
        let verdict = self.verdict(&mut Survey::default(), |_| true).await?;
        let state = |member: &Member| match member.standing {
            Standing::InQuorum if verdict.quorum == Quorum::Held => serving(member, 0),
            Standing::SecondEnsemble => serving(member, second_ensemble(&verdict, member)),
            Standing::InQuorum | Standing::Deposed | Standing::NotServing => State::NotServing,
            _ => State::Silent,
        };
        Ok(self.targets.iter().map(|(_, it)| verdict.member_at(&it.address).map(state).unwrap_or_default()).collect())
    }

    pub async fn write_through(&self, members: &[String]) -> Result<(), String> {
        let mut survey = Survey::default();
        survey.set_options(SurveyOptions::new(true, false));
        let canary = self.verdict(&mut survey, |name| members.contains(name)).await?.canary.unwrap_or_default();
        let refusal = canary.members.values().find_map(|outcome| match outcome {
            CanaryOutcome::Failed(why) => Some(format!(" ({why})")),
            _ => None,
        });
        let failure = || format!("No write has committed yet{}.", refusal.unwrap_or_default());
        canary.has_succeeded().then_some(()).ok_or_else(failure)
    }

    pub async fn add(&self, line: &str) -> Result<(), String> {
        let server = Server::parse(line).ok_or("The server line cannot be read.")?;
        let session = self.open(&self.verdict(&mut Survey::default(), |_| true).await?).await;
        let session = session.map_err(|wait| wait.message)?;
        let added = async {
            let config = config_of(&session).await.map_err(|wait| wait.message)?;
            if config.servers.get(&server.id).is_some_and(|it| it.seat == server.seat && it.is_same_peer(&server)) {
                return Ok(());
            }
            let action = Action::Reconfig { joining: vec![server], leaving: Vec::new() };
            match reconfigure(&session.session, &action, &config).await {
                Outcome::Applied => Ok(()),
                Outcome::Failed(wait) => Err(wait.message),
                _ => Err("The config is changing.".to_owned()),
            }
        };
        let outcome = added.await;
        session.close().await;
        outcome
    }

    /// `znode` is the path and the new data of one that the deployer would have changed, had it been able to.
    pub async fn conclude(
        &self,
        members: &[String],
        record: &Record,
        by: &str,
        znode: Option<&(String, String)>,
    ) -> Result<Conclusion, String> {
        let (verdict, comparison) = self.compare(members).await?;
        let session = self.open(&verdict).await.map_err(|wait| wait.message)?;
        let recorded = async {
            if let Some((path, data)) = znode
                && session.read_other(path).await?.is_some_and(|held| held.trim_ascii() != data.as_bytes())
            {
                let written = session.session.client().set_data(path, data.as_bytes(), None);
                session.session.bounded(written).await.map_err(ledger_failure)?;
            }
            self.record(&session, record, by).await
        };
        let recorded = recorded.await;
        session.close().await;
        match recorded {
            Err(wait) if wait.reason.kind != WaitKind::Unrepairable && wait.reason != LEDGER_UNREADABLE => {
                Err(wait.message)
            }
            recorded => Ok(Conclusion { comparison, unrecorded: recorded.err().map(|wait| wait.message) }),
        }
    }

    async fn compare(&self, members: &[String]) -> Result<(Verdict, Comparison), String> {
        let (mut survey, mut unseen, mut left) = (Survey::default(), members.to_vec(), COMPARISONS);
        loop {
            let verdict = self.verdict(&mut survey, |name| members.contains(name)).await?;
            let named = |name: &String| verdict.member_at(&self.targets.iter().find(|it| it.0 == *name)?.1.address);
            if let Some(why) = members.iter().filter_map(named).find_map(|member| verdict.dispute(member)) {
                let comparison = Comparison::Different(why.to_owned());
                return Ok((verdict, comparison));
            }
            let figures = |member: &Member| member.zxid.zip(member.znodes);
            let head = members.iter().filter_map(named).filter_map(figures).max();
            let is_same = |member: &Member| {
                figures(member).zip(head).is_some_and(|(own, head)| own.0.is_level_with(head.0) && own.1 == head.1)
            };
            if members.iter().filter_map(named).filter(|member| is_same(member)).count() >= members.len().min(2) {
                unseen.retain(|name| !named(name).is_some_and(is_same));
            }
            left -= 1;
            if unseen.is_empty() || left == 0 {
                return Ok((verdict, if unseen.is_empty() { Comparison::Same } else { Comparison::Unseen(unseen) }));
            }
        }
    }

    /// It takes no lock, which a session from before the outage may still hold. The znode's version fences it.
    async fn record(&self, session: &LiveSession, record: &Record, by: &str) -> Result<(), Wait> {
        session.create(Ledger::unowned(new_history(&mut LiveClient::default())).encode()).await?;
        let (bytes, version) = session.read().await?.unwrap_or_default();
        let (mut ledger, config) = (Ledger::decode(&bytes)?, config_of(session).await?);
        let survivor = self.targets.iter().filter(|it| it.0 == record.survivor).map(|it| &it.1.address).join("");
        let message = format!("Recovery {}. {}", record.id, record.summary);
        ledger.record_recovery(Entry::recovery(survivor, &message, &config, by, Timestamp::now()), &record.gone);
        session.write(ledger.encode(), version).await.map(drop)
    }

    async fn verdict(&self, survey: &mut Survey, is_asked: impl Fn(&String) -> bool) -> Result<Verdict, String> {
        let targets = self.targets.iter().filter(|it| is_asked(&it.0)).map(|it| it.1.clone()).collect_vec();
        // Opening a session is a write.
        let access = Access { config_refresh: None, ..self.access.clone() };
        let verdict = Box::pin(survey.settled_verdict(&targets, &access, self.timeout)).await;
        verdict.own_failure.clone().map_or(Ok(verdict), Err)
    }

    async fn open(&self, verdict: &Verdict) -> Result<LiveSession, Wait> {
        let server = session_server(verdict, None, |member| verdict.is_stalled(member));
        let server = server.ok_or_else(|| QUORUM_LOST.because("No member serves."))?;
        Ok(LiveClient::default().open(server, &self.access, SESSION_TIMEOUT).await?.leaving_acls())
    }
}

/// Empty for a standalone server.
async fn config_of(session: &LiveSession) -> Result<Membership, Wait> {
    let text = session.read_other("/zookeeper/config").await?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&text).parse().unwrap_or_default())
}

fn serving(member: &Member, ensemble: usize) -> State {
    State::Serving { ensemble, leads: member.claims_to_lead(), znodes: member.znodes }
}

/// A number for the leader that it seems to follow.
fn second_ensemble(verdict: &Verdict, member: &Member) -> usize {
    let is_its_leader = |other: &Member| match member.claims_to_lead() {
        true => other.address == member.address,
        false => other.standing == Standing::SecondEnsemble && other.claims_to_lead() && other.config == member.config,
    };
    1 + verdict.members.iter().position(is_its_leader).unwrap_or(verdict.members.len())
}
