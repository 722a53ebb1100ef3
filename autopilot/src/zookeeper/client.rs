//! Probes of a real ensemble, and sessions with it.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;
use zk_exporter::access::Access;
use zk_exporter::assess::{Member, Verdict};
use zk_exporter::discover::{Address, Target};
use zk_exporter::membership::Membership;
use zk_exporter::session::Session;
use zk_exporter::survey::{Survey, SurveyOptions};
use zookeeper_client::{Acl, Acls, AuthId, CreateMode, Error, Permission};

use super::errors::{ledger_failure as failure, open_failure};
use super::local_sessions::check_expiry;
use super::reconfig::reconfigure;
use crate::layers::engine::{OtherLock, Outcome, STEP_FAILED, Stored, ZkClient, ZkSession};
use crate::layers::journal::{LOCK_PATH, PATH};
use crate::layers::model::Wait;
use crate::layers::planner::Step;

/// A session of ours lasts seconds. The rest allows for the difference between our clock and ZooKeeper's.
const STUCK_AFTER_MILLIS: i64 = 600_000;

#[derive(Default)]
pub struct LiveClient {
    survey: Arc<Survey>,
    shared: Option<watch::Sender<Arc<Survey>>>,
}

impl LiveClient {
    /// Also gives what it remembers after each probe, for others who probe between ours.
    pub fn sharing() -> (Self, watch::Receiver<Arc<Survey>>) {
        let (sender, receiver) = watch::channel(Arc::default());
        (Self { shared: Some(sender), ..Self::default() }, receiver)
    }
}

impl ZkClient for LiveClient {
    type Session = LiveSession;

    async fn probe(
        &mut self,
        targets: &[Target],
        access: &Access,
        timeout: Duration,
        may_probe: impl Fn(&Address) -> bool + Send,
    ) -> Verdict {
        // The futures of probes and sessions are large, and a debug build copies them in each frame of the engine.
        let verdict = Box::pin(Arc::make_mut(&mut self.survey).verdict(targets, access, timeout, may_probe)).await;
        self.shared.iter().for_each(|shared| drop(shared.send_replace(self.survey.clone())));
        verdict
    }

    fn set_options(&mut self, options: SurveyOptions) {
        Arc::make_mut(&mut self.survey).set_options(options);
    }

    fn config(&self) -> Option<&Membership> {
        self.survey.config()
    }

    fn forget(&mut self) {
        self.survey = Arc::default();
    }

    async fn open(&self, member: &Member, access: &Access, timeout: Duration) -> Result<LiveSession, Wait> {
        let unreached = || STEP_FAILED.because(format!("Cannot reach {}.", member.label()));
        let server = member.probe.as_ref().and_then(|probe| probe.reached).ok_or_else(unreached)?;
        let session = Box::pin(Session::connect(server, &member.address.host, access, timeout)).await;
        let session = session.map_err(|error| open_failure(&error))?;
        Ok(LiveSession {
            session,
            protects: access.digest.is_some(),
            expiry: Box::pin(check_expiry(member, access, timeout)).await,
        })
    }

    /// The standard library keys each hasher from the system's random source.
    fn random(&mut self) -> u64 {
        RandomState::new().hash_one(Timestamp::now())
    }

    fn wall_time(&self) -> Timestamp {
        Timestamp::now()
    }
}

pub struct LiveSession {
    pub(crate) session: Session,
    /// Whether we have credentials, which then alone may write the znode.
    protects: bool,
    /// Whether its expiry stops a reconfig that is still on its way.
    expiry: Result<(), Wait>,
}

impl LiveSession {
    /// For one who is not the ledger's owner, and whose credentials must not lock the owner out.
    pub fn leaving_acls(self) -> Self {
        Self { protects: false, ..self }
    }

    fn acl(&self) -> Vec<Acl> {
        let everyone = |permission| Acl::new(permission, AuthId::anyone());
        match self.protects {
            true => vec![Acl::new(Permission::ALL, AuthId::authed()), everyone(Permission::READ)],
            false => vec![everyone(Permission::ALL)],
        }
    }

    /// Deletes the lock, which must be ours, and exactly `version` of the znode, both or neither.
    pub async fn erase(&self, version: i32) -> Result<(), Wait> {
        let mut writer = self.session.client().new_multi_writer();
        writer.add_delete(LOCK_PATH, None).and_then(|()| writer.add_delete(PATH, Some(version))).map_err(failure)?;
        self.session.bounded(async { writer.commit().await.map_err(Error::from) }).await.map(drop).map_err(failure)
    }

    /// Makes the znode again as it is, so that new credentials may write it. That takes only the right to delete and
    /// create under the root. A super user needs no right to the znode, and so leaves its ACL as it is.
    async fn recreate(&self) -> Result<(), Error> {
        let (session, client, acl) = (&self.session, self.session.client(), self.acl());
        let (ledger, stat) = session.bounded(client.get_data(PATH)).await?;
        let mut writer = client.new_multi_writer();
        writer.add_delete(PATH, Some(stat.version))?;
        writer.add_create(PATH, &ledger, &CreateMode::Persistent.with_acls(Acls::new(&acl)))?;
        session.bounded(async { writer.commit().await.map_err(Error::from) }).await.map(drop)
    }

    /// The znode may have been made before we had credentials.
    async fn protect(&self) -> Result<(), Error> {
        let (session, client) = (&self.session, self.session.client());
        let (acl, _) = session.bounded(client.get_acl(PATH)).await?;
        if acl.iter().any(|entry| entry.scheme() == "world" && entry.permission() != Permission::READ) {
            session.bounded(client.set_acl(PATH, &self.acl(), None)).await?;
        }
        Ok(())
    }
}

impl ZkSession for LiveSession {
    fn timeout(&self) -> Duration {
        self.session.client().session_timeout()
    }

    async fn read(&self) -> Result<Option<Stored>, Wait> {
        match self.session.bounded(self.session.client().get_data(PATH)).await {
            Ok((bytes, stat)) => Ok(Some((bytes, stat.version))),
            Err(Error::NoNode) => Ok(None),
            Err(error) => Err(failure(error)),
        }
    }

    async fn read_other(&self, path: &str) -> Result<Option<Vec<u8>>, Wait> {
        match self.session.bounded(self.session.client().get_data(path)).await {
            Ok((bytes, _)) => Ok(Some(bytes)),
            Err(Error::NoNode | Error::NoAuth) => Ok(None),
            Err(error) => Err(failure(error)),
        }
    }

    async fn create(&self, ledger: Vec<u8>) -> Result<(), Wait> {
        let acl = self.acl();
        let options = CreateMode::Persistent.with_acls(Acls::new(&acl));
        match self.session.bounded(self.session.client().create(PATH, &ledger, &options)).await {
            Ok(_) | Err(Error::NodeExists) => Ok(()),
            Err(error) => Err(failure(error)),
        }
    }

    async fn write(&self, ledger: Vec<u8>, version: i32) -> Result<i32, Wait> {
        let written = self.session.bounded(self.session.client().set_data(PATH, &ledger, Some(version))).await;
        written.map(|stat| stat.version).map_err(failure)
    }

    async fn lock(&self, identity: &str) -> Result<Option<Timestamp>, Wait> {
        let acl = self.acl();
        let options = CreateMode::Ephemeral.with_acls(Acls::new(&acl));
        let create = || self.session.bounded(self.session.client().create(LOCK_PATH, identity.as_bytes(), &options));
        let created = match create().await {
            Err(Error::NoAuth) if self.protects => match self.recreate().await {
                Ok(()) => create().await,
                // The holder of the other credentials is at work.
                Err(Error::NotEmpty | Error::BadVersion) => return Ok(None),
                Err(error) => Err(error),
            },
            created => created,
        };
        let stat = match created {
            Ok((stat, _)) => stat,
            Err(Error::NodeExists) => return Ok(None),
            Err(error) => return Err(failure(error)),
        };
        if self.protects {
            self.protect().await.map_err(failure)?;
        }
        Ok(Some(Timestamp::from_millisecond(stat.ctime).unwrap_or_default()))
    }

    async fn read_lock(&self) -> Result<Option<OtherLock>, Wait> {
        let stat = self.session.bounded(self.session.client().check_stat(LOCK_PATH)).await.map_err(failure)?;
        let is_old = |made: i64| Timestamp::now().as_millisecond().saturating_sub(made) > STUCK_AFTER_MILLIS;
        Ok(stat.map(|stat| OtherLock { id: stat.czxid, is_stuck: stat.ephemeral_owner == 0 || is_old(stat.ctime) }))
    }

    async fn delete_lock(&self) -> Result<(), Wait> {
        match self.session.bounded(self.session.client().delete(LOCK_PATH, None)).await {
            Ok(()) | Err(Error::NoNode) => Ok(()),
            Err(error) => Err(failure(error)),
        }
    }

    fn may_reconfigure(&self) -> Result<(), Wait> {
        self.expiry.clone()
    }

    async fn reconfigure(&self, step: &Step) -> Outcome {
        match self.may_reconfigure() {
            Ok(()) => reconfigure(&self.session, &step.action, &step.before).await,
            Err(wait) => Outcome::Failed(wait),
        }
    }

    async fn close(self) {
        self.session.close().await;
    }
}
