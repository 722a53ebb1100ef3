//! An ensemble on hosts, as `roll` and `lock` reach it: probes, and short sessions for the ledger.

use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use zk_exporter::access::Access;
use zk_exporter::assess::{Member, Verdict};
use zk_exporter::check::stop::find;
use zk_exporter::discover::{Address, AddressList};
use zk_exporter::process::Failure;
use zk_exporter::survey::Survey;

use crate::layers::cli::flags::{AccessFlags, ProbeFlags, RoleFlags, SurveyFlags};
use crate::layers::cli::run::SESSION_TIMEOUT;
use crate::layers::engine::{LOCK_STUCK, LOCKED, ZkClient, ZkSession, new_history};
use crate::layers::journal::{LOCK_PATH, Ledger};
use crate::layers::model::{MemberList, Wait};
use crate::layers::planner::session_server;
use crate::layers::track::QUORUM_LOST;
use crate::layers::zookeeper::{LiveClient, LiveSession};

const RETIRE: &str = "Members that are to leave. They count while they vote, and are not restarted unless named";

#[derive(clap::Args)]
#[command(mut_arg("retire", |retire| retire.help(RETIRE)))]
pub struct EnsembleFlags {
    #[command(flatten)]
    roles: RoleFlags,
    #[command(flatten)]
    survey: SurveyFlags,
    #[command(flatten)]
    probe: ProbeFlags,
    #[command(flatten)]
    access: AccessFlags,
}

impl EnsembleFlags {
    pub fn open(self, members: &AddressList) -> Result<Ensemble, Failure> {
        let mut survey = Survey::default();
        survey.set_options(self.survey.options());
        let access = self.access.open().map_err(Failure::Usage)?.current().clone();
        Ok(Ensemble { members: self.roles.list(members)?, access, timeout: self.probe.timeout, survey })
    }
}

pub struct Ensemble {
    pub members: MemberList,
    access: Access,
    timeout: Duration,
    survey: Survey,
}

/// What is known under the lock.
pub struct Locked<'a> {
    pub ledger: &'a mut Ledger,
    pub assessment: &'a Verdict,
    pub members: &'a MemberList,
    /// By ZooKeeper's clock.
    pub now: Timestamp,
}

impl Ensemble {
    pub async fn probe(&mut self) -> Verdict {
        Box::pin(self.survey.settled_verdict(&self.members.targets(), &self.access, self.timeout)).await
    }

    /// It asks no other member, so that a frozen one cannot hide a quick restart.
    pub async fn look_at(&self, member: &Member) -> Option<Member> {
        let targets = Vec::from_iter(member.probe.as_ref().map(|probe| probe.target.clone()));
        let access = Access { config_refresh: None, ..self.access.clone() };
        let verdict = Box::pin(Survey::default().verdict(&targets, &access, self.timeout, |_| false)).await;
        verdict.member_at(&member.address).cloned()
    }

    /// `None` if there is no ledger.
    pub async fn read(&self, seen: &Verdict) -> Result<Option<Ledger>, Wait> {
        let session = self.open(seen, None).await?;
        let stored = session.read().await;
        session.close().await;
        stored?.map(|(bytes, _)| Ledger::decode(&bytes)).transpose()
    }

    /// Locks the ledger, probes, and writes what `change` makes of it. A ledger that no autopilot owns is there only
    /// while it holds something.
    pub async fn edit<T>(
        &mut self,
        seen: &Verdict,
        disturbed: Option<&Address>,
        change: impl FnOnce(Locked<'_>) -> T,
    ) -> Result<T, Wait> {
        let session = self.open(seen, disturbed).await?;
        let work = async {
            if session.read().await?.is_none() {
                session.create(Ledger::unowned(new_history(&mut LiveClient::default())).encode()).await?;
            }
            let busy = || LOCKED.because("Another autopilot or roll is at work on the ledger.");
            let Some(now) = session.lock("roll").await? else {
                let is_stuck = session.read_lock().await?.is_some_and(|lock| lock.is_stuck);
                let stuck = format!("{LOCK_PATH} is held by no session that is at work. Delete that znode.");
                return Err(if is_stuck { LOCK_STUCK.because(stuck) } else { busy() });
            };
            let (bytes, version) = session.read().await?.ok_or_else(busy)?;
            let (stored, assessment) = (Ledger::decode(&bytes)?, self.probe().await);
            let assessment = if assessment.needs_confirmation() { self.probe().await } else { assessment };
            let mut ledger = stored.clone();
            let outcome = change(Locked { ledger: &mut ledger, assessment: &assessment, members: &self.members, now });
            ledger.fit_format_to_stops(&stored);
            if ledger.owner.is_empty() && ledger.stops.is_empty() && ledger.rolls.is_empty() && ledger.steps.is_empty()
            {
                session.erase(version).await?;
            } else if ledger != stored {
                session.write(ledger.encode(), version).await?;
            }
            Ok(outcome)
        };
        let outcome = Box::pin(work).await;
        session.close().await;
        outcome
    }

    async fn open(&self, seen: &Verdict, disturbed: Option<&Address>) -> Result<LiveSession, Wait> {
        let server = session_server(seen, disturbed, |member| seen.is_stalled(member));
        let server = server.ok_or_else(|| QUORUM_LOST.because(format!("No member serves. {}", seen.headline())))?;
        Ok(LiveClient::default().open(server, &self.access, SESSION_TIMEOUT).await?.leaving_acls())
    }
}

/// `named` is a member's address, its host where that is one member's, or its server id.
pub fn member_named<'a>(assessment: &'a Verdict, named: &str) -> Result<&'a Member, Failure> {
    find(assessment, named.trim()).ok_or_else(|| {
        let members = assessment.members.iter().map(|member| &member.address).join(", ");
        Failure::Usage(format!("{named:?} is not exactly one of the members, which are {members}"))
    })
}
