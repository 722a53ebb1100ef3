//! A spec from flags.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use zk_exporter::access::AccessSource;
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;

use crate::layers::alerts::AlertState;
use crate::layers::engine::Platform;
use crate::layers::journal::Owner;
use crate::layers::model::{DesiredState, PAUSED, SpecSnapshot, Wait};

/// Its spec changes only when credentials are rotated or it is paused.
pub struct LocalPlatform {
    desired: DesiredState,
    access: AccessSource,
    owner: Owner,
    alerts: AlertState,
    pause_file: Option<PathBuf>,
}

impl LocalPlatform {
    pub fn new(desired: DesiredState, access: AccessSource, owner: Owner) -> Self {
        Self { desired, access, owner, alerts: AlertState::default(), pause_file: None }
    }

    pub fn with_alerts(self, alerts: AlertState) -> Self {
        Self { alerts, ..self }
    }

    pub fn with_pause_file(self, pause_file: Option<PathBuf>) -> Self {
        Self { pause_file, ..self }
    }

    fn snapshot(&self) -> SpecSnapshot {
        let hold = self.pause_file.as_deref().and_then(paused_by_file).or_else(|| self.desired.hold.clone());
        SpecSnapshot::new(None, Ok(DesiredState { hold, ..self.desired.clone() }))
    }
}

impl Platform for LocalPlatform {
    fn cached_spec(&mut self, _: Option<&Membership>) -> Option<SpecSnapshot> {
        self.desired.access = self.access.refresh().clone();
        Some(self.snapshot())
    }

    async fn read_spec(&mut self, _: Option<&Membership>) -> SpecSnapshot {
        self.snapshot()
    }

    async fn changed(&mut self) {
        if self.alerts.changed().await.is_none() {
            std::future::pending().await
        }
    }

    fn may_probe(&self, _: &Address) -> bool {
        true
    }

    fn may_act(&self) -> Result<(), Wait> {
        Ok(())
    }

    fn owner(&self) -> Owner {
        self.owner.clone()
    }

    fn is_alerting(&self) -> bool {
        self.alerts.is_firing()
    }
}

/// A file that cannot be looked at counts as a pause, since someone may have tried to ask for one.
pub fn paused_by_file(path: &Path) -> Option<Wait> {
    let message = match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) => format!("Paused, because we cannot tell whether {path:?} exists: {error}."),
        Ok(_) => format!("Paused for as long as {path:?} exists."),
    };
    Some(PAUSED.because(message))
}
