//! What a metric family is called and means, apart from its values.

use std::borrow::Cow;

/// Whether a value can go down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Gauge,
    Counter,
    /// Passed on from a server that does not say.
    Untyped,
}

/// The description of a metric family. The metric reference is generated from these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    /// Without `_total`, which the encoder adds to a counter.
    pub name: Cow<'static, str>,
    pub kind: Kind,
    /// The family's own labels, which follow those that name the ensemble and the member.
    pub labels: &'static [&'static str],
    pub help: Cow<'static, str>,
}

impl Family {
    pub const fn gauge(name: &'static str, labels: &'static [&'static str], help: &'static str) -> Self {
        Self { name: Cow::Borrowed(name), kind: Kind::Gauge, labels, help: Cow::Borrowed(help) }
    }

    pub const fn counter(name: &'static str, labels: &'static [&'static str], help: &'static str) -> Self {
        Self { name: Cow::Borrowed(name), kind: Kind::Counter, labels, help: Cow::Borrowed(help) }
    }

    /// The name as a query spells it.
    pub fn series_name(&self) -> String {
        match self.kind {
            Kind::Gauge | Kind::Untyped => self.name.to_string(),
            Kind::Counter => format!("{}_total", self.name),
        }
    }
}
