//! Rule 11: a place or a vote goes only to a wanted member that is in sync, with this history's data.

use zk_exporter::assess::{Member, Standing};
use zk_exporter::membership::Seat;
use zk_exporter::process::duration::show;

use super::preconditions::{FOREIGN_DATA, UNSAFE};
use super::reconfig::Reconfig;
use super::server_line::returning_line;
use super::view::View;
use crate::layers::model::{Check, Wait, require, wait_reasons};
use crate::layers::track::Difference;

wait_reasons! {
    /// A member has not yet been in sync for `stableFor`.
    pub STABILIZING: Pending = "stabilizing";
    /// A wanted member is not in sync, so it cannot be given its place.
    pub MEMBER_NOT_READY: Idle = "member_not_ready", rank 5;
}

pub(super) fn wanted_and_in_sync(case: &Reconfig<'_>) -> Result<(), Wait> {
    let view = case.view;
    case.admitted().try_for_each(|(id, seat)| {
        let is_wanted = |(member, wanted): &(&Member, Seat)| {
            let is_it = member.id == Some(id) || returning_line(view, member).is_some_and(|line| line.id == id);
            is_it && (seat == *wanted || seat == Seat::Observer || member.seat == Some(seat))
        };
        let unwanted = || case.refuse(UNSAFE, &format!("server {id} is not wanted as a {seat}"));
        let (member, _) = view.wanted().find(is_wanted).ok_or_else(unwanted)?;
        // A member that restarts while it is absent from the config does not come up again, so this waits for no timer.
        let is_returning = seat == Seat::Observer && returning_line(view, member).is_some();
        let is_urgent = is_returning || (case.completes_promotion() && view.tracker.in_sync_since(id).is_some());
        if is_urgent { require_own_data(view, member) } else { require_stability(view, member) }
    })
}

pub fn require_stability(view: &View<'_>, member: &Member) -> Result<(), Wait> {
    require_own_data(view, member)?;
    let (label, stable_for) = (member.label(), view.policy.stable_for);
    let Some(since) = member.id.and_then(|id| view.tracker.in_sync_since(id)) else {
        return Err(MEMBER_NOT_READY.because(match member.standing {
            Standing::InQuorum => {
                format!("Waiting for {label} to catch up with the leader, with the same data, and to answer conf.")
            }
            _ => format!("Waiting for {label} to join the quorum."),
        }));
    };
    require(Check::ForeignData, difference(view, member).is_none(), || {
        STABILIZING.because(format!("Waiting to see {label} with as many znodes as the leader at the same zxid."))
    })?;
    require(Check::StableFor, view.now >= since + stable_for, || {
        let message = format!("Waiting for {label} to stay in sync for {}.", show(stable_for));
        STABILIZING.because(message).until(since + stable_for)
    })?;
    // pravega's readiness probe promotes an observer by removing and adding it, and a step of ours would race that.
    let since = view.tracker.config_changed_at().map_or(since, |changed| changed.max(since));
    match view.members.pravega().map(|pravega| since + pravega.promotes_within) {
        Some(due) if view.now < due => {
            Err(STABILIZING.because(format!("Waiting for the pod of {label} to promote it.")).until(due))
        }
        _ => Ok(()),
    }
}

fn difference(view: &View<'_>, member: &Member) -> Option<Difference> {
    view.tracker.znode_counts.of(member.id?)
}

fn require_own_data(view: &View<'_>, member: &Member) -> Result<(), Wait> {
    let refuse = |why: &str| {
        FOREIGN_DATA.because(format!(
            "Leaving {} alone: {why} stop it, move its version-2 directories aside, and start it with this \
             ensemble's config.",
            member.label()
        ))
    };
    require(Check::ForeignData, !member.id.is_some_and(|id| view.tracker.is_foreign(id)), || {
        refuse(
            "it has served another history, and has not been seen with this one's data since. Unless that has been \
             done,",
        )
    })?;
    require(Check::ForeignData, !view.tracker.is_called_gone(&member.address), || {
        refuse("a recovery has called it gone, and it has not been seen with this history's data since. If that lasts,")
    })?;
    require(Check::ForeignData, difference(view, member) != Some(Difference::Confirmed), || {
        refuse(
            "it has had another number of znodes than the leader at the same zxid. Compare all members' numbers, since \
             the leader may be the odd one. If it is this member,",
        )
    })
}
