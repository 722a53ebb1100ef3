//! Where a member's files are, and what they show to a recovery.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access, geteuid};
use serde::{Deserialize, Serialize};
use zk_exporter::probe::Zxid;

use super::record;
use crate::layers::local::change::durable::target_of;
use crate::layers::local::config::Installation;
use crate::layers::local::data::load::Loaded;
use crate::layers::local::disk::{parent_of, read_small, shown};
use crate::layers::model::{Lines, Obstacle, ObstacleKind, Room};
use crate::layers::recovery::{Condition, ConfigForm, Disk};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Files {
    /// Of `zoo.cfg`.
    pub config: PathBuf,
    /// What is read in its place while there is none, as on a pod's empty volume.
    pub stand_in: Option<Vec<u8>>,
    /// Whether the server's real `zoo.cfg` is elsewhere, so that the stand-in is never written.
    pub is_generated: bool,
}

impl Files {
    pub fn on_host(config: PathBuf) -> Self {
        Self { config, ..Self::default() }
    }

    pub fn in_pod(config: PathBuf, stand_in: Vec<u8>, is_generated: bool) -> Self {
        Self { config, stand_in: Some(stand_in), is_generated }
    }

    pub(super) fn read(&self) -> Installation {
        match &self.stand_in {
            Some(text) if !self.config.exists() => {
                let read = |path: &Path| if path == self.config { Ok(text.clone()) } else { read_small(path) };
                Installation::read_with(&self.config, read)
            }
            _ => Installation::read(&self.config),
        }
    }

    /// Fails with whatever keeps the member from starting and is not a recovery's to cure.
    pub fn inspect(&self) -> Result<Disk, String> {
        let installation = self.read();
        let files = &installation.files;
        let has_myid = installation.data_dir.as_ref().is_some_and(|directory| directory.join("myid").exists());
        let is_fault = |it: &&Obstacle| it.kind.has_no_cure() && (it.kind != ObstacleKind::Myid || has_myid);
        if let Some(obstacle) = files.obstacles.iter().find(is_fault) {
            return Err(obstacle.message.clone());
        }
        if let Some(space) = installation.spaces().iter().flatten().find(|space| space.room == Room::Full) {
            return Err(format!("The disk of {} is full. Make room.", space.directory));
        }
        if let Some(why) = installation.doubt_of_stop() {
            return Err(format!("Cannot tell whether the member runs: {why}."));
        }
        let data = installation.load_data(0);
        let last_zxid = data.files.last_zxid.unwrap_or(Zxid(0));
        let epoch = |file: Option<i64>| file.and_then(|it| it.try_into().ok()).unwrap_or(0).max(last_zxid.epoch());
        Ok(Disk {
            id: files.id,
            is_running: installation.process().is_some(),
            is_held: installation.is_held(),
            is_absent: false,
            form: match files.is_dynamic && !files.is_reconfig_off {
                _ if self.is_generated => ConfigForm::Generated,
                true => ConfigForm::Dynamic,
                false => ConfigForm::Static,
            },
            config: files.config.clone().map(Lines),
            next: files.heeded_next().cloned().map(Lines),
            former_line: files.former_line.as_ref().map(ToString::to_string),
            lines_fault: files.obstacles.iter().find(|it| !it.kind.has_no_cure()).map(|it| it.message.clone()),
            condition: condition(&data)?,
            may_have_forgotten: data.may_have_forgotten,
            skips_fsync: installation.settings.get("forceSync") == Some("no"),
            current_epoch: epoch(data.current_epoch),
            accepted_epoch: epoch(data.accepted_epoch.max(data.current_epoch)),
            last_zxid: last_zxid.0,
            history: data.history,
            znodes: data.files.znodes,
            cannot_copy: installation.check_copy().err(),
            cannot_move: installation.check_set_aside().err(),
            cannot_rewrite: check_rights(&installation).err(),
            is_roots: is_roots(&installation),
            record: record::read(&installation)?,
        })
    }
}

/// A new file must get the owner of the one that it replaces.
fn check_rights(installation: &Installation) -> Result<(), String> {
    for file in [&installation.path].into_iter().chain(&installation.dynamic_file).map(|it| target_of(it)) {
        let Ok(metadata) = file.metadata() else { continue };
        let is_ours = geteuid().is_root() || metadata.uid() == geteuid().as_raw();
        if !is_ours || access(parent_of(&file), AccessFlags::W_OK).is_err() {
            return Err(format!("It needs new server lines, and {} cannot be replaced by this user.", shown(&file)));
        }
    }
    Ok(())
}

fn is_roots(installation: &Installation) -> bool {
    let owner = |directory: &PathBuf| directory.ancestors().find_map(|it| it.metadata().ok()).map(|it| it.uid());
    geteuid().is_root() && installation.directories().iter().flatten().any(|it| owner(it) == Some(0))
}

fn condition(data: &Loaded) -> Result<Condition, String> {
    let mut obstacles = data.files.obstacles.iter().filter(|obstacle| obstacle.kind != ObstacleKind::Held);
    // The directories that an empty member lacks are made.
    let is_fault =
        |it: &&Obstacle| it.kind.has_no_cure() && !(data.files.is_empty && it.kind == ObstacleKind::Settings);
    if let Some(obstacle) = obstacles.clone().find(is_fault) {
        return Err(obstacle.message.clone());
    }
    let damage = obstacles.find(|obstacle| Some(*obstacle) != data.epoch_fault.as_ref());
    Ok(match (damage, &data.gap, &data.epoch_fault) {
        _ if data.files.is_empty => Condition::Empty,
        (Some(obstacle), ..) => Condition::Damaged(obstacle.message.clone()),
        (_, Some(gap), _) => Condition::Damaged(format!("{gap}.")),
        (.., Some(obstacle)) => Condition::Mendable(obstacle.message.clone()),
        _ if data.files.ends_in_empty_log => Condition::Mendable("Its last log has no bytes.".to_owned()),
        _ => Condition::Intact,
    })
}
