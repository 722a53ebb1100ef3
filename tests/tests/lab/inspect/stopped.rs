//! A stopped member whose files are damaged, and the comparison of `inspect` with what the server then does.

use std::fs;
use std::path::{Path, PathBuf};

use zk_lab::{Builder, Ensemble};

use crate::member_files::{create, dynamic_file, edit, home, inspect, kinds, restore, starts, tree, zoo_cfg};

/// The files of a stopped member that has three snapshots and three logs, each list with the oldest first.
pub struct Files {
    pub config: PathBuf,
    pub dynamic: PathBuf,
    pub data: PathBuf,
    pub snapshots: Vec<PathBuf>,
    pub logs: Vec<PathBuf>,
}

/// What is done to the files, and the one obstacle that follows, if any.
pub type Case = (&'static str, fn(&Files), &'static str);

impl Files {
    pub fn log(&self) -> &Path {
        self.logs.last().unwrap()
    }

    pub fn snapshot(&self) -> &Path {
        self.snapshots.last().unwrap()
    }

    pub fn put(&self, name: &str, text: &str) {
        fs::write(self.data.join(name), text).unwrap();
    }

    pub fn set(&self, line: &str) {
        edit(&self.config, |text| format!("{text}{line}\n"));
    }
}

pub fn change(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

/// The offset of a log's nth record.
pub fn record(log: &[u8], nth: usize) -> usize {
    (0..nth).fold(16, |at, _| at + 13 + u32::from_be_bytes(log[at + 8..at + 12].try_into().unwrap()) as usize)
}

pub fn overwrite(log: &Path, offset_in_record: usize, new: &[u8]) {
    change(log, |bytes| {
        let at = record(bytes, 3) + offset_in_record;
        bytes[at..at + new.len()].copy_from_slice(new);
    });
}

pub fn flip_middle(path: impl AsRef<Path>) {
    change(path.as_ref(), |bytes| {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 0x10;
    });
}

pub fn halve(path: impl AsRef<Path>) {
    change(path.as_ref(), |bytes| bytes.truncate(bytes.len() / 2));
}

/// One voter alone, so that no other server has a part in whether it starts.
pub async fn stopped_member(builder: Builder) -> (Ensemble, Files) {
    let ensemble = builder.voters(1).start().await;
    for round in 0..3 {
        if round > 0 {
            ensemble.restart(1);
        }
        create(&ensemble, 1, &format!("round{round}"), 8).await;
    }
    ensemble.kill(1);
    let data = ensemble.data_dir(1).join("version-2");
    let named = |start: &str| -> Vec<_> {
        tree(&data).into_keys().filter(|it| it.file_name().unwrap().to_str().unwrap().starts_with(start)).collect()
    };
    let (snapshots, logs) = (named("snapshot."), named("log."));
    assert_eq!((snapshots.len(), logs.len()), (3, 3));
    // Each round opens a session, creates eight znodes and closes it. The cases count on where each record lies.
    assert!(["snapshot.10000000a", "snapshot.20000000a"].iter().all(|it| named(it).len() == 1), "{snapshots:?}");
    let files = Files { config: zoo_cfg(&ensemble, 1), dynamic: dynamic_file(&ensemble, 1), data, snapshots, logs };
    (ensemble, files)
}

/// The files do not tell the release, and `inspect` judges them as later ones do.
const MISJUDGED_ON_3_5: [&str; 2] = ["a stray copy", "a role in capitals, and a space"];

pub async fn assert_agreement(builder: Builder, cases: &[Case]) {
    let (ensemble, files) = stopped_member(builder).await;
    let (home, mut faults) = (home(&ensemble, 1), Vec::new());
    let intact = tree(&home);
    for (name, damage, obstacle) in cases {
        restore(&home, &intact);
        damage(&files);
        let (before, (code, json)) = (tree(&home), inspect(&files.config));
        assert!(before == tree(&home), "{name}: inspect has changed a file");
        let (logged, has_started) = (ensemble.log(1).len(), starts(&ensemble, 1).await);
        let differs = ensemble.version().starts_with("3.5.") && MISJUDGED_ON_3_5.contains(name);
        let expected = (i32::from(!obstacle.is_empty()), obstacle.to_string(), obstacle.is_empty() != differs);
        if (code, kinds(&json["obstacles"]).join(" "), has_started) != expected {
            faults.push(format!("{name}: exit {code}, {}; the server starts: {has_started}", json["obstacles"]));
        }
        let log = ensemble.log(1);
        let loaded =
            log[logged..].split_once("Snapshot loaded in").and_then(|(_, it)| it.split_once("highest zxid is "));
        let loaded = loaded.and_then(|(_, it)| it.split(',').next()).filter(|_| has_started && json["empty"] == false);
        if loaded.is_some_and(|zxid| json["last_zxid"] != zxid) {
            faults.push(format!("{name}: the last zxid is {}, and the server's {loaded:?}", json["last_zxid"]));
        }
        ensemble.kill(1);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
