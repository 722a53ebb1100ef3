//! Reads the config through a session, where no member shows it. Opening one is a write to the quorum, so it is rare.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::access::Access;
use crate::assess::Assessment;
use crate::discover::{Host, Origin};
use crate::membership::Membership;
use crate::probe::{Probe, Product, Role};
use crate::session::{Session, SessionError};

/// The least time between two readings, however much the ensemble changes.
const SHORTEST_GAP: Duration = Duration::from_secs(60);

const SESSION_TIMEOUT: Duration = Duration::from_secs(5);

/// What tends to change when the config does: each member's role, and the number of voters that it reports.
type Signs = Vec<(Option<Role>, Option<usize>)>;

/// When the next reading is due.
#[derive(Clone, Debug, Default)]
pub(super) struct Schedule {
    last: Option<(Instant, Signs)>,
    in_doubt: bool,
}

impl Schedule {
    pub fn is_due(&self, refresh: Option<Duration>, now: Instant) -> bool {
        let gap = refresh.map(|refresh| if self.in_doubt { refresh.min(SHORTEST_GAP) } else { refresh });
        gap.is_some_and(|gap| self.last.as_ref().is_none_or(|(last, _)| now >= *last + gap))
    }

    /// `read` says whether this look's reading succeeded, if it made one.
    pub fn note(&mut self, assessment: &Assessment, read: Option<bool>, now: Instant) {
        let signs = assessment.members.iter().map(|member| (member.role, member.mntr().and_then(|it| it.quorum_size)));
        let signs: Signs = signs.collect();
        match read {
            Some(succeeded) => (self.last, self.in_doubt) = (Some((now, signs)), !succeeded),
            None => self.in_doubt |= self.last.as_ref().is_some_and(|(_, before)| *before != signs),
        }
    }
}

/// A member to read from.
pub(super) struct Source {
    server: SocketAddr,
    host: Host,
    product: Product,
}

impl Source {
    /// The member, if it is declared, serves a quorum, has a config, and will not show it.
    pub fn of(probe: &Probe, access: &Access) -> Option<Self> {
        let srvr = probe.srvr.as_ref().ok()?;
        // A Keeper that is a learner says `standalone` too, but counts no followers.
        let leads = probe.mntr.as_ref().is_ok_and(|mntr| mntr.learners.connected.is_some());
        if srvr.role == Role::ReadOnly || (srvr.role == Role::Standalone && (srvr.product != Product::Keeper || leads))
        {
            return None;
        }
        let withheld = match &probe.conf {
            Ok(conf) => conf.membership.is_none(),
            Err(error) => error.reason == crate::probe::Reason::NotWhitelisted || srvr.product == Product::Keeper,
        };
        let has_znode = srvr.version.as_ref().is_none_or(|version| !version.starts_with("3.4."));
        let takes_sessions = !access.is_admin_only();
        let source = Self { server: probe.reached?, host: probe.target.address.host.clone(), product: srvr.product };
        (withheld && has_znode && takes_sessions && probe.target.origin == Origin::Declared).then_some(source)
    }

    pub async fn read(self, access: &Access, deadline: Instant) -> Result<Membership, String> {
        let path = if self.product == Product::Keeper { "/keeper/config" } else { "/zookeeper/config" };
        let read = async {
            let session = Session::open(self.server, &self.host, access, SESSION_TIMEOUT).await?;
            let data = session.client().get_data(path).await;
            session.close().await;
            Ok::<_, SessionError>(data?.0)
        };
        let text = match timeout_at(deadline, read).await {
            Ok(Ok(data)) => String::from_utf8_lossy(&data).into_owned(),
            Ok(Err(error)) => return Err(format!("Reading {path} failed: {error}.")),
            Err(_) => return Err(format!("Reading {path} took too long.")),
        };
        let config = if self.product == Product::Keeper { Membership::from_keeper(&text) } else { text.parse() };
        config.map_err(|problem| format!("Reading {path} failed: {problem}."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_config_is_read_rarely_and_sooner_after_a_failure() {
        let (start, minute, refresh) = (Instant::now(), Duration::from_secs(60), Some(Duration::from_secs(600)));
        let mut schedule = Schedule::default();
        assert!(schedule.is_due(refresh, start) && !schedule.is_due(None, start));
        schedule.note(&Assessment::default(), Some(true), start);
        assert!(!schedule.is_due(refresh, start + 9 * minute) && schedule.is_due(refresh, start + 10 * minute));
        schedule.note(&Assessment::default(), Some(false), start);
        assert!(!schedule.is_due(refresh, start + minute / 2) && schedule.is_due(refresh, start + minute));
    }
}
