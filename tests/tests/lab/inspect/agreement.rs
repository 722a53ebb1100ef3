//! The verdict on a member's files is what the server then does with them.

use std::fs;

use zk_lab::Ensemble;

use super::stopped::{Case, Files, assert_agreement, change, flip_middle, halve, overwrite, record, stopped_member};
use crate::member_files::{edit, inspect, kinds, starts};

const DAMAGED: &str = "damaged_data";

#[tokio::test]
async fn a_log_is_damaged_only_if_the_server_exits_on_it() {
    let cases: &[Case] = &[
        ("intact", |_| {}, ""),
        ("cut in a record", |it| change(it.log(), |log| log.truncate(record(log, 3) + 40)), ""),
        ("cut in a checksum", |it| change(it.log(), |log| log.truncate(record(log, 3) + 5)), ""),
        ("cut after its header", |it| change(it.log(), |log| log.truncate(16)), ""),
        ("cut in its header", |it| change(it.log(), |log| log.truncate(9)), DAMAGED),
        ("zeroed", |it| change(it.log(), |log| log.fill(0)), DAMAGED),
        ("zeroed from a record's middle", |it| overwrite(it.log(), 40, &[0; 4096]), ""),
        ("a changed byte", |it| overwrite(it.log(), 60, b"?"), DAMAGED),
        ("a negative length", |it| overwrite(it.log(), 8, &[0x80]), DAMAGED),
        ("a null length", |it| overwrite(it.log(), 8, &[0xff; 4]), DAMAGED),
        ("a huge length", |it| overwrite(it.log(), 8, &[0x40]), DAMAGED),
        ("a length past the end", |it| overwrite(it.log(), 9, &[0x18]), ""),
        ("a changed byte before the snapshot", |it| overwrite(&it.logs[1], 60, b"?"), DAMAGED),
        ("a changed byte in a log that is not needed", |it| overwrite(&it.logs[0], 60, b"?"), ""),
        ("empty, and not the last", |it| change(&it.logs[1], Vec::clear), DAMAGED),
        ("a stray copy", |it| fs::write(it.log().with_added_extension("bak"), "notes on the outage").unwrap(), DAMAGED),
        ("no logs", |it| it.logs.iter().for_each(|log| fs::remove_file(log).unwrap()), ""),
    ];
    assert_agreement(Ensemble::builder(), cases).await;
}

const SNAPSHOT_CASES: &[Case] = &[
    ("intact", |_| {}, ""),
    ("the latest cut", |it| halve(&it.snapshots[2]), ""),
    ("all cut", |it| it.snapshots.iter().for_each(halve), DAMAGED),
    ("a changed byte in each", |it| it.snapshots.iter().for_each(flip_middle), DAMAGED),
    ("only the latest", |it| it.snapshots[..2].iter().for_each(|old| fs::remove_file(old).unwrap()), ""),
];

#[tokio::test]
async fn a_snapshot_is_damaged_only_if_the_server_exits_on_it() {
    fn remove_all(files: &Files) {
        files.snapshots.iter().for_each(|snapshot| fs::remove_file(snapshot).unwrap());
    }
    fn fill_from_a_path(files: &Files, byte: u8) {
        change(files.snapshot(), |bytes| {
            let at = bytes.windows(9).position(|it| it == b"/round1-4").unwrap() - 4;
            bytes[at..at + 300].fill(byte);
        });
    }
    let cases: &[Case] = &[
        ("a changed byte in the latest", |it| flip_middle(&it.snapshots[2]), ""),
        ("a changed byte in an older one", |it| flip_middle(&it.snapshots[1]), ""),
        ("the latest empty", |it| change(it.snapshot(), Vec::clear), ""),
        ("zeros in the latest", |it| fill_from_a_path(it, 0), ""),
        ("a null path in the latest", |it| fill_from_a_path(it, 0xff), DAMAGED),
        ("none", remove_all, DAMAGED),
        ("none, and trusted", |it| _ = (remove_all(it), it.set("snapshot.trust.empty=true")), ""),
        ("no data at all", |it| fs::remove_dir_all(&it.data).unwrap(), ""),
    ];
    assert_agreement(Ensemble::builder(), &[SNAPSHOT_CASES, cases].concat()).await;
}

#[tokio::test]
async fn compressed_snapshots_and_those_of_an_older_release_are_read() {
    // Snappy needs a native library that Debian's jar lacks, so the decisions have a recorded snapshot of that kind.
    assert_agreement(Ensemble::builder().setting("snapshot.compression.method", "gz"), SNAPSHOT_CASES).await;
    assert_agreement(Ensemble::builder().setting("digest.enabled", "false"), &SNAPSHOT_CASES[4..]).await;
    assert_agreement(Ensemble::builder().version("3.8.0"), &SNAPSHOT_CASES[3..]).await;
}

#[tokio::test]
async fn an_epoch_is_damaged_only_if_the_server_exits_on_it() {
    let cases: &[Case] = &[
        ("an empty currentEpoch", |it| it.put("currentEpoch", ""), DAMAGED),
        ("a zeroed acceptedEpoch", |it| it.put("acceptedEpoch", "\0"), DAMAGED),
        ("a space", |it| it.put("currentEpoch", "3 \n"), DAMAGED),
        ("a second line", |it| it.put("currentEpoch", "3\r\nx"), ""),
        ("older than the data", |it| it.put("currentEpoch", "2"), DAMAGED),
        ("older, with a .tmp", |it| _ = (it.put("currentEpoch", "2"), it.put("currentEpoch.tmp", "3")), ""),
        ("an empty .tmp that is not needed", |it| it.put("currentEpoch.tmp", ""), ""),
        ("accepted below current", |it| it.put("acceptedEpoch", "2"), DAMAGED),
        ("no currentEpoch", |it| fs::remove_file(it.data.join("currentEpoch")).unwrap(), ""),
        ("no acceptedEpoch", |it| fs::remove_file(it.data.join("acceptedEpoch")).unwrap(), ""),
    ];
    assert_agreement(Ensemble::builder(), cases).await;
}

#[tokio::test]
async fn a_config_is_an_obstacle_only_if_the_server_exits_on_it() {
    fn next(files: &Files, text: &str) {
        fs::write(files.config.with_extension("cfg.dynamic.next"), text).unwrap();
    }
    let cases: &[Case] = &[
        ("other separators", |it| edit(&it.config, |text| text.replace('=', " : \\\n ").replace('\n', "\r\n")), ""),
        ("a path in a comment", |it| it.set("# C:\\users\\zookeeper"), ""),
        ("a bad escape", |it| it.set("note=C:\\users"), "settings"),
        ("a comment after a number", |it| it.set("tickTime=500 # ms"), "settings"),
        ("yes for true", |it| it.set("reconfigEnabled=yes"), "settings"),
        ("no initLimit", |it| edit(&it.config, |text| text.replace("initLimit", "#")), "settings"),
        (
            "a byte order mark",
            |it| edit(&it.config, |text| format!("\u{feff}initLimit=5\n{}", text.replace("initLimit", "#"))),
            "settings",
        ),
        ("a line in both files", |it| it.set(&fs::read_to_string(&it.dynamic).unwrap()), "settings"),
        ("another client port", |it| it.set("clientPort=2182"), "settings"),
        (
            "logs beside the snapshots",
            |it| it.set(&format!("dataLogDir={}", it.config.with_file_name("logs").display())),
            "settings",
        ),
        ("no myid", |it| fs::remove_file(it.data.with_file_name("myid")).unwrap(), "myid"),
        ("a space in myid", |it| it.put("../myid", "1 \n"), "myid"),
        ("another myid", |it| it.put("../myid", "7\n"), "unlisted"),
        ("no dynamic file", |it| fs::remove_file(&it.dynamic).unwrap(), "server_lines"),
        ("an empty dynamic file", |it| change(&it.dynamic, Vec::clear), "server_lines"),
        ("a version inside", |it| edit(&it.dynamic, |text| text + "\nversion=1"), "server_lines"),
        ("a space after a line", |it| edit(&it.dynamic, |text| text + " "), "server_lines"),
        (
            "a role in capitals, and a space",
            |it| edit(&it.dynamic, |text| text.replace("participant", "PARTICIPANT ")),
            "",
        ),
        ("a weight without a group", |it| edit(&it.dynamic, |text| text + "\nweight.1=2"), "server_lines"),
        ("an empty .next", |it| next(it, ""), ""),
        ("a cut .next", |it| next(it, "server.1=127.0.0.1:28"), "server_lines"),
    ];
    assert_agreement(Ensemble::builder(), cases).await;
}

#[tokio::test]
async fn whether_an_empty_last_log_stops_the_server_depends_on_its_release() {
    for (version, does_start) in [("3.8.0", false), ("3.9.3", true)] {
        let (ensemble, files) = stopped_member(Ensemble::builder().version(version)).await;
        change(files.log(), Vec::clear);
        let (code, json) = inspect(&files.config);
        assert_eq!((code, kinds(&json["obstacles"])), (3, vec!["empty_log"]));
        assert_eq!(starts(&ensemble, 1).await, does_start);
    }
}
