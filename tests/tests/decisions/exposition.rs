//! The whole exposition, as a golden file and under promtool's lint.

use zk_exporter::assess::Verdict;
use zk_exporter::metrics::{Exposition, Format, MetricSet, Scope, Selection, record};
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

#[test]
fn trimming_a_verdict_changes_neither_its_metrics_nor_its_audit() {
    let folders = ["3.4.14", "3.5.10", "3.6.3", "3.9.3", "3.9.5-prometheus-provider"];
    let leaders = folders.map(|folder| recorded(folder, &[("leader", 1)]));
    let shown = |verdict: &Verdict| {
        let audit = zk_exporter::audit::of(verdict, std::time::UNIX_EPOCH);
        (expose("a", verdict, MetricSet::Core), format!("{audit:?}"), verdict.snapshot_size())
    };
    let length = |verdict: &Verdict| verdict.members[0].mntr().unwrap().text.len();
    for whole in leaders.into_iter().chain([lone_voter(), recorded("3.8.0-odd", &[("znode-names", 1)])]) {
        let mut trimmed = whole.clone();
        Selection { set: MetricSet::All, ..Selection::default() }.trim(&mut trimmed);
        assert_eq!(length(&trimmed), length(&whole));
        Selection::default().trim(&mut trimmed);
        assert_eq!(shown(&trimmed), shown(&whole));
        assert!(length(&trimmed) < 4 << 10, "{} of {} bytes are left", length(&trimmed), length(&whole));
    }
}
