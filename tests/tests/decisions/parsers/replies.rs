//! `srvr` and `mntr`, and damaged replies of every kind on their way to each output.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use zk_exporter::assess::{Quorum, Recollection, Verdict};
use zk_exporter::discover::Target;
use zk_exporter::metrics::{Exposition, Format, MetricSet, Names, Scope, Selection, legacy};
use zk_exporter::probe::{Mntr, Observation, Probe, Srvr, Zxid};

use super::{damaged, fixture, is_printable, junk, seeded};
use crate::watch::Watch;

fn with_line(reply: &str, place: Index, line: &str) -> String {
    let mut lines: Vec<_> = reply.lines().collect();
    lines.insert(place.index(lines.len() + 1), line);
    lines.join("\n")
}

fn expose(assessment: &Verdict) -> String {
    let (mut out, scope) = (Exposition::default(), Scope::ensemble("a"));
    let selection = Selection { set: MetricSet::All, names: Names::Both, ..Selection::default() };
    selection.record_verdict(&mut out, &scope, &legacy::Labels { scope: &scope, typed: None }, assessment);
    out.encode(Format::Text)
}

/// The replies of a recorded member, in the order of `Word`.
fn member() -> impl Strategy<Value = [String; 4]> {
    let stems =
        ["3.4.14/leader", "3.5.10/leader", "3.5.10/follower", "3.9.3/leader", "3.9.3/no-quorum", "3.8.0-odd/srvr-only"];
    select(stems.to_vec())
        .prop_flat_map(|stem| ["ruok", "mntr", "conf", "srvr"].map(|word| damaged(fixture(&format!("{stem}.{word}")))))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn srvr_reads_back_and_a_bad_line_costs_nothing_else(
        (zxid, znodes) in any::<(u64, u64)>(),
        version in "3\\.[4-9]\\.[0-9]{1,2}",
        mode in "leader|follower|observer|standalone|read-only",
        (place, bad) in (any::<Index>(), "|(Mode|Zxid|Node count|Zookeeper version): \\?.*"),
    ) {
        let reply = format!("Zookeeper version: {version}-c2, built\nZxid: {zxid:#x}\nMode: {mode}\nNode count: {znodes}");
        let srvr = Srvr::parse(&with_line(&reply, place, &bad)).unwrap();
        prop_assert_eq!((srvr.zxid, srvr.znodes, srvr.version), (Some(Zxid(zxid)), Some(znodes), Some(version)));
        prop_assert_eq!(srvr.role.to_string(), mode.replace('-', "_"));
    }

    #[test]
    fn no_label_carries_a_control_character(name in junk()) {
        let reply = format!(
            "zk_server_state\tleader\nzk_peer_state\t{name}\nzk_cnt_{name}_read_per_namespace\t1\n\
             zk_write_per_namespace_count{{key=\"{name}\"}}\t1"
        );
        let probe = Probe::from_replies(Target::declared("zk".parse().unwrap()), |_| Ok(reply.clone()));
        prop_assert!(expose(&crate::sketch::look(vec![probe], &Recollection::default())).split('\n').all(is_printable));
    }

    #[test]
    fn a_bad_line_in_mntr_costs_nothing_else(
        key in "|zk_(server_state|version|quorum_size|learners|synced_followers|digest_mismatches_count)\t",
        (place, junk) in (any::<Index>(), junk()),
    ) {
        let reply = "zk_version\t3.9.3\nzk_server_state\tleader\nzk_quorum_size\t3.0\nzk_learners\t2\n\
                     zk_synced_followers\t2\nzk_digest_mismatches_count\t1";
        let read = |text| Mntr::parse(text).map(|mntr| Mntr { text: String::new(), ..mntr });
        prop_assert_eq!(read(with_line(reply, place, &format!("{key}?{junk}"))), read(reply.to_owned()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, ..seeded() })]

    #[test]
    fn damaged_replies_give_consistent_figures_and_printable_output(
        members in prop::collection::vec((member(), prop::bool::weighted(0.2)), 1..5),
    ) {
        let observe = |(host, (replies, several)): (u8, &([String; 4], bool))| {
            let target = Target::declared(format!("127.0.51.{host}").parse().unwrap());
            let mut member = Observation::from_replies(target, |word| Ok(replies[word as usize].clone()));
            member.probe.reaches_several = *several;
            member
        };
        // The servers change places, so that each probe is compared with another's figures.
        let mut watch = Watch::default();
        watch.probe_with((1..).zip(members.iter().rev()).map(observe).collect(), |_| {});
        let assessment = watch.probe_with((1..).zip(&members).map(observe).collect(), |_| {});
        prop_assert!(assessment.healthy_voters <= assessment.voters);
        prop_assert!(assessment.failure_tolerance < assessment.healthy_voters.max(1));
        prop_assert!(assessment.quorum != Quorum::Held || assessment.members.iter().any(|it| it.role.is_some()));

        for output in [assessment.text(), expose(&assessment)] {
            prop_assert!(output.split('\n').all(is_printable), "{output:?}");
        }
    }
}
