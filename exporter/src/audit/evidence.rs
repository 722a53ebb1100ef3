//! All that the rules may depend on, the time too.

use std::time::SystemTime;

use super::access_control::Reading;
use super::figures::Figures;
use super::gap::{self, Gap};
use super::release::Release;
use crate::assess::{Member, Verdict};
use crate::probe::{Details, Role};

pub(super) struct Evidence<'a> {
    pub verdict: &'a Verdict,
    pub servers: Vec<Server<'a>>,
    pub reading: Option<&'a Reading>,
}

/// One member. Each accessor gives a fact, or why it is not known.
pub(super) struct Server<'a> {
    pub member: &'a Member,
    pub details: &'a Details,
    pub now: SystemTime,
    figures: Option<Figures>,
}

const ODD_VERSION: Gap = Gap {
    reason: "The version is not that of an Apache ZooKeeper release.",
    remedy: "Ask its vendor which release it is built from.",
};

impl<'a> Evidence<'a> {
    pub fn gather(verdict: &'a Verdict, reading: Option<&'a Reading>, now: SystemTime) -> Self {
        let server = |member: &'a Member| {
            let figures = member.mntr().map(|mntr| Figures::read(&mntr.text));
            Server { member, details: verdict.details(member), now, figures }
        };
        // An address that reaches several servers stands for none of them, unless it is all that we have.
        let has_counted = verdict.members.iter().any(Member::is_counted);
        let members = verdict.members.iter().filter(|member| member.is_counted() || !has_counted);
        Self { verdict, servers: members.map(server).collect(), reading }
    }

    /// Fails unless some member serves, and as ZooKeeper.
    pub fn require_zookeeper(&self) -> Result<(), &'static Gap> {
        if self.is_keeper() {
            return Err(&gap::KEEPER);
        }
        self.require_answer()
    }

    pub fn require_answer(&self) -> Result<(), &'static Gap> {
        self.servers.iter().any(Server::answers).then_some(()).ok_or(&gap::NO_ANSWER)
    }

    pub fn is_keeper(&self) -> bool {
        self.servers.iter().any(|server| server.member.is_keeper())
    }

    pub fn is_standalone(&self) -> bool {
        matches!(&self.servers[..], [only] if only.is_standalone())
    }
}

impl Server<'_> {
    pub fn answers(&self) -> bool {
        self.member.version.is_some() || self.member.zxid.is_some() || self.figures.is_some()
    }

    pub fn is_standalone(&self) -> bool {
        self.member.role == Some(Role::Standalone)
    }

    pub fn require_zookeeper(&self) -> Result<(), &'static Gap> {
        match (self.answers(), self.member.is_keeper()) {
            (false, _) => Err(&gap::NO_ANSWER),
            (true, true) => Err(&gap::KEEPER),
            (true, false) => Ok(()),
        }
    }

    pub fn release(&self) -> Result<Release, &'static Gap> {
        self.require_zookeeper()?;
        self.member.version.as_deref().and_then(Release::parse).ok_or(&ODD_VERSION)
    }

    /// ZooKeeper's figures. Keeper gives other meanings to some of the keys.
    pub fn figures(&self) -> Result<&Figures, &'static Gap> {
        self.require_zookeeper()?;
        self.figures_of_either_product()
    }

    pub fn figures_of_either_product(&self) -> Result<&Figures, &'static Gap> {
        self.figures.as_ref().ok_or(if self.answers() { &gap::NO_MNTR } else { &gap::NO_ANSWER })
    }

    /// A number in `conf`.
    pub fn setting(&self, key: &str) -> Result<f64, &'static Gap> {
        self.require_zookeeper()?;
        let value = self.details.setting(key).and_then(|value| value.parse::<i64>().ok());
        value.map(|value| value as f64).ok_or(&gap::NO_CONF)
    }

    /// `initLimit` or `syncLimit`, in milliseconds.
    pub fn limit(&self, key: &str) -> Result<f64, &'static Gap> {
        let (ticks, tick) = (self.setting(key)?, self.setting("tickTime")?);
        (ticks > 0.0 && tick > 0.0).then_some(ticks * tick).ok_or(&gap::NO_CONF)
    }

    /// Whether the transaction log and the snapshots are in one directory, if `conf` says.
    pub fn has_one_directory(&self) -> Option<bool> {
        Some(self.details.setting("dataDir")? == self.details.setting("dataLogDir")?)
    }
}
