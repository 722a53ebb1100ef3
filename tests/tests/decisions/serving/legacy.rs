//! The series of dabealu/zookeeper-exporter.

use std::collections::BTreeSet;

use proptest::prelude::*;
use zk_exporter::assess::{Assessment, Standing};
use zk_exporter::discover::Target;
use zk_exporter::metrics::{Exposition, Format, Scope, legacy};
use zk_exporter::probe::{Probe, Word};
use zk_lab::promtool_check_metrics;

use crate::recorded::recorded;
use crate::sketch::{Sketch, State, address, first_look};

fn expose(assessment: &Assessment) -> String {
    let mut out = Exposition::default();
    legacy::record(&mut out, &legacy::Labels { scope: &Scope::default(), typed: None }, assessment);
    out.encode(Format::Text)
}

/// The values of one family, member by member.
fn values(text: &str, name: &str) -> String {
    let series = text.lines().filter(|line| line.starts_with(&format!("{name}{{")));
    series.filter_map(|line| line.rsplit(' ').next()).collect::<Vec<_>>().join(" ")
}

fn with_figures(lines: &str) -> String {
    let sketch = Sketch::new(&[1], &[]);
    let reply = |word| sketch.reply(1, word).map(|text| if word == Word::Mntr { text + lines } else { text });
    expose(&first_look([vec![Probe::from_replies(Target::declared(address(1)), reply)]]))
}

#[test]
fn a_member_without_a_quorum_is_not_the_leader_and_one_that_is_silent_is_down() {
    let three = || Sketch::new(&[1, 2, 3], &[]);
    for (sketch, up_and_ok, leader) in [
        (three(), "1 1 1", "1 0 0"),
        (three().with(State::Hidden, &[3]), "1 1 0", "1 0 0"),
        (three().with(State::Stranded, &[3]), "1 1 1", "1 0 0"),
        (three().with(State::Down, &[2, 3]), "1 0 0", "0 0 0"),
    ] {
        let text = expose(&sketch.assess());
        assert_eq!(
            ["zk_up", "zk_ruok", "zk_server_leader"].map(|it| values(&text, it)),
            [up_and_ok, up_and_ok, leader]
        );
    }
}

#[test]
fn the_leader_of_a_second_ensemble_counts_and_a_deposed_one_does_not() {
    let mut assessment = Assessment::from(Sketch::new(&[1], &[]).assess());
    for (standing, leader) in [(Standing::SecondEnsemble, "1"), (Standing::Deposed, "0")] {
        assessment.members[0].standing = standing;
        assert_eq!(values(&expose(&assessment), "zk_server_leader"), leader);
    }
}

#[test]
fn only_listed_members_have_series() {
    let sketch = Sketch::new(&[1, 2, 3], &[]);
    assert_eq!(values(&expose(&first_look([sketch.probes(&[2])])), "zk_up"), "1");
}

#[test]
fn names_and_labels_are_those_of_the_old_exporter() {
    let host = "zk_host=\"127.0.51.1:2181\"";
    let text = expose(&recorded("3.9.5-prometheus-provider", &[("leader", 1)]));
    for series in [
        format!("zk_version{{{host},version=\"3.9.5\"}} 1"),
        format!("zk_peer_state{{{host},state=\"leading\"}} 1"),
        format!("zk_updatelatency{{{host},quantile=\"0_99\"}} 18"),
        format!("zk_proposal_latency{{{host},quantile=\"0_9\"}} NaN"),
        format!("zk_write_per_namespace{{{host},key=\"q\\\"x y\",quantile=\"0_5\"}} 7"),
        format!("zookeeper_exporter_legacy_dropped{{{host}}} 0"),
    ] {
        assert!(text.lines().any(|line| line == series), "{series}");
    }
}

#[test]
fn a_key_that_needs_no_change_keeps_its_name_and_none_takes_one_of_ours() {
    let text = with_figures("zk_a-b\t1\nzk_a_b\t2\nzk_a.b\t3\nzk_up\t7\nup\t1\nzk_é\t0,5\n");
    let names = ["zk_a_b", "zk_up", "zk__", "zookeeper_exporter_legacy_dropped"];
    assert_eq!(names.map(|name| values(&text, name)), ["2", "1", "0.5", "4"]);
}

#[test]
fn over_the_limit_the_figures_of_znodes_are_left_out_first() {
    let znodes: String = (0..legacy::MAX_SERIES).map(|n| format!("zk_cnt_{n}_read_per_namespace\t1\n")).collect();
    let text = with_figures(&(znodes + "zk_znode_count\t5\n"));
    assert_eq!(["zk_znode_count", "zookeeper_exporter_legacy_dropped"].map(|name| values(&text, name)), ["5", "4"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, ..super::seeded() })]

    #[test]
    fn prometheus_can_parse_the_series_whatever_znodes_are_called(
        names in prop::collection::vec("([a_.,{}\"\\\\= é世#-]|key=\"|\",quantile=\"|\",zk_host=\"){0,5}", 200),
    ) {
        let lines = |name| format!("zk_cnt_{name}_x\t1\nzk_x{{key=\"{name}\",quantile=\"0.5\"}}\tNaN\nzk_{name}\t-Infinity\n");
        let text = with_figures(&names.iter().map(lines).collect::<String>());
        // The old names break Prometheus's conventions, so only its parser's opinion counts.
        let opinion = promtool_check_metrics(&text).err().unwrap_or_default();
        prop_assert!(!opinion.contains("error while linting"), "{opinion}");
        let mut seen = BTreeSet::new();
        let mut series = text.lines().filter(|line| !line.starts_with('#')).map(|line| line.rsplit_once(' ').unwrap().0);
        prop_assert_eq!(series.find(|series| !seen.insert(*series)), None);
    }
}
