//! The whole exposition, as a golden file and under promtool's lint.

use zk_exporter::assess::Verdict;
use zk_exporter::metrics::{Exposition, Format, MetricSet, Scope, record};
use zk_lab::promtool_check_metrics;

use crate::recorded::{lone_voter, recorded};

fn expose(name: &str, assessment: &Verdict, set: MetricSet) -> String {
    let mut out = Exposition::default();
    record(&mut out, &Scope::ensemble(name), assessment, set);
    out.encode(Format::Text)
}

#[test]
fn the_core_exposition_is_as_reviewed() {
    insta::assert_snapshot!(expose("orders", &lone_voter(), MetricSet::Core));
}

#[test]
fn promtool_accepts_every_family_whatever_things_are_called() {
    let odd = recorded("3.8.0-odd", &[("znode-names", 1)]);
    for assessment in [odd, recorded("3.9.5-prometheus-provider", &[("leader", 1)]), Verdict::default()] {
        promtool_check_metrics(&expose("a \"b\" \\ é", &assessment, MetricSet::All)).unwrap();
    }
}
