//! Keeps the timeline in the ledger, on hosts. Each copy of `run` adds what it has seen, and takes in the others'.

use std::sync::Arc;
use std::time::Duration;

use zk_exporter::assess::{Quorum, Verdict};
use zk_exporter::timeline::Timeline;

use super::context::{Context, now};
use super::platform::Platform;
use super::zookeeper::ZkClient;
use crate::layers::journal::Ledger;
use crate::layers::planner::Decision;

/// A timeline in which nothing has happened is written again this seldom, to say that it is still observed.
const REWRITE_AFTER: Duration = Duration::from_secs(3600);

/// Whether new events are worth a session of their own. One that hangs or fails would hold a step back, so not while
/// writes may stall or a timer is about to end.
pub(super) fn needs_storing(
    context: &Context<impl Platform, impl ZkClient>,
    assessment: &Verdict,
    decision: &Decision,
) -> bool {
    let is_step_near = decision.wait().is_none_or(|wait| {
        decision.step().is_some() && wait.due.is_none_or(|due| due < now() + 2 * context.timing.session_timeout)
    });
    let may_hang = assessment.may_soon_stall() || assessment.members.iter().any(|it| assessment.is_stalled(it));
    context.platform.keeps_timeline_in_ledger()
        && context.has_new_events
        && assessment.quorum == Quorum::Held
        && !is_step_near
        && !may_hang
}

/// For a ledger that is locked, and about to be written.
pub(super) fn exchange_timeline(context: &mut Context<impl Platform, impl ZkClient>, ledger: &mut Ledger) {
    if !context.platform.keeps_timeline_in_ledger() {
        return;
    }
    context.has_new_events = false;
    context.publish(|report| {
        let own = Arc::make_mut(&mut report.timeline);
        own.merge(Timeline::decode(&ledger.timeline).unwrap_or_default());
        // Each copy waits for something else.
        let mut shared = own.clone();
        shared.replace_wait(None);
        shared.update_of(&ledger.timeline, REWRITE_AFTER).into_iter().for_each(|update| ledger.timeline = update);
    });
}
