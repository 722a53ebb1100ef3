//! Which metrics the user asked for.

use super::{Exposition, Filter, MetricSet, Scope, legacy, mntr, own};
use crate::assess::{Assessment, Verdict};
use crate::audit::Figures;
use crate::probe::Mntr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Names {
    /// zookeeper_*
    #[default]
    Native,
    /// zk_*, as dabealu/zookeeper-exporter has them
    Legacy,
    /// Both, for moving dashboards and alerts one by one
    Both,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub set: MetricSet,
    pub names: Names,
    pub filter: Filter,
}

impl Selection {
    /// Adds the series of one ensemble.
    pub fn record(&self, out: &mut Exposition, scope: &Scope, labels: &legacy::Labels<'_>, assessment: &Assessment) {
        self.record_verdict(out, scope, labels, &assessment.clone().into());
    }

    pub fn record_verdict(
        &self,
        out: &mut Exposition,
        scope: &Scope,
        labels: &legacy::Labels<'_>,
        assessment: &Verdict,
    ) {
        if self.names != Names::Legacy {
            super::verdict::record_verdict(out, scope, assessment, self.set);
        }
        if self.names != Names::Native {
            legacy::record(out, labels, assessment);
        }
    }

    /// For a verdict that is kept: drops the lines of `mntr` that neither these metrics nor the audit read.
    /// By default that is four fifths of an ordinary reply, and all the lines of znodes.
    pub fn trim(&self, verdict: &mut Verdict) {
        if (self.set, self.names) == (MetricSet::Core, Names::Native) {
            let is_read = |(key, _): (&str, &str)| Figures::reads(key);
            verdict.retain_lines(|line| mntr::is_of_core(line) || Mntr::split(line).is_some_and(is_read));
        }
    }

    /// Adds what every scrape has, and applies the filter.
    pub fn finish(&self, mut out: Exposition, program: &str) -> Exposition {
        own::record_process(&mut out, program);
        if !self.filter.include.is_empty() || !self.filter.exclude.is_empty() {
            out.retain(|family| self.filter.allows(&family.series_name()));
        }
        out
    }
}
