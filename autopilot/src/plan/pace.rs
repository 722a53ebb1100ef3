//! What holds back a step that is safe in itself: a failure, a fight, the cooldown, or the lack of an alert.

use zk_exporter::process::duration::show;

use super::view::View;
use super::{MAX_CHANGES, Plan, Step, StepKind, Wait, WaitReason};
use crate::switch::Guard;

pub(super) fn pass(view: &View<'_>, step: Step) -> Plan {
    after_setback(view, &step)?;
    // A person has asked for the one, and the other only lets Kubernetes do what it was asked to.
    if matches!(step.kind, StepKind::Rebuild | StepKind::Dismiss) {
        return Ok(step);
    }
    let record = view.memory.custody.record();
    let gives_back = step.kind.admits() && record.is_some_and(|record| record.ledger.taken.contains(&step.id));
    if !gives_back && Guard::Flapping.is_on() {
        let others = step.joining.iter().map(|server| server.id);
        let until = others.chain([step.id]).filter_map(|id| Some((record?.fought_over_until(id)?, id))).max();
        if let Some((due, id)) = until.filter(|(due, _)| view.now < *due) {
            let message = format!(
                "Server {id} has been changed more than {MAX_CHANGES} times in an hour, and is left alone for now. \
                 Find what undoes our steps, or why it keeps failing."
            );
            return Err(WaitReason::Flapping.because(message).until(due));
        }
    }
    if view.awaits_alert && !gives_back && step.kind != StepKind::Drain && Guard::Alert.is_on() {
        return Err(WaitReason::NoAlert.because("A step is due, but the mode is OnAlert and no alert is firing."));
    }

    let cooldown = view.policy.cooldown;
    let recorded = record.and_then(|record| record.aged(record.last_change()?, cooldown));
    match recorded.max(view.memory.config_changed_at().map(|changed| changed + cooldown)) {
        Some(due) if view.now < due && Guard::Cooldown.is_on() => {
            let message = format!("The ensemble has just been changed; steps are {} apart.", show(cooldown));
            Err(WaitReason::Cooldown.because(message).until(due))
        }
        _ => Ok(step),
    }
}

pub(super) fn after_setback(view: &View<'_>, step: &Step) -> Result<(), Wait> {
    view.memory.setbacks(Some(step)).find(|setback| setback.due > Some(view.now)).cloned().map_or(Ok(()), Err)
}
