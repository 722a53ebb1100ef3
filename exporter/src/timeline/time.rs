//! A time of day, as a timeline stores and shows it.

use std::fmt;
use std::time::{Duration, SystemTime};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The last that RFC 3339 can write.
const LATEST: u64 = 253_402_300_799_999;

/// Milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    pub(super) const NEVER: Self = Self(LATEST);

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    pub fn plus(self, span: Duration) -> Self {
        Self((u128::from(self.0) + span.as_millis()).min(LATEST.into()) as u64)
    }

    /// `2030-01-31 18:00:00 UTC`
    pub fn in_words(self) -> String {
        humantime::format_rfc3339_seconds(self.into()).to_string().replace('T', " ").replace('Z', " UTC")
    }
}

/// To the nearest second, but only what took no time is zero.
pub(crate) fn seconds(span: Duration) -> u64 {
    (span + Duration::from_millis(500)).as_secs().max((!span.is_zero()).into())
}

pub(crate) fn seconds_in_words(seconds: u64) -> String {
    humantime::format_duration(Duration::from_secs(seconds)).to_string()
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(0).plus(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
    }
}

impl From<Time> for SystemTime {
    fn from(time: Time) -> Self {
        Self::UNIX_EPOCH + Duration::from_millis(time.0)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_rfc3339_millis((*self).into()).fmt(f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        humantime::parse_rfc3339(&String::deserialize(deserializer)?).map(Self::from).map_err(D::Error::custom)
    }
}
