//! What `roll` and `lock` keep in the ledger.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zk_exporter::assess::{Member, Verdict};
use zk_exporter::membership::ServerId;

use super::format::UnknownFields;
use crate::layers::model::StopRecord;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HostStop {
    #[serde(flatten)]
    pub record: StopRecord,
    /// Others may know the member by another address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<ServerId>,
    /// `host:pid` of the roll that holds it. A script's lock outlasts the process that took it, and has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// Whether its roll has ended while the command may yet stop the member. Anyone may go on with that member.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abandoned: bool,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl HostStop {
    pub fn is_of(&self, member: &Member) -> bool {
        self.id.zip(member.id).map_or_else(|| self.record.is_of(&member.address), |(ours, its)| ours == its)
    }

    pub fn member<'a>(&self, assessment: &'a Verdict) -> Option<&'a Member> {
        assessment.members.iter().find(|member| member.is_counted() && self.is_of(member))
    }

    /// Whether its holder may still be at work on the member. `now` is by ZooKeeper's clock.
    pub fn is_held(&self, now: Timestamp) -> bool {
        self.record.age(now) < self.record.hold()
    }
}

/// How far a roll has got, so that the same command can carry on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RollRecord {
    /// A hash of the command and of the members that it is for. The command itself may hold a secret.
    pub key: String,
    pub since: Timestamp,
    pub done: BTreeSet<String>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}
