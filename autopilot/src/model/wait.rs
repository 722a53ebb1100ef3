//! Why no step is taken.

use std::time::Instant;

use itertools::Itertools;
use zk_exporter::process::{MAX_MESSAGE_BYTES, abridge};

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Wait {
    pub reason: WaitReason,
    /// Holds no countdown, so that waiting causes no status writes. It is for people: no logic reads it.
    pub message: String,
    /// When it ends by itself.
    #[serde(skip)]
    pub due: Option<Instant>,
}

impl Wait {
    pub fn until(self, due: impl Into<Option<Instant>>) -> Self {
        Self { due: due.into(), ..self }
    }
}

/// Who or what can end a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum WaitKind {
    /// The ensemble, as it is set up, cannot be repaired by us.
    Unrepairable,
    /// It is not safe to go on until a person or the ensemble puts something right.
    Blocked,
    /// A step will follow by itself.
    Pending,
    /// No step is called for.
    Idle,
}

/// The `reason` label of `zookeeper_autopilot_waiting`. Define one with [`wait_reasons`], in the file that raises it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
pub struct WaitReason {
    pub kind: WaitKind,
    pub name: &'static str,
    /// Of two waits of one kind, the one with the lower rank is shown.
    pub rank: u8,
    pub meaning: &'static str,
}

inventory::collect!(WaitReason);

/// Defines reasons for waiting, and enters them in the metrics and their reference, which quotes each one's comment.
macro_rules! wait_reasons {
    ($($(#[doc = $meaning:literal])+ $vis:vis $constant:ident: $kind:ident = $name:literal $(, rank $rank:literal)?;)+) => {$(
        $(#[doc = $meaning])+
        $vis const $constant: $crate::layers::model::WaitReason = $crate::layers::model::WaitReason {
            kind: $crate::layers::model::WaitKind::$kind,
            name: $name,
            rank: 0 $(+ $rank)?,
            meaning: concat!($($meaning),+).trim_ascii(),
        };
        inventory::submit!($constant);
    )+};
}
pub(crate) use wait_reasons;

impl WaitReason {
    /// The gravest first.
    pub fn all() -> impl Iterator<Item = Self> {
        inventory::iter::<Self>().copied().sorted()
    }

    pub fn because(self, message: impl Into<String>) -> Wait {
        Wait { reason: self, message: abridge(message.into(), MAX_MESSAGE_BYTES), due: None }
    }
}

impl From<WaitReason> for &'static str {
    fn from(reason: WaitReason) -> Self {
        reason.name
    }
}
