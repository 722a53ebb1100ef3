//! Counts how often in a row the same step, or the same reading of the ledger, was overtaken before it was done.

use zk_exporter::membership::ServerId;

use crate::layers::model::{Draft, StepKind, Wait, wait_reasons};

wait_reasons! {
    /// Again and again, the spec, the config or the members changed between planning a step and sending it.
    pub OVERTAKEN: Blocked = "overtaken";
}

/// A few are ordinary: making the ledger, a cache that lags, a rival copy that is quicker.
const TOLERATED: u32 = 5;

#[derive(Default)]
pub(super) struct Overtaking {
    step: Option<(StepKind, ServerId)>,
    times: u32,
}

impl Overtaking {
    /// Gives the reason to back off, once it has happened too often.
    pub fn note(&mut self, step: Option<&Draft>, cause: &str) -> Option<Wait> {
        let key = step.map(|step| (step.kind, step.id));
        self.times = if std::mem::replace(&mut self.step, key) == key { self.times.saturating_add(1) } else { 1 };
        let what =
            step.map_or("Reading the ledger".to_owned(), |it| format!("The step {} for {}", it.kind.name, it.member));
        self.is_excessive().then(|| {
            OVERTAKEN.because(format!(
                "{what} is overtaken again and again: {cause}. It is tried after a growing pause. Find what \
                 keeps changing."
            ))
        })
    }

    /// The ledger has been read.
    pub fn note_sync(&mut self) {
        if self.step.is_none() {
            self.times = 0;
        }
    }

    pub fn is_excessive(&self) -> bool {
        self.times > TOLERATED
    }
}
