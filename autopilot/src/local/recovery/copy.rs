//! A checked copy of the survivor's data, beside that data. The member may be running.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::layers::local::change::durable::{self, failed, hand_over, target_of};
use crate::layers::local::config::Installation;
use crate::layers::local::data::listing::HOLD;
use crate::layers::local::data::room::{FULL_BELOW, free};
use crate::layers::local::disk::{entries, if_present, name_of, open, parent_of, shown, with_suffix};

const DRAFT: &str = ".zk-autopilot-copy";

impl Installation {
    /// Afterwards the server must still have room for its next snapshot.
    pub(super) fn check_copy(&self) -> Result<(), String> {
        let directories = self.directories()?.map(|it| target_of(&it)).into_iter().dedup();
        let spaces = directories.filter_map(|directory| Some((free(parent_of(&directory))?, directory)));
        for group in spaces.into_group_map_by(|((device, _), _)| *device).into_values() {
            let (free, directories) = (group[0].0.1, group.into_iter().map(|(_, directory)| directory).collect_vec());
            let files = directories.iter().flat_map(|directory| entries(directory).unwrap_or_default());
            let sizes = files.filter_map(|file| Some(fs::metadata(file).ok()?.blocks() * 512)).collect_vec();
            let needed = sizes.iter().chain(sizes.iter().max()).sum::<u64>() + FULL_BELOW;
            if free < needed {
                return Err(format!(
                    "A copy of {} needs {} MiB, and {} MiB are free. Enlarge the disk, or move older copies, snapshots \
                     and logs elsewhere.",
                    shown(&directories[0]),
                    needed.div_ceil(1 << 20),
                    free >> 20
                ));
            }
        }
        Ok(())
    }

    /// The copy has its name only once it is complete, has read back the same, and loads up to `zxid`.
    pub(super) fn copy_data(&self, suffix: &str, zxid: u64) -> Result<(), String> {
        let originals = self.directories()?.map(|directory| target_of(&directory));
        let [drafts, copies] = [DRAFT, suffix].map(|suffix| originals.clone().map(|it| with_suffix(&it, suffix)));
        if !copies[0].exists() {
            let discard = || drafts.iter().try_for_each(|it| if_present(fs::remove_dir_all(it)).map(drop));
            discard().map_err(failed("remove", &drafts[0]))?;
            self.check_copy()?;
            self.draft_copy(&originals, &drafts, zxid).inspect_err(|_| _ = discard())?;
        }
        let mut pairs = drafts.iter().zip(&copies).filter(|(draft, _)| draft.exists());
        pairs.try_for_each(|(draft, copy)| durable::rename(draft, copy))
    }

    fn draft_copy(&self, originals: &[PathBuf; 2], drafts: &[PathBuf; 2], zxid: u64) -> Result<(), String> {
        // A snapshot is of use only with the logs that were written while it was taken, so the logs come last.
        for (are_logs, (original, draft)) in [false, true].into_iter().zip(originals.iter().zip(drafts)) {
            durable::create_directory_like(draft, original)?;
            let is_wanted = |file: &&PathBuf| file.is_file() && name_of(file).starts_with("log.") == are_logs;
            for file in entries(original).map_err(failed("list", original))?.iter().filter(is_wanted) {
                if name_of(file) != HOLD {
                    // A server that runs purges old files.
                    if_present(copy_file(file, draft)).map_err(failed("copy", file))?;
                }
            }
            durable::sync_directory(draft)?;
        }
        let loaded = self.load_listed(self.listing_of(drafts.clone()), 0).files.last_zxid;
        match loaded.is_some_and(|loaded| loaded.0 >= zxid) {
            true => Ok(()),
            false => Err(format!("The copy in {} does not load up to zxid {zxid:#x}.", shown(&drafts[0]))),
        }
    }
}

/// The padding of a log stays sparse.
fn copy_file(file: &Path, directory: &Path) -> io::Result<()> {
    let (original, path) = (open(file)?, directory.join(name_of(file)));
    let mut copy = File::create_new(&path)?;
    hand_over(&copy, directory, original.metadata()?.mode() & 0o666)?;
    let written = checksum(original, |chunk| match chunk.iter().all(|&byte| byte == 0) {
        true => copy.seek_relative(chunk.len() as i64),
        false => copy.write_all(chunk),
    })?;
    let length = copy.stream_position()?;
    copy.set_len(length).and_then(|()| copy.sync_all())?;
    let is_same = checksum(open(&path)?, |_| Ok(()))? == written;
    if is_same { Ok(()) } else { Err(io::Error::other("the copy reads back differently")) }
}

fn checksum(file: File, mut each: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<u64> {
    let (mut input, mut sum) = (BufReader::with_capacity(1 << 16, file), adler2::Adler32::new());
    loop {
        let chunk = input.fill_buf()?;
        let length @ 1.. = chunk.len() else { return Ok(sum.finish()) };
        sum.write_slice(chunk);
        each(chunk)?;
        input.consume(length);
    }
}
