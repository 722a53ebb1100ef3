//! The audit, on recorded replies with one figure changed at a time.

use std::time::{Instant, UNIX_EPOCH};

use proptest::prelude::*;
use zk_exporter::assess::{Observations, Recollection, Verdict};
use zk_exporter::audit::{self, Audit};
use zk_exporter::discover::Target;
use zk_exporter::probe::{Observation, ProbeError, Reason, Word};

use crate::parsers::{damaged, fixture, is_printable, seeded};

/// What three voters say. Member 1 leads.
#[derive(Clone, Debug)]
struct Replies([Vec<(Word, String)>; 3]);

impl Replies {
    fn recorded(release: &str) -> Self {
        Self([(1, "leader"), (2, "follower"), (3, "follower")].map(|(id, role)| {
            let reply = |word| {
                let lines = fixture(&format!("{release}/{role}.{word}"));
                let line = |line: &str| match line {
                    _ if line.starts_with("serverId=") => format!("serverId={id}\n"),
                    _ if line.starts_with("server.4=") => String::new(),
                    _ => format!("{line}\n"),
                };
                (word, lines.lines().map(line).collect())
            };
            [Word::Srvr, Word::Mntr, Word::Conf].map(reply).into()
        }))
    }

    /// A static ensemble on 3.9.5 that syncs its log and times its pauses.
    fn sound() -> Self {
        let figures = ["zk_cnt_fsynctime\t20", "zk_sum_fsynctime\t40", "zk_cnt_jvm_pause_time_ms\t9"];
        Self::recorded("3.9.3").release("3.9.5").with(&["version=0"]).with(&figures)
    }

    fn release(self, release: &str) -> Self {
        self.with(&[&format!("Zookeeper version: {release}-0")])
    }

    /// Replaces, in every reply, the lines that have the same keys as these.
    fn with(mut self, lines: &[&str]) -> Self {
        let key = |line: &str| line.split(['\t', '=', ':']).next().map(str::to_owned);
        for (_, reply) in self.0.iter_mut().flatten() {
            let new = |old| format!("{}\n", lines.iter().copied().find(|new| key(new) == key(old)).unwrap_or(old));
            *reply = reply.lines().map(new).collect();
        }
        self
    }

    fn without(mut self, word: Word) -> Self {
        self.0.iter_mut().for_each(|replies| replies.retain(|(other, _)| *other != word));
        self
    }

    fn audit(&self) -> Audit {
        self.audit_of_first(3)
    }

    fn audit_of_first(&self, count: usize) -> Audit {
        let members = (1..=count).zip(&self.0).map(|(id, replies)| {
            let reply = move |word| match replies.iter().find(|(other, _)| *other == word) {
                _ if replies.is_empty() => Err(ProbeError::new(Reason::Refused, "connection refused")),
                Some((_, reply)) => Ok(reply.clone()),
                None => Ok(format!("{word} is not executed because it is not in the whitelist.\n")),
            };
            Observation::from_replies(Target::declared(format!("127.0.51.{id}").parse().unwrap()), reply)
        });
        let now = Instant::now();
        audit::of(&Verdict::new(Observations::new(members.collect(), now, now), &Recollection::default()), UNIX_EPOCH)
    }

    fn risks(&self) -> Vec<&'static str> {
        self.audit().risks.iter().map(|risk| risk.kind).collect()
    }
}

fn hidden(audit: &Audit) -> Vec<&'static str> {
    audit.unseen.iter().flat_map(|unseen| unseen.kinds.clone()).collect()
}

#[test]
fn a_sound_ensemble_has_no_risk_and_is_told_what_no_word_shows() {
    let audit = Replies::sound().audit();
    assert_eq!((audit.exit_code(), hidden(&audit)), (0, vec!["certificate_expiry"]), "{audit}");
    assert!(["disk space", "autopurge", "jute.maxbuffer"].iter().all(|it| audit.to_string().contains(it)), "{audit}");
}

#[test]
fn each_risk_starts_at_its_threshold() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        ("zxid_rollover", &["Zxid: 0xfffffff0c0000000"], &["Zxid: 0x1d0000000"]),
        ("packet_size", &["zk_max_proposal_size\t786000"], &["zk_max_proposal_size\t787000"]),
        ("packet_size", &["zk_max_client_response_size\t-1"], &["zk_max_client_response_size\t4000000"]),
        ("file_descriptors", &["zk_open_file_descriptor_count\t15999"], &["zk_open_file_descriptor_count\t16000"]),
        ("slow_fsync", &["zk_sum_fsynctime\t1999"], &["zk_sum_fsynctime\t2000"]),
        ("slow_fsync", &["zk_cnt_fsynctime\t1", "zk_sum_fsynctime\t999"], &["zk_max_fsynctime\t1000"]),
        (
            "fsync_off",
            &["zk_cnt_fsynctime\t0", "zk_cnt_sync_processor_queue_flush_time_ms\t9"],
            &["zk_cnt_fsynctime\t0", "zk_cnt_sync_processor_queue_flush_time_ms\t10"],
        ),
        ("slow_sync", &["zk_max_follower_sync_time\t4999"], &["zk_max_follower_sync_time\t5000"]),
        (
            "slow_sync",
            &["zk_max_snapshottime\t3000"],
            &["zk_max_snapshottime\t3000", "zk_max_startup_snap_load_time\t2000"],
        ),
        ("slow_sync", &["zk_approximate_data_size\t600000000"], &["zk_approximate_data_size\t625000000"]),
        // One directory is counted once, and two are summed.
        (
            "logs_not_purged",
            &["dataDirSize=2000000000", "dataLogSize=2000000000"],
            &["dataDirSize=2000000000", "dataLogSize=2000000000", "dataLogDir=/log/version-2"],
        ),
        (
            "logs_not_purged",
            &["dataLogSize=3000000000", "zk_approximate_data_size\t200000000"],
            &["dataLogSize=3000000000", "zk_approximate_data_size\t100000000"],
        ),
        ("long_pauses", &["zk_max_jvm_pause_time_ms\t1249"], &["zk_max_jvm_pause_time_ms\t1250"]),
        ("connection_limit", &["maxClientCnxns=10"], &["maxClientCnxns=9"]),
        ("connection_limit", &["maxClientCnxns=60"], &["zk_connection_rejected\t1"]),
        ("unrecoverable_error", &["zk_snapshot_error_count\t1"], &["zk_unrecoverable_error_count\t1"]),
        ("voter_count", &[], &["server.3=127.0.51.3:2888:3888:observer;127.0.51.3:2181"]),
    ];
    for (kind, below, at) in cases {
        assert_eq!(Replies::sound().with(below).risks(), [""; 0], "{below:?}");
        assert_eq!(Replies::sound().with(at).risks(), [*kind], "{at:?}");
    }
}

#[test]
fn a_release_is_judged_by_the_fixes_in_its_own_line() {
    for (releases, bug) in [
        ("3.9.3", Some("4925")),
        ("3.5.10 3.6.3 3.7.2 3.8.0 3.8.4 3.8.1.7.2 3.9.0 3.9.1", Some("4785")),
        ("3.4.14 3.5.9 3.6.2", Some("3911")),
        ("3.8.5 3.8.10 3.9.2 3.9.4 3.10.0", None),
    ] {
        for release in releases.split(' ') {
            let audit = Replies::sound().release(release).audit();
            let risk = audit.risks.iter().find(|risk| risk.kind == "version_loses_writes");
            let named = risk.map(|risk| risk.evidence.split("ZOOKEEPER-").skip(1).map(|it| &it[..4]).collect());
            assert_eq!(named, bug.map(|bug| vec![bug]), "{release}");
        }
    }
    let risks = |release| Replies::sound().release(release).risks();
    assert_eq!(risks("3.7.2"), ["version_loses_writes", "version_end_of_life", "version_known_bugs"]);
    assert_eq!((risks("3.8.6"), risks("3.9.4")), (vec!["version_known_bugs"], vec![]));
}

#[test]
fn a_standalone_server_is_spared_what_takes_a_quorum() {
    let mut alone =
        Replies::sound().release("3.9.3").with(&["Mode: standalone", "Zxid: 0xf0000000"]).without(Word::Conf);
    alone.0[1..].iter_mut().for_each(Vec::clear);
    let kinds: Vec<_> = alone.audit_of_first(1).risks.iter().map(|risk| risk.kind).collect();
    assert_eq!(kinds, ["voter_count", "version_known_bugs"]);
    assert_eq!(alone.risks(), ["version_known_bugs"], "the two that are down may be an ensemble");
}

#[test]
fn keepers_version_and_zxid_say_nothing_about_zookeepers_limits() {
    let mut keeper = Replies::sound().with(&["Zxid: 0xf0000000", "zk_open_file_descriptor_count\t19000"]);
    for (_, reply) in keeper.0.iter_mut().flatten() {
        *reply = reply.replace("Zookeeper version: 3.9.5", "ClickHouse Keeper version: 3.7.0");
    }
    let audit = keeper.audit();
    assert_eq!((keeper.risks(), audit.absent), (vec!["file_descriptors"], vec!["voter_count"]));
}

#[test]
fn what_was_not_seen_is_never_called_absent() {
    let srvr_alone = Replies::sound().without(Word::Mntr).without(Word::Conf).audit();
    assert_eq!(
        srvr_alone.absent,
        ["version_loses_writes", "zxid_rollover", "version_end_of_life", "version_known_bugs"]
    );
    assert!(hidden(&Replies::sound().with(&["version=100000000"]).audit()).contains(&"open_reconfig"));
    let old = Replies::recorded("3.5.10").audit();
    assert!(["slow_sync", "long_pauses"].iter().all(|kind| hidden(&old).contains(kind)), "{old}");
    assert!(!old.to_string().contains("jvm.pause.monitor"), "3.5 has no such setting: {old}");

    let mut one_down = Replies::sound();
    one_down.0[2].clear();
    assert_eq!(one_down.audit().absent, ["open_reconfig", "zxid_rollover", "voter_count"]);
    assert_eq!(one_down.release("3.9.3").audit().risks[0].members.len(), 2);
    assert_eq!(Replies(Default::default()).audit().exit_code(), 3);
}

#[test]
fn the_oldest_and_the_prometheus_dialects_are_read() {
    let old = Replies::recorded("3.4.14").with(&["zk_fsync_threshold_exceed_count\t2"]);
    assert!(old.risks().contains(&"slow_fsync"));

    let mut provider = Replies::sound();
    provider.0[0][1].1 = fixture("3.9.5-prometheus-provider/leader.mntr");
    assert_eq!(provider.risks(), [""; 0]);
    let slow = provider.with(&["zk_fsynctime_count\t100.0", "zk_fsynctime_sum\t1.5E4"]).audit();
    assert!(slow.risks[0].evidence.starts_with("127.0.51.1:2181: 100 fsyncs took 150 ms on average"), "{slow}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damaged_replies_leave_every_kind_accounted_for_and_the_text_printable(
        srvr in damaged(fixture("3.9.3/leader.srvr")),
        conf in damaged(fixture("3.9.3/leader.conf")),
    ) {
        let mut replies = Replies::recorded("3.9.3");
        (replies.0[0][0].1, replies.0[0][2].1) = (srvr, conf);
        let audit = replies.audit();
        let mut kinds = [replies.risks(), hidden(&audit)].concat();
        kinds.sort_unstable();
        kinds.dedup();
        prop_assert!(!audit.absent.iter().any(|kind| kinds.contains(kind)));
        prop_assert_eq!(kinds.len() + audit.absent.len(), 16);
        prop_assert!(audit.to_string().lines().all(is_printable));
    }
}
