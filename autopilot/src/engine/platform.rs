//! The port to whatever the members and the engine run on: Kubernetes, or a plain host.

use std::collections::BTreeSet;
use std::time::Instant;

use zk_exporter::assess::Verdict;
use zk_exporter::discover::Address;
use zk_exporter::membership::Membership;
use zk_exporter::timeline::Timeline;

use crate::layers::journal::Owner;
use crate::layers::model::{Action, LocalMember, OutageRestart, SpecSnapshot, Wait, wait_reasons};
use crate::layers::report::Report;

wait_reasons! {
    /// The last step failed, and is tried again after a growing pause.
    pub STEP_FAILED: Blocked = "step_failed";
    /// The resource or its StatefulSet cannot be read from the API server.
    pub API_UNAVAILABLE: Blocked = "api_unavailable";
    /// A step is due, and this replica may not act.
    pub STANDBY: Pending = "standby";
}

/// How an action ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The config was read back, and is what the step should have made; or the platform has done its part.
    Applied,
    /// Someone else changed the config, the pod or the files first, and nothing was done.
    Stale,
    /// Nothing was done, for a reason that trying again at once would not mend.
    Failed(Wait),
    /// It was sent, and may or may not have taken effect. It is never sent again: the next plan starts afresh.
    Unknown,
}

pub trait Platform: Sync {
    /// `config` is the ensemble's as last seen, which may name members that the platform has let go of. `None` until
    /// the caches are filled.
    fn cached_spec(&mut self, config: Option<&Membership>) -> Option<SpecSnapshot>;

    /// From the source, since a step must not rest on a cache that has gone stale.
    fn read_spec(&mut self, config: Option<&Membership>) -> impl Future<Output = SpecSnapshot>;

    /// Resolves when the spec, the right to act or the alerts may have changed.
    fn changed(&mut self) -> impl Future<Output = ()>;

    /// Whether an address that only the ensemble's config names may be probed.
    fn may_probe(&self, address: &Address) -> bool;

    /// Drops what no report will show. A verdict is kept until the next probe, and a controller has thousands.
    fn trim(&self, _verdict: &mut Verdict) {}

    /// Whether this process may act at this instant.
    fn may_act(&self) -> Result<(), Wait>;

    /// The earliest that another replica can take the Lease, where there is one.
    fn lease_expiry(&self) -> Option<Instant> {
        None
    }

    fn owner(&self) -> Owner;

    /// Whether an alert for the ensemble is firing at this instant.
    fn is_alerting(&self) -> bool;

    /// The steps that a predecessor has recorded as due in `Observe` mode.
    fn due_steps(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// The timeline that a predecessor or another replica has stored, unless that has been given already.
    fn stored_timeline(&mut self) -> Option<Timeline> {
        None
    }

    /// On a standby, the kind and the message of each finding that the Lease's holder reports.
    fn holders_findings(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Whether the timeline is kept in the ledger, for want of a resource.
    fn keeps_timeline_in_ledger(&self) -> bool {
        false
    }

    /// The member on this host, where there is one to look after.
    fn local_member(&mut self, _assessment: &Verdict) -> impl Future<Output = Option<Result<LocalMember, Wait>>> {
        async { None }
    }

    /// Shows the report's proposal to whoever may approve it, unless that is done apart from the engine.
    fn show_proposal(&self, _report: &Report) {}

    /// Puts these in place of the restarts that are on record, so that a successor knows of them.
    fn record_outage_restarts(&self, _restarts: &[OutageRestart]) -> impl Future<Output = Result<(), Wait>> {
        async { Err(no_pods()) }
    }

    /// Whether an action on a member would be allowed. It changes nothing.
    fn dry_run(&self, _action: &Action) -> impl Future<Output = Result<(), Wait>> {
        async { Err(no_pods()) }
    }

    fn execute(&self, _action: &Action) -> impl Future<Output = Outcome> {
        async { Outcome::Failed(no_pods()) }
    }
}

pub fn no_pods() -> Wait {
    STEP_FAILED.because("Only the controller can evict a pod.")
}
