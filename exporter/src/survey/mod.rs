//! Discovers, probes and assesses one ensemble, again and again.

mod frontier;
mod reading;
mod round;

use std::time::Duration;

use tokio::time::Instant;

use crate::access::Access;
use crate::assess::{Assessment, Recollection, assess};
use crate::discover::{Address, Target};
use crate::membership::Membership;
use reading::Schedule;
use round::Round;

/// Remembers the membership between probes, so that it is still known during an outage.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    recollection: Recollection,
    schedule: Schedule,
}

impl Survey {
    /// Probes `declared`, and any other server in their config whose address `may_probe` allows, all within `timeout`.
    pub async fn look(
        &mut self,
        declared: &[Target],
        access: &Access,
        timeout: Duration,
        may_probe: impl Fn(&Address) -> bool,
    ) -> Assessment {
        let start = Instant::now();
        let round = Round::new(declared, access, &self.recollection, may_probe, start + timeout);
        let Round { mut probes, reading, .. } = round.run(self.schedule.is_due(access.config_refresh, start)).await;

        let read = reading.as_ref().map(Result::is_ok);
        reading.into_iter().for_each(|reading| self.recollection.take_reading(reading));
        let position = |target: &Target| declared.iter().position(|other| other == target).unwrap_or(usize::MAX);
        probes.sort_by_cached_key(|probe| (position(&probe.target), probe.target.address.clone()));
        let assessment = assess(probes, &self.recollection);
        self.recollection.update(&assessment);
        self.schedule.note(&assessment, read, start);
        assessment
    }

    /// The config as it was last seen.
    pub fn config(&self) -> Option<&Membership> {
        self.recollection.config()
    }
}
