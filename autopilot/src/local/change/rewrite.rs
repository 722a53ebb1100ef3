//! Giving a stopped member other server lines.

use std::fs;
use std::path::{Path, PathBuf};

use zk_exporter::membership::Membership;

use super::aside::new_suffix;
use super::durable::{self, failed, target_of};
use crate::layers::local::config::server_lines::{is_membership_key, version_in};
use crate::layers::local::config::{Installation, properties};
use crate::layers::local::disk::{if_present, name_of, read_small, shown, with_suffix};
use crate::layers::model::server_lines;

/// The new contents of files, in the order of writing. Only the last write changes what the server reads.
type Writes = Vec<(PathBuf, Vec<u8>)>;

impl Installation {
    /// Returns the copies of the old files. The version of `config` is not written.
    pub fn rewrite_config(&self, config: &Membership) -> Result<Vec<PathBuf>, String> {
        let _lock = self.begin_change()?;
        self.replace_config(config, new_suffix, || self.require_stopped())
    }

    /// `suffix` names the copies, given their originals. `may_write` is asked once they are made.
    pub(in crate::layers::local) fn replace_config(
        &self,
        config: &Membership,
        suffix: impl FnOnce(&[PathBuf]) -> String,
        may_write: impl FnOnce() -> Result<(), String>,
    ) -> Result<Vec<PathBuf>, String> {
        let writes = self.writes_for(config)?;
        // The server overwrites a dynamic file when it learns of that version again, so the one in force is kept too.
        let mut originals: Vec<_> =
            writes.iter().map(|(path, _)| path).chain(&self.dynamic_file).map(|it| target_of(it)).collect();
        originals.sort();
        originals.dedup();
        let suffix = suffix(&[&originals[..], &[self.next_file()]].concat());
        let mut kept = Vec::new();
        for original in originals {
            kept.extend(keep_copy(&original, &suffix)?);
        }
        may_write()?;
        for (path, bytes) in &writes {
            let like = first_metadata([path].into_iter().chain(&self.dynamic_file).chain([&self.path]))?;
            durable::write(&target_of(path), bytes, &like)?;
        }
        // Last, because the old config without its `.next` would forget a reconfig that it has acknowledged.
        if self.next_file().exists() {
            let copy = with_suffix(&self.next_file(), &suffix);
            durable::rename(&self.next_file(), &copy)?;
            kept.push(copy);
        }
        Ok(kept)
    }

    /// Whether [`Self::rewrite_config`] would give files that the server starts on. Changes nothing.
    pub fn check_rewrite(&self, config: &Membership) -> Result<(), String> {
        self.writes_for(config).map(drop)
    }

    fn writes_for(&self, config: &Membership) -> Result<Writes, String> {
        let lines = server_lines(config);
        let replace = |old: &[u8], is_replaced: fn(&str) -> bool, lines: &[String]| {
            properties::replace(old, is_replaced, lines).map_err(|fault| format!("In {}, {fault}.", shown(&self.path)))
        };
        let old = read_small(&self.path).map_err(failed("read", &self.path))?;
        let dynamic = (lines.join("\n") + "\n").into_bytes();
        let writes = match &self.dynamic_file {
            None => vec![(self.path.clone(), replace(&old, is_membership_key, &lines)?)],
            Some(file) if version_in(&name_of(file)).is_none() => vec![(file.clone(), dynamic)],
            Some(file) => {
                let file = unversioned(file);
                let line = format!("dynamicConfigFile={}", properties::escaped(&file.to_string_lossy()));
                vec![(file, dynamic), (self.path.clone(), replace(&old, |key| key == "dynamicConfigFile", &[line])?)]
            }
        };
        let new = Self::read_with(&self.path, |path| match writes.iter().find(|(written, _)| written == path) {
            Some((_, bytes)) => Ok(bytes.clone()),
            None if path == self.next_file() => Err(std::io::ErrorKind::NotFound.into()),
            None => read_small(path),
        });
        if let Some(obstacle) = new.files.obstacles.first() {
            return Err(format!("The member would not start on the new lines either. {}", obstacle.message));
        }
        if new.files.config.as_ref().map(server_lines) != Some(lines) {
            return Err("The member would not read the new lines as an ensemble's config.".to_owned());
        }
        if new.files.client_addresses.is_empty() {
            return Err("On the new lines the member would have no client port. Set clientPort in zoo.cfg.".to_owned());
        }
        Ok(writes)
    }
}

/// `None` if there is no such file. An earlier copy of that name stays.
pub(in crate::layers::local) fn keep_copy(original: &PathBuf, suffix: &str) -> Result<Option<PathBuf>, String> {
    let Some(bytes) = if_present(read_small(original)).map_err(failed("read", original))? else { return Ok(None) };
    let copy = with_suffix(original, suffix);
    if !copy.exists() {
        durable::write(&copy, &bytes, &first_metadata([original])?)?;
    }
    Ok(Some(copy))
}

/// `zoo.cfg.dynamic` for `zoo.cfg.dynamic.100000000`.
fn unversioned(file: &Path) -> PathBuf {
    let stem = file.with_extension("");
    if name_of(&stem).ends_with(".dynamic") { stem } else { with_suffix(&stem, ".dynamic") }
}

fn first_metadata<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<fs::Metadata, String> {
    paths.into_iter().find_map(|path| fs::metadata(path).ok()).ok_or("The config's files have just gone.".to_owned())
}
