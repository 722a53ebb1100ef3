//! Finding a member's files on a pod's volumes, whose deployer need not be one that we know.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::record;
use crate::layers::local::change::durable::failed;
use crate::layers::local::config::{Installation, properties};
use crate::layers::local::data::listing::VERSION_DIR;
use crate::layers::local::disk::{entries, name_of, number_in, parent_of, read_small, shown};

/// How far below a mount it looks.
const DEPTH: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Layout {
    pub data_dir: PathBuf,
    pub log_dir: PathBuf,
    pub has_logs: bool,
    /// The path of `zoo.cfg`, if it is on the volumes, and its text as a new member needs it.
    pub config: Option<(PathBuf, Vec<u8>)>,
    /// The hosts in its server lines.
    pub hosts: Vec<String>,
    pub id: Option<i64>,
    /// The user and group that the server has written as.
    pub owner: (u32, u32),
}

impl Layout {
    /// `None` if no server has run on these volumes.
    pub fn find(mounts: &[PathBuf]) -> Result<Option<Self>, String> {
        let mut paths = Vec::new();
        mounts.iter().try_for_each(|mount| walk(mount, DEPTH, &mut paths))?;
        let named = |name: &'static str| paths.iter().filter(move |path| name_of(path) == name).unique();
        let directories = named(VERSION_DIR).map(|path| parent_of(path)).collect_vec();
        let is_data_dir = |directory: &Path| ["myid", record::FILE].iter().any(|name| directory.join(name).exists());
        let (data_dir, log_dir) = match directories[..] {
            [] => return Ok(None),
            [only] if is_data_dir(only) || named("myid").next().is_none() => (only, only),
            [a, b] if is_data_dir(a) != is_data_dir(b) => {
                if is_data_dir(a) {
                    (a, b)
                } else {
                    (b, a)
                }
            }
            _ => {
                let found = directories.iter().map(|directory| shown(directory)).join(", ");
                return Err(format!(
                    "Cannot tell dataDir and dataLogDir from the volumes: {VERSION_DIR} is in {found}."
                ));
            }
        };
        let mut installations = named("zoo.cfg").map(|path| Installation::read(path));
        let installation = installations.find(|it| it.data_dir.as_deref() == Some(data_dir));
        let servers = installation.iter().flat_map(|it| &it.files.config).flat_map(|config| config.servers.values());
        let logs = entries(&log_dir.join(VERSION_DIR)).map_err(failed("list", log_dir))?;
        let version_dir = data_dir.join(VERSION_DIR);
        let owner = fs::metadata(&version_dir).map_err(failed("read", &version_dir))?;
        Ok(Some(Self {
            data_dir: data_dir.to_owned(),
            log_dir: log_dir.to_owned(),
            has_logs: logs.iter().any(|file| name_of(file).starts_with("log.")),
            hosts: servers.flat_map(|server| &server.peers).map(|peer| peer.host.to_string()).collect(),
            config: installation.as_ref().map(|it| template(it, data_dir)).transpose()?,
            id: read_small(&data_dir.join("myid")).ok().and_then(|bytes| number_in(&bytes).ok()),
            owner: (owner.uid(), owner.gid()),
        }))
    }
}

/// pravega's start script takes a volume for a new one unless it has a dynamic file of this name.
fn template(installation: &Installation, data_dir: &Path) -> Result<(PathBuf, Vec<u8>), String> {
    const KEY: &str = "dynamicConfigFile";
    let (path, file) = (installation.path.clone(), data_dir.join("zoo.cfg.dynamic"));
    let text = read_small(&path).map_err(failed("read", &path))?;
    let line = format!("{KEY}={}", properties::escaped(&file.to_string_lossy()));
    Ok((
        path,
        if installation.files.is_dynamic { properties::replace(&text, |key| key == KEY, &[line])? } else { text },
    ))
}

fn walk(directory: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<(), String> {
    for path in entries(directory).map_err(failed("list", directory))? {
        let name = name_of(&path);
        let is_searched = !name.starts_with(VERSION_DIR) && !name.starts_with('.') && name != "lost+found";
        if depth > 1 && is_searched && path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            walk(&path, depth - 1, found)?;
        }
        found.push(path);
    }
    Ok(())
}
