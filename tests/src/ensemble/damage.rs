//! What can happen to the files of a member that is down.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Ensemble, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    Wiped,
    ZeroedLogs,
    ZeroedSnapshots,
    EmptyEpoch,
    /// Its own server line is gone, as when it was removed while it ran.
    Unlisted,
    /// It then demands a quorum of that proposal's voters too, and they do not exist.
    NextFile,
    /// Its dynamic file has an observer that the others' lack.
    ExtraLine,
    /// The leader turns away a follower whose config is newer than its own.
    HigherVersion,
}

impl Damage {
    /// What [`Damage::HigherVersion`] adds: so many epochs that no zxid of a run passes it.
    pub const FAR_AHEAD: u64 = 900 << 32;
}

impl Ensemble {
    /// Kills the member, and leaves it stopped.
    pub fn damage(&self, id: u32, damage: Damage) {
        self.kill(id);
        match damage {
            Damage::Wiped => self.remove_data(id),
            Damage::ZeroedLogs => self.data_files(id, "log").iter().for_each(|file| zero(file)),
            Damage::ZeroedSnapshots => self.data_files(id, "snapshot").iter().for_each(|file| zero(file)),
            Damage::EmptyEpoch => _ = self.dir.write(self.data_file(id, "currentEpoch"), ""),
            Damage::Unlisted => {
                let (file, own) = (self.membership_file(id), format!("server.{id}="));
                let lines = fs::read_to_string(&file).expect("the member has been started");
                self.dir
                    .write(file, &String::from_iter(lines.split_inclusive('\n').filter(|it| !it.starts_with(&own))));
            }
            Damage::NextFile => {
                let lines = [id, 8, 9].map(|id| self.server_line(id, Role::Voter)).join("\n");
                let proposal = format!("{lines}\nversion={:x}\n", version_of(&self.membership_file(id)) + 1);
                self.dir.write(self.conf_dir(id).join("zoo.cfg.dynamic.next"), &proposal);
            }
            Damage::ExtraLine => self.edit_config(id, &[self.server_line(9, Role::Observer)], 0),
            Damage::HigherVersion => self.edit_config(id, &[], Damage::FAR_AHEAD),
        }
    }

    /// The files of one kind, `log` or `snapshot`, the oldest first.
    pub fn data_files(&self, id: u32, kind: &str) -> Vec<PathBuf> {
        let with_zxid = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            Some((u64::from_str_radix(name.strip_prefix(kind)?.strip_prefix('.')?, 16).ok()?, file.path()))
        };
        let listed = fs::read_dir(self.data_dir(id).join("version-2")).into_iter().flatten();
        let mut files: Vec<_> = listed.flatten().filter_map(with_zxid).collect();
        files.sort();
        files.into_iter().map(|(_, path)| path).collect()
    }

    /// Adds lines to the dynamic file in force, and raises the version in its name.
    pub(super) fn edit_config(&self, id: u32, lines: &[String], raise: u64) {
        let (path, old) = (self.conf_dir(id).join("zoo.cfg"), self.membership_file(id));
        assert_ne!(path, old, "a static list has no version");
        let new = self.conf_dir(id).join(format!("zoo.cfg.dynamic.{:x}", version_of(&old) + raise));
        let [settings, held] = [&path, &old].map(|it| fs::read_to_string(it).expect("the member has been started"));
        let added = lines.iter().map(String::as_str).filter(|line| !held.contains(line));
        self.dir.write(&new, &Vec::from_iter(held.lines().chain(added)).join("\n"));
        self.dir.write(path, &settings.replace(&*old.to_string_lossy(), &new.to_string_lossy()));
    }

    /// The one with the server lines in force.
    fn membership_file(&self, id: u32) -> PathBuf {
        let path = self.conf_dir(id).join("zoo.cfg");
        let settings = fs::read_to_string(&path).expect("the member has been started");
        settings.lines().find_map(|line| line.strip_prefix("dynamicConfigFile=")).map_or(path, PathBuf::from)
    }
}

/// A file has none until its member has served on it.
fn version_of(file: &Path) -> u64 {
    file.extension().and_then(|it| u64::from_str_radix(it.to_str()?, 16).ok()).unwrap_or(0)
}

fn zero(file: &Path) {
    let length = file.metadata().expect("the file was just listed").len();
    fs::write(file, vec![0; length as usize]).expect("cannot zero the file");
}
