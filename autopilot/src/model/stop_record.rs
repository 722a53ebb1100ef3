//! The record that a repair, a roll and an admitted eviction all take before they stop a member.

use std::time::Duration;

use jiff::Timestamp;
use zk_exporter::discover::Address;

/// A member that is being stopped, or has been and is not trusted again. Meanwhile no trusted voter is stopped.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct StopRecord {
    pub member: String,
    /// The UID of its pod at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// Who or what stops it.
    pub by: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// For how long from then the stop may still begin. After that the record lapses if it was not used.
    pub seconds: i64,
}

impl StopRecord {
    pub fn new(member: &Address, uid: Option<&str>, by: &str, time: Timestamp, hold: Duration) -> Self {
        let seconds = hold.as_millis().div_ceil(1000).try_into().unwrap_or(i64::MAX);
        Self { member: member.to_string(), uid: uid.map(str::to_owned), by: by.to_owned(), time, seconds }
    }

    pub fn is_of(&self, member: &Address) -> bool {
        self.member == member.to_string()
    }

    pub fn hold(&self) -> Duration {
        Duration::from_secs(self.seconds.try_into().unwrap_or(0))
    }

    /// Zero where `now` is by a clock that is behind.
    pub fn age(&self, now: Timestamp) -> Duration {
        now.duration_since(self.time).try_into().unwrap_or_default()
    }
}
