//! Takes the votes of dead members that are still wanted.

use zk_exporter::membership::Seat;
use zk_exporter::process::duration::show;

use super::guard::{Draft, approve, floor, require_floor};
use super::view::{Seated, View};
use super::{Plan, StepKind, WaitReason};
use crate::switch::Guard;

pub(super) fn candidates(view: &View<'_>) -> Vec<Plan> {
    absent_voters(view).filter(|seated| seated.intent().is_wanted()).map(|seated| demote(view, seated)).collect()
}

fn absent_voters<'a>(view: &View<'a>) -> impl Iterator<Item = Seated<'a>> + use<'a> {
    view.seated().filter(|seated| seated.votes() && !seated.serves())
}

fn demote(view: &View<'_>, seated: Seated<'_>) -> Plan {
    let (label, voters, dead_after) = (seated.member.label(), view.config.voters().len(), view.policy.dead_after);
    view.require_complete_view()?;
    require_floor(view, seated.member, voters - 1)?;

    // A majority shrinks when an even number of voters becomes odd. From an odd number it takes two demotions, and
    // one alone would only lose a member that could help to restore a lost quorum.
    let partner = match voters % 2 {
        0 => None,
        _ if Guard::Gain.is_off() => None,
        _ => {
            let others =
                absent_voters(view).filter(|other| other.server.id != seated.server.id && other.intent().is_wanted());
            let longest_gone = others.min_by_key(|other| view.memory.silent_since(other.server.id));
            let no_gain = || {
                WaitReason::NoGain
                    .because(format!("The vote of {label} stays: taking it would not raise the failure tolerance."))
            };
            Some(longest_gone.filter(|_| voters >= floor(view) + 2).ok_or_else(no_gain)?)
        }
    };
    for dead in std::iter::once(seated).chain(partner) {
        view.require_silence(dead, dead_after, "loses its vote")?;
    }
    let description = format!("Demote {label} to observer, after {} out of the quorum.", show(dead_after));
    approve(view, Draft::seat(StepKind::Demote, seated.member, seated.server.with_seat(Seat::Observer), description))
}
