//! The `--metrics.*` flags of both programs.

use std::marker::PhantomData;

use super::{Site, variable};
use crate::metrics::{Filter, Glob, MetricSet, Names, Selection};

#[derive(clap::Args)]
pub struct MetricFlags<S: Site> {
    /// Which of the servers' own figures to export.
    #[arg(long = "metrics.set", env = variable::<S>("metrics.set"), value_name = "SET", default_value = "core")]
    set: MetricSet,
    /// Which names to export them under.
    #[arg(long = "metrics.names", env = variable::<S>("metrics.names"), value_name = "NAMES", default_value = "native")]
    names: Names,
    /// Export only the families that match, such as 'zookeeper_ensemble_*'. May be repeated.
    #[arg(long = "metrics.include", env = variable::<S>("metrics.include"), value_name = "GLOB", value_delimiter = ',')]
    include: Vec<Glob>,
    /// Leave out the families that match, even if they are included. May be repeated.
    #[arg(long = "metrics.exclude", env = variable::<S>("metrics.exclude"), value_name = "GLOB", value_delimiter = ',')]
    exclude: Vec<Glob>,
    #[arg(skip)]
    site: PhantomData<S>,
}

impl<S: Site> MetricFlags<S> {
    pub fn selection(&self) -> Selection {
        let filter = Filter { include: self.include.clone(), exclude: self.exclude.clone() };
        Selection { set: self.set, names: self.names, filter }
    }
}
