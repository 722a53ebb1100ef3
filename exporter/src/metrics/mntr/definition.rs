//! The vocabulary in which `keys` describes what a server reports.

use super::MetricSet;
use crate::metrics::Kind;

/// One thing that a server measures, which may take many lines of a reply.
#[derive(Clone, Copy)]
pub struct Definition {
    /// As the server registers it, without `zk_`.
    pub key: &'static str,
    /// What older servers call it.
    pub former_key: Option<&'static str>,
    /// Without `zookeeper_`. A summary's is a stem, to which each of its families adds an ending and the unit.
    pub name: &'static str,
    /// A sentence; for a summary, a noun phrase that says what one observation is.
    pub help: &'static str,
    pub shape: Shape,
    pub unit: Unit,
    pub dimension: Dimension,
    pub set: MetricSet,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Single(Kind),
    /// Without `percentiles`, the default provider gives none and the Prometheus provider gives the median.
    Summary {
        percentiles: bool,
    },
}

/// The unit in which the server reports, where the name or the value depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Plain,
    Bytes,
    Milliseconds,
}

/// What tells a key's series apart.
#[derive(Clone, Copy)]
pub enum Dimension {
    None,
    /// The first element of a path, which ZooKeeper calls a namespace.
    Znode,
    /// A server id.
    Peer,
    /// Labels of the Prometheus provider's JVM collectors, which keep their names.
    Labels(&'static [&'static str]),
}

pub const fn gauge(key: &'static str, name: &'static str, help: &'static str) -> Definition {
    Definition::new(key, name, help, Shape::Single(Kind::Gauge))
}

pub const fn counter(key: &'static str, name: &'static str, help: &'static str) -> Definition {
    Definition::new(key, name, help, Shape::Single(Kind::Counter))
}

pub const fn summary(key: &'static str, stem: &'static str, observation: &'static str) -> Definition {
    Definition::new(key, stem, observation, Shape::Summary { percentiles: false })
}

/// A summary of durations.
pub const fn timer(key: &'static str, stem: &'static str, observation: &'static str) -> Definition {
    summary(key, stem, observation).millis()
}

/// A summary of durations for which the server estimates the upper percentiles.
pub const fn latency(key: &'static str, stem: &'static str, observation: &'static str) -> Definition {
    Definition::new(key, stem, observation, Shape::Summary { percentiles: true }).millis()
}

impl Definition {
    const fn new(key: &'static str, name: &'static str, help: &'static str, shape: Shape) -> Self {
        let (unit, dimension, set) = (Unit::Plain, Dimension::None, MetricSet::All);
        Self { key, former_key: None, name, help, shape, unit, dimension, set }
    }

    pub const fn core(self) -> Self {
        Self { set: MetricSet::Core, ..self }
    }

    pub const fn millis(self) -> Self {
        Self { unit: Unit::Milliseconds, ..self }
    }

    pub const fn bytes(self) -> Self {
        Self { unit: Unit::Bytes, ..self }
    }

    pub const fn formerly(self, key: &'static str) -> Self {
        Self { former_key: Some(key), ..self }
    }

    pub const fn per_znode(self) -> Self {
        Self { dimension: Dimension::Znode, ..self }
    }

    pub const fn per_peer(self) -> Self {
        Self { dimension: Dimension::Peer, ..self }
    }

    pub const fn by(self, labels: &'static [&'static str]) -> Self {
        Self { dimension: Dimension::Labels(labels), ..self }
    }
}

impl Unit {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Bytes => "_bytes",
            Self::Milliseconds => "_seconds",
        }
    }

    pub fn in_base_unit(self, value: f64) -> f64 {
        if self == Self::Milliseconds { value / 1000.0 } else { value }
    }
}

impl Dimension {
    /// The label names that the Prometheus provider prints.
    pub fn reported_labels(self) -> &'static [&'static str] {
        match self {
            Self::Znode | Self::Peer => &["key"],
            Self::None | Self::Labels(_) => self.labels(),
        }
    }

    pub fn labels(self) -> &'static [&'static str] {
        match self {
            Self::None => &[],
            Self::Znode => &["znode"],
            Self::Peer => &["peer"],
            Self::Labels(labels) => labels,
        }
    }

    pub fn percentile_labels(self) -> &'static [&'static str] {
        match self {
            Self::Znode => &["znode", "percentile"],
            Self::Peer => &["peer", "percentile"],
            // The JVM collectors have no percentiles.
            Self::None | Self::Labels(_) => &["percentile"],
        }
    }
}
