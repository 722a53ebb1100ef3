//! The steps of a recovery. Each may be taken twice.

use std::fmt;

use serde::{Deserialize, Serialize};
use zk_exporter::membership::ServerId;
use zk_exporter::probe::Zxid;

use crate::layers::model::Lines;

/// What is done to a held member's files before it starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preparation {
    pub sets_data_aside: bool,
    /// For a member without `myid`.
    pub id: Option<ServerId>,
    pub lines: Option<Lines>,
    /// `currentEpoch` and `acceptedEpoch`. A last log without bytes is set aside too.
    pub epochs: Option<[u64; 2]>,
    /// Whether it must vote although it is empty, which `db.autocreate=false` prevents.
    pub votes_empty: bool,
}

/// Members are given by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    Copy(String),
    /// Keeps it from starting, whoever tries, and then stops it.
    Stop(String),
    /// Looks whether the survivor has its history still, and these members end at the zxids that the proposal rests on.
    Confirm(Vec<(String, u64)>),
    /// Raises the replicas until this pod is one.
    Scale(String),
    Start(String, Preparation),
    /// Waits until they serve one ensemble, and a write commits.
    Await(Vec<String>),
    /// Sends a reconfig that gives it this line.
    Add(String, String),
    /// Proves a write through each, compares their data, and records the recovery in the ledger.
    Conclude(Vec<String>),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Copy(member) => write!(f, "Copy the data of {member}, and check the copy."),
            Self::Stop(member) => write!(f, "Stop {member}, and keep it from starting."),
            Self::Confirm(positions) if positions.is_empty() => {
                write!(f, "Check that the other side's data has not replaced that of the side that serves.")
            }
            Self::Confirm(positions) => {
                let ends = positions.iter().map(|(member, zxid)| format!("{member} at {}", Zxid(*zxid)));
                write!(f, "Check that the data still ends where it did: {}.", listed(ends))
            }
            Self::Scale(pod) => write!(
                f,
                "Raise the replicas to take in {pod}. Pause whatever would lower them again, such as a GitOps sync."
            ),
            Self::Start(member, preparation) => write!(f, "Start {member} {preparation}."),
            Self::Await(members) => write!(f, "Wait until a write commits, with {} serving.", listed(members)),
            Self::Add(member, _) => write!(f, "Add {member} to the config."),
            Self::Conclude(_) => {
                write!(f, "Prove a write through each member, compare their data, and record this in the ledger.")
            }
        }
    }
}

impl fmt::Display for Preparation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.sets_data_aside { "empty, with any old data set aside" } else { "on its own data" })?;
        self.id.iter().try_for_each(|id| write!(f, ", as server {id}"))?;
        self.lines.iter().try_for_each(|Lines(config)| write!(f, ", with the voters {}", config.summary()))?;
        self.epochs.iter().try_for_each(|[_, accepted]| write!(f, ", and with acceptedEpoch {accepted}"))
    }
}

/// `a, b and c`
pub(super) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let names = Vec::from_iter(names);
    match &Vec::from_iter(names.iter().map(AsRef::as_ref))[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        one => one.concat(),
    }
}
