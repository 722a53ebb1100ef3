//! Making a held member ready to start. Doing it again changes nothing, and finishes what a crash has cut off.

use std::fs;
use std::path::Path;

use zk_exporter::membership::Membership;

use super::files::Files;
use crate::layers::local::change::durable::{self, failed, target_of};
use crate::layers::local::change::rewrite::keep_copy;
use crate::layers::local::config::{Installation, properties};
use crate::layers::local::data::listing::HOLD;
use crate::layers::local::disk::{entries, is_same_file, name_of, number_in, parent_of, read_small, with_suffix};
use crate::layers::model::{Lines, server_lines};
use crate::layers::recovery::Preparation;

impl Files {
    /// `suffix` names all that is set aside.
    pub(super) fn prepare(&self, preparation: &Preparation, suffix: &str) -> Result<(), String> {
        let (Preparation { sets_data_aside, id, lines, epochs, votes_empty }, installation) =
            (preparation, self.read());
        let [snapshots, logs] = installation.directories()?;
        if *sets_data_aside {
            // File by file, since the directory has the hold.
            for (directory, links) in installation.link_directories()? {
                for place in [&links, &directory] {
                    let files = entries(place).map_err(failed("list", place))?;
                    let mut files = files.iter().filter(|file| name_of(file) != HOLD);
                    files.try_for_each(|file| move_aside(&directory, file, suffix))?;
                }
            }
        } else {
            installation.undo_purge()?;
        }
        if let Some(epochs) = epochs {
            let last_log = installation.listing().map_err(|obstacle| obstacle.message)?.logs.pop().map(|it| it.path);
            let empty_log = last_log.filter(|log| fs::metadata(log).is_ok_and(|it| it.len() == 0));
            empty_log.iter().try_for_each(|log| move_aside(&logs, log, suffix))?;
            // The server exits on an acceptedEpoch below the currentEpoch.
            for (name, epoch) in ["currentEpoch", "acceptedEpoch"].into_iter().zip(epochs).rev() {
                let file = snapshots.join(name);
                let held = read_small(&file).ok().and_then(|bytes| u64::try_from(number_in(&bytes).ok()?).ok());
                durable::create(&file, held.unwrap_or(0).max(*epoch).to_string().as_bytes())?;
            }
        }
        if let (Some(id), None) = (id, installation.files.id) {
            durable::create(&snapshots.with_file_name("myid"), format!("{id}\n").as_bytes())?;
        }
        if let (Some(text), false) = (&self.stand_in, self.is_generated || self.config.exists()) {
            durable::create(&self.config, text)?;
        }
        if let Some(Lines(config)) = lines {
            self.give_lines(config, suffix)?;
        }
        if *votes_empty { durable::create(&logs.with_file_name("initialize"), b"") } else { Ok(()) }
    }

    fn give_lines(&self, config: &Membership, suffix: &str) -> Result<(), String> {
        if config.voters().len() == 1 {
            disable_standalone(&self.read(), suffix)?;
        }
        let installation = self.read();
        let has_them = |held: &Membership| held.version.is_static() && server_lines(held) == server_lines(config);
        if installation.files.config.as_ref().is_some_and(has_them) && !installation.next_file().exists() {
            return Ok(());
        }
        installation.replace_config(config, |_| suffix.to_owned(), || Ok(())).map(drop)
    }
}

/// A name that is taken there is that of a link to this file, or of one that a starting server has since made again.
fn move_aside(directory: &Path, file: &Path, suffix: &str) -> Result<(), String> {
    let aside = with_suffix(&target_of(directory), suffix);
    durable::create_directory_like(&aside, directory)?;
    let mut place = aside.join(name_of(file));
    while place.symlink_metadata().is_ok() {
        if is_same_file(&place, file).unwrap_or(false) {
            return fs::remove_file(file).map_err(failed("move", file)).and(durable::sync_directory(parent_of(file)));
        }
        place = with_suffix(&place, "~");
    }
    durable::rename(file, &place)?;
    durable::sync_directory(parent_of(file))
}

/// A lone voter would otherwise start standalone, keep its epoch, and never take in another member.
fn disable_standalone(installation: &Installation, suffix: &str) -> Result<(), String> {
    const KEY: &str = "standaloneEnabled";
    if installation.settings.switch(KEY) == Some(false) {
        return Ok(());
    }
    let path = target_of(&installation.path);
    let (old, like) = (read_small(&path), fs::metadata(&path));
    let (old, like) = old.and_then(|old| Ok((old, like?))).map_err(failed("read", &path))?;
    keep_copy(&path, suffix)?;
    durable::write(&path, &properties::replace(&old, |key| key == KEY, &[format!("{KEY}=false")])?, &like)
}
