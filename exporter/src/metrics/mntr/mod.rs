//! Translates a `mntr` reply into typed metrics.
//!
//! `keys` says what each key means, `catalogue` gives it its families, and `resolve` recognises it in either dialect:
//! that of the server's default metrics provider (`cnt_fsynctime`) or of its Prometheus provider (`fsynctime_count`).

mod catalogue;
mod definition;
mod keys;
mod line;
mod reading;
mod resolve;
#[cfg(test)]
mod tests;
mod unknown;

use std::borrow::Cow;

use super::Family;
use crate::probe::Mntr;
pub use catalogue::catalogue;
use line::{Line, Value};
use reading::Reading;

/// The most znodes or peers that one family names. Those that sort first are kept.
pub const MAX_LABEL_VALUES: usize = 2_000;

/// The longest label value. A longer one drops its series, since two shortened names could be equal.
pub const MAX_LABEL_BYTES: usize = 1_024;

/// The most unknown keys that are exported from one reply. Those that sort first are kept.
pub const MAX_UNKNOWN_KEYS: usize = 500;

/// The longest unknown key that is exported, not counting `zk_`.
pub const MAX_UNKNOWN_KEY_BYTES: usize = 200;

const USUAL_LINES: usize = 512;

/// Which of a server's own metrics are exported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum MetricSet {
    /// The few dozen that alerts and dashboards use
    #[default]
    Core,
    /// Everything that the server reports, with series for each top-level znode and each peer
    All,
}

impl MetricSet {
    fn includes(self, other: Self) -> bool {
        self == Self::All || other == Self::Core
    }
}

/// The value of one series.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub family: Cow<'static, Family>,
    /// The values, unescaped, in the order of `family.labels`.
    pub labels: Vec<String>,
    /// Finite, and in the family's unit.
    pub value: f64,
}

/// What one reply says, and how much of it was lost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translation {
    /// A family's samples are adjacent, in an order that does not depend on the order of the lines.
    pub samples: Vec<Sample>,
    /// Lines that are not `zk_KEY<tab>VALUE`, or that give a numeric key something other than a number.
    pub malformed_lines: usize,
    /// Series of the chosen set that were over a cap, or that repeated an earlier one.
    pub dropped_series: usize,
}

/// Translates whatever can be read of `reply`. A value that stands for "none", such as NaN or -1, gives no sample.
pub fn translate(reply: &str, set: MetricSet) -> Translation {
    let mut translation = Translation::default();
    let mut readings = Vec::with_capacity(USUAL_LINES);
    let mut unknown_keys = Vec::new();

    for text in Mntr::lines(reply) {
        let Some(Line { key, series, value }) = Line::parse(text) else {
            translation.malformed_lines += usize::from(!text.trim().is_empty());
            continue;
        };
        match (series, value) {
            (Some(series), Value::Number(number)) => readings.extend(Reading::new(series, number, set)),
            (Some(_), Value::Text) => translation.malformed_lines += 1,
            (None, Value::Number(number)) if set == MetricSet::All && !keys::IGNORED.contains(&key) => {
                unknown_keys.push((key, number));
            }
            // Text under any other key is no fault: a later release may well add to `version` and `server_state`.
            (None, _) | (_, Value::Absent) => {}
        }
    }

    reading::export(readings, &mut translation);
    unknown::export(unknown_keys, &mut translation);
    translation
}

/// Whether the line has any effect on the translation into the core set.
pub(super) fn is_of_core(text: &str) -> bool {
    let Some(Line { series, value, .. }) = Line::parse(text) else { return true };
    let is_core = |series: resolve::Series<'_>| series.metric.family(series.part, MetricSet::Core).is_some();
    series.is_some_and(|series| matches!(value, Value::Text) || is_core(series))
}
