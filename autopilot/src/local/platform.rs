//! A spec from flags, and with `--local.config` a member to look after.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use zk_exporter::access::AccessSource;
use zk_exporter::assess::Verdict;
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;
use zk_exporter::timeline::Timeline;

use super::member::HostMember;
use super::state::State;
use crate::layers::alerts::AlertState;
use crate::layers::crd::proposal_status;
use crate::layers::engine::{Outcome, Platform, STEP_FAILED, no_pods};
use crate::layers::journal::Owner;
use crate::layers::model::{Action, DesiredState, LocalMember, Mode, OutageRestart, PAUSED, SpecSnapshot, Wait};
use crate::layers::report::Report;

/// Its spec changes only with the credentials, the pause file and the state directory.
pub struct LocalPlatform {
    desired: DesiredState,
    access: AccessSource,
    owner: Owner,
    alerts: AlertState,
    pause_file: Option<PathBuf>,
    member: Option<HostMember>,
    keeps_timeline: bool,
    /// What the state directory held at the start.
    stored_timeline: Option<Timeline>,
}

impl LocalPlatform {
    pub fn new(desired: DesiredState, access: AccessSource, owner: Owner) -> Self {
        let (alerts, pause_file, member, keeps_timeline, stored_timeline) = Default::default();
        Self { desired, access, owner, alerts, pause_file, member, keeps_timeline, stored_timeline }
    }

    pub fn with_alerts(self, alerts: AlertState) -> Self {
        Self { alerts, ..self }
    }

    pub fn with_pause_file(self, pause_file: Option<PathBuf>) -> Self {
        Self { pause_file, ..self }
    }

    pub fn with_member(self, member: Option<HostMember>) -> Self {
        Self { member, ..self }
    }

    /// Goes on from `stored`, and keeps the timeline in the ledger.
    pub fn with_timeline(self, stored: Timeline) -> Self {
        Self { keeps_timeline: true, stored_timeline: Some(stored), ..self }
    }

    fn snapshot(&self) -> SpecSnapshot {
        let hold = self.pause_file.as_deref().and_then(paused_by_file).or_else(|| self.desired.hold.clone());
        let mut desired = DesiredState { hold, ..self.desired.clone() };
        if let Some(HostMember { state, .. }) = &self.member {
            let State { outage_restarts, proposal, .. } = state.get();
            // Only the id that is shown can be approved, so nothing else that the file holds gets any further.
            let proposed = proposal.map(|proposal| proposal.id);
            desired.consents.approved = proposed.clone().filter(|id| state.approved().as_ref() == Some(id));
            (desired.consents.proposed, desired.outage_restarts) = (proposed, outage_restarts);
        }
        SpecSnapshot::new(None, Ok(desired))
    }

    fn member(&self) -> Result<&HostMember, Wait> {
        self.member.as_ref().ok_or_else(no_pods)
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

    fn stored_timeline(&mut self) -> Option<Timeline> {
        self.stored_timeline.take()
    }

    fn keeps_timeline_in_ledger(&self) -> bool {
        self.keeps_timeline
    }

    async fn local_member(&mut self, assessment: &Verdict) -> Option<Result<LocalMember, Wait>> {
        Some(self.member.as_mut()?.observe(&self.desired.members, assessment).await)
    }

    fn show_proposal(&self, report: &Report) {
        let (Some(member), Mode::OnAlert | Mode::Repair) = (&self.member, self.desired.mode) else { return };
        let show =
            |state: &mut State| state.proposal = proposal_status(report, state.proposal.as_ref(), Timestamp::now());
        member.state.update(show).unwrap_or_else(|why| tracing::warn!("{why}"));
    }

    async fn record_outage_restarts(&self, restarts: &[OutageRestart]) -> Result<(), Wait> {
        let recorded = self.member()?.state.update(|state| state.outage_restarts = restarts.to_vec());
        recorded.map_err(|why| STEP_FAILED.because(why))
    }

    async fn dry_run(&self, action: &Action) -> Result<(), Wait> {
        self.member()?.dry_run(action).await
    }

    async fn execute(&self, action: &Action) -> Outcome {
        match self.member() {
            Ok(member) => member.execute(action).await,
            Err(wait) => Outcome::Failed(wait),
        }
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
