//! Goes through the data as the server does at start: a snapshot, the logs after it, and then the epochs.

use std::io::{self, BufReader};
use std::path::Path;

use zk_exporter::probe::Zxid;

use super::epochs::{Epochs, damaged};
use super::listing::{DataFile, Listing};
use super::log::{self, End, Log, USUAL_LIMIT};
use super::snapshot::{self, Snapshot};
use crate::layers::local::config::Installation;
use crate::layers::local::disk::{name_of, open, shown, unreadable};
use crate::layers::model::{DataFiles, History, Obstacle, ObstacleKind, Transaction};

/// The server tries no more snapshots than this.
const SNAPSHOTS_TRIED: usize = 100;
const BUILT_IN_ZNODES: u64 = 5;

#[derive(Default)]
pub struct Loaded {
    pub files: DataFiles,
    pub current_epoch: Option<i64>,
    pub accepted_epoch: Option<i64>,
    /// The first sign that the server would start without some transactions after its snapshot.
    pub gap: Option<String>,
    /// What is wrong and does not stop the server.
    pub notes: Vec<String>,
    pub history: History,
    /// The obstacle that new epoch files would cure.
    pub epoch_fault: Option<Obstacle>,
    /// Whether there is no log, or the last one goes on after the point to which it can be read.
    pub may_have_forgotten: bool,
    longest: u64,
}

impl Installation {
    /// Reads what the server would read, which may be gigabytes.
    pub fn read_data(&self) -> DataFiles {
        self.load_data(0).files
    }

    /// Also checks so many snapshots before the one that the server would load.
    pub(in crate::layers::local) fn load_data(&self, spare_snapshots: usize) -> Loaded {
        self.load_listed(self.listing(), spare_snapshots)
    }

    pub(in crate::layers::local) fn load_listed(
        &self,
        listing: Result<Listing, Obstacle>,
        spare_snapshots: usize,
    ) -> Loaded {
        let mut loaded = Loaded::default();
        loaded.files.fingerprint = self.data_fingerprint();
        match listing {
            Ok(listing) => loaded.load(self, &listing, spare_snapshots),
            Err(obstacle) => loaded.files.obstacles.push(obstacle),
        }
        // A file that we could not read may be the one that makes the rest fit.
        if loaded.files.obstacles.iter().any(|obstacle| obstacle.kind == ObstacleKind::Unreadable) {
            let damage = loaded.files.obstacles.extract_if(.., |it| it.kind == ObstacleKind::DamagedData);
            loaded.notes.extend(damage.map(|obstacle| obstacle.message));
        }
        loaded
    }
}

impl Loaded {
    fn load(&mut self, installation: &Installation, listing: &Listing, spare_snapshots: usize) {
        self.files.is_empty = listing.snapshots.is_empty() && listing.logs.is_empty();
        self.files.obstacles.clone_from(&listing.obstacles);
        self.may_have_forgotten = listing.logs.is_empty();
        let needs_snapshot =
            !listing.logs.is_empty() && installation.settings.switch("snapshot.trust.empty") != Some(true);
        let snapshot = self.load_snapshot(listing, needs_snapshot, spare_snapshots);
        let last = self.replay(listing, snapshot);
        self.files.last_zxid = last.map(|zxid| Zxid(zxid.cast_unsigned()));
        if self.longest > USUAL_LIMIT {
            let longest = self.longest;
            self.notes.push(format!("A record has {longest} bytes. The server exits unless jute.maxbuffer is raised."));
        }

        let epochs = Epochs::read(&listing.snapshot_dir);
        if !installation.files.is_standalone {
            let is_uninitialized = installation.settings.switch("db.autocreate") == Some(false);
            let of_data = last.map_or(-i64::from(is_uninitialized), |zxid| zxid >> 32);
            self.epoch_fault = epochs.check(&listing.snapshot_dir, of_data).err();
            self.files.obstacles.extend(self.epoch_fault.clone());
        }
        let [current, accepted, unfinished] = [epochs.current, epochs.accepted, epochs.unfinished].map(|it| it.ok()?);
        (self.current_epoch, self.accepted_epoch) = (current, accepted);
        let zxids = listing.snapshots.iter().chain(&listing.logs).map(|file| file.zxid).chain(last);
        let highest = zxids.map(|zxid| zxid >> 32).chain([current, accepted, unfinished].into_iter().flatten()).max();
        self.files.epoch = highest.and_then(|epoch| epoch.try_into().ok());
    }

    /// The zxid of the latest snapshot that loads.
    fn load_snapshot(&mut self, listing: &Listing, is_needed: bool, spare: usize) -> Option<i64> {
        let (mut loaded, mut bad, mut corrupt) = (None, Vec::new(), 0);
        let mut latest_first = listing.snapshots.iter().rev();
        for DataFile { zxid, path } in latest_first.by_ref() {
            let (mut history, mut znodes) = (History::default(), BUILT_IN_ZNODES);
            let each = |changes: [Transaction; 2]| {
                changes.into_iter().for_each(|change| history.note(change, true));
                znodes += 1;
            };
            match read_snapshot(path, each) {
                Ok(Snapshot::Intact { longest_field }) => {
                    (loaded, self.longest) = (Some(*zxid), longest_field);
                    (self.history, self.files.znodes) = (history, znodes);
                }
                Ok(Snapshot::Incomplete) => bad.push(format!("{} is incomplete", shown(path))),
                Ok(Snapshot::Corrupt) => {
                    bad.push(format!("{} is corrupt", shown(path)));
                    corrupt += 1;
                }
                Ok(Snapshot::Fatal) => {
                    self.files.obstacles.push(damaged(path, "is corrupt where the server cannot skip it"))
                }
                Err(obstacle) => self.files.obstacles.push(obstacle),
            }
            if loaded.is_some() || corrupt == SNAPSHOTS_TRIED {
                break;
            }
        }
        if loaded.is_none() && (corrupt > 0 || is_needed) {
            let fault = match bad.first() {
                Some(latest) => format!("has no snapshot that loads: {latest}"),
                None => "has no snapshot that loads, although there are logs".to_owned(),
            };
            self.files.obstacles.push(damaged(&listing.snapshot_dir, &fault));
            return None;
        }
        self.notes.extend(bad.iter().map(|fault| format!("{fault}, and the server passes over it.")));
        let is_bad =
            |file: &&DataFile| read_snapshot(&file.path, drop).is_ok_and(|it| !matches!(it, Snapshot::Intact { .. }));
        let older = latest_first.take(spare).filter(is_bad);
        self.notes.extend(older.map(|it| format!("{} is damaged, and the server loads a later one.", shown(&it.path))));
        loaded
    }

    /// The last zxid. It goes on after a log on which the server exits, to see how far the member had come.
    fn replay(&mut self, Listing { logs, snapshots, .. }: &Listing, snapshot: Option<i64>) -> Option<i64> {
        // The zxids do not show that the end of an epoch is missing, but the name of a later snapshot may.
        let is_skipped = |last: i64, next: i64| {
            next >> 32 > last >> 32 && snapshots.iter().any(|it| it.zxid > last && it.zxid >> 32 == last >> 32)
        };
        let mut last = snapshot;
        // The server reads the log that the snapshot falls into from its start.
        let first = logs.iter().rposition(|log| log.zxid <= snapshot.unwrap_or(0)).unwrap_or(0);
        for (index, DataFile { path, .. }) in logs.iter().enumerate().skip(first) {
            let each = |transaction @ Transaction { zxid: next, .. }, kind| {
                let growth = log::growth_by(kind);
                self.history.note(transaction, growth.is_some());
                if Some(next) > snapshot {
                    self.files.znodes = self.files.znodes.saturating_add_signed(growth.unwrap_or(0));
                }
                if let Some(last) = last.filter(|&last| log::is_gap(last, next) || is_skipped(last, next)) {
                    self.gap
                        .get_or_insert_with(|| format!("The transactions between {last:#x} and {next:#x} are missing"));
                }
                last = last.max(Some(next));
            };
            let is_last = index + 1 == logs.len();
            match read_log(path, is_last, each) {
                Ok(log) => {
                    self.longest = self.longest.max(log.longest_record);
                    self.judge(path, log.end, is_last);
                }
                Err(error) => self.files.obstacles.push(unreadable(path, &error)),
            }
        }
        last
    }

    fn judge(&mut self, path: &Path, end: End, is_last: bool) {
        let name = shown(path);
        let obstacle = match end {
            End::Clean => return,
            End::Torn(offset) => {
                return self.notes.push(format!("{name} ends in an incomplete record at byte {offset}."));
            }
            End::Interrupted(offset) => {
                let fault = format!("The server reads {name} only up to byte {offset}, although more follows");
                // The last log's end comes again from the leader. An earlier one's leaves a hole in the history.
                if is_last {
                    self.may_have_forgotten = true;
                    self.notes.push(fault + ".")
                } else {
                    self.gap = self.gap.take().or(Some(fault))
                }
                return;
            }
            End::Empty if is_last => {
                self.files.ends_in_empty_log = true;
                return;
            }
            End::TornAndLong(offset) => Obstacle::new(
                ObstacleKind::Unreadable,
                format!(
                    "{name} ends in a long, incomplete record at byte {offset}. Only a raised jute.maxbuffer allows it."
                ),
            ),
            End::Empty => damaged(path, "is empty, and is not the last log"),
            End::BadHeader => damaged(path, "does not begin with the header of a transaction log"),
            End::BadLength(offset) => damaged(path, &format!("has a record of an impossible length at byte {offset}")),
            End::BadChecksum(offset) => damaged(path, &format!("has a record with a wrong checksum at byte {offset}")),
        };
        self.files.obstacles.push(obstacle);
    }
}

/// A running server writes into its last log under our reading, which can look like damage. Real damage stays put.
fn read_log(path: &Path, is_last: bool, each: impl FnMut(Transaction, i32)) -> io::Result<Log> {
    let input = || Ok::<_, io::Error>(BufReader::with_capacity(1 << 16, open(path)?));
    let log = log::read(input()?, each)?;
    let has_moved = is_last && log.end != End::Clean && log::read(input()?, |_, _| ())?.end != log.end;
    Ok(if has_moved { Log { end: End::Clean, ..log } } else { log })
}

fn read_snapshot(path: &Path, each: impl FnMut([Transaction; 2])) -> Result<Snapshot, Obstacle> {
    open(path).and_then(|file| snapshot::read(file, &name_of(path), each)).map_err(|error| unreadable(path, &error))
}
