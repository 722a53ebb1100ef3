//! Takes one change of a recovery on a member, in its turn.

use std::fs::File;

use super::commands::Commands;
use super::files::Files;
use super::record;
use crate::layers::local::change::aside::suffix_at;
use crate::layers::local::change::durable::{self, failed};
use crate::layers::recovery::{Change, Changed, Record};

const LIFTED: &str = "Something has removed the file that kept the member from starting. Pause whatever cleans or \
                      replaces its directories, and run this again.";

impl Files {
    /// Without `commands`, as for a pod, the caller stops and starts the member once this has passed.
    pub async fn change(
        &self,
        record: &Record,
        change: &Change,
        commands: Option<&Commands>,
    ) -> Result<Changed, String> {
        let (installation, suffix) = (self.read(), suffix_at(record.began));
        let directories = installation.directories()?;
        directories.iter().try_for_each(|directory| durable::create_directory(directory))?;
        // The work of a command that was killed may still be going on. Some network file systems lock no directory.
        let lock = File::open(&directories[0]).map_err(failed("open", &directories[0]))?;
        _ = lock.lock();

        let stored = record::read(&installation)?;
        if !record.may_follow(stored.as_ref()) {
            return Err("Another run of recover has got further. Let that one finish, or run this again.".to_owned());
        }
        let (is_held, is_repeated) = (installation.is_held(), stored.as_ref() == Some(record));
        if !is_held && !is_repeated && matches!(change, Change::Prepare(_)) {
            return Err(LIFTED.to_owned());
        }
        if !is_repeated {
            record::write(&installation, record)?;
        }
        match (change, commands) {
            (Change::Copy, _) => installation.copy_data(&suffix, record.zxid)?,
            (Change::Hold, _) => installation.hold()?,
            (Change::Prepare(preparation), _) if is_held => self.prepare(preparation, &suffix)?,
            (Change::Release(preparation), _) if is_held => {
                self.prepare(preparation, &suffix)?;
                installation.release()?;
            }
            (Change::Stop, Some(commands)) if is_held => commands.stop(self).await?,
            (Change::Start, Some(commands)) => commands.start(self).await?,
            _ => {}
        }
        let kept = self.read().kept().into_iter().map(|kept| kept.path).filter(|path| path.ends_with(&suffix));
        Ok(Changed { is_held: installation.is_held(), set_aside: kept.collect() })
    }
}
