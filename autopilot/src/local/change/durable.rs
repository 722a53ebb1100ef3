//! Writes and renames that are on the disk when they return, and that a crash leaves done or not done.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;

use crate::layers::local::disk::{if_present, parent_of, shown, with_suffix};

/// The file or directory that `path` leads to, which need not exist. Replacing that leaves symbolic links as they are.
pub fn target_of(path: &Path) -> PathBuf {
    let follow = |path: &PathBuf| Some(parent_of(path).join(fs::read_link(path).ok()?));
    // The kernel gives up after as many links.
    let last = std::iter::successors(Some(path.to_owned()), follow).take(40).last();
    last.unwrap_or_default().components().collect()
}

/// Gives `path` these contents, and the owner and mode of `like`.
pub fn write(path: &Path, contents: &[u8], like: &Metadata) -> Result<(), String> {
    write_with(path, contents, |file| imitate(file, like))
}

/// For a file that has no original. It is the server's to read and to replace.
pub fn create(path: &Path, contents: &[u8]) -> Result<(), String> {
    create_directory(parent_of(path))?;
    write_with(path, contents, |file| hand_over(file, parent_of(path), 0o664))
}

/// With any that are missing above it.
pub fn create_directory(path: &Path) -> Result<(), String> {
    create_directory_like(path, parent_of(path))
}

pub fn create_directory_like(path: &Path, like: &Path) -> Result<(), String> {
    if path.is_dir() || parent_of(path) == path {
        return Ok(());
    }
    create_directory(parent_of(path))?;
    let made = fs::create_dir(path).and_then(|()| hand_over(&open_directory(path)?, like, 0o7777));
    // A server that is starting makes the same directories.
    let made = made.or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) });
    made.map_err(failed("create", path)).and_then(|()| sync_directory(parent_of(path)))
}

/// Gives `file` so much of the mode of its directory and, if we are root, its owner. Anyone else is the server's user.
pub fn hand_over(file: &File, directory: &Path, mask: u32) -> io::Result<()> {
    let like = fs::metadata(directory)?;
    if file.metadata()?.uid() == 0 {
        fchown(file, Some(like.uid()), Some(like.gid()))?;
    }
    file.set_permissions(fs::Permissions::from_mode(like.mode() & mask))?;
    file.sync_all()
}

fn open_directory(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW).bits()).open(path)
}

fn write_with(path: &Path, contents: &[u8], finish: impl FnOnce(&File) -> io::Result<()>) -> Result<(), String> {
    let draft = draft_of(path);
    let written = (|| {
        if_present(fs::remove_file(&draft))?;
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
        file.write_all(contents)?;
        finish(&file)
    })();
    let outcome = written.map_err(failed("write", &draft)).and_then(|()| rename(&draft, path));
    outcome.inspect_err(|_| _ = fs::remove_file(&draft))
}

/// Makes an empty directory with the owner and mode of `like`, for [`rename`] to put at `path`.
pub fn draft_directory(path: &Path, like: &Metadata) -> Result<(), String> {
    let draft = draft_of(path);
    let made = (|| {
        if_present(fs::remove_dir(&draft))?;
        fs::create_dir(&draft)?;
        imitate(&open_directory(&draft)?, like)
    })();
    made.map_err(failed("create", &draft)).inspect_err(|_| _ = fs::remove_dir(&draft))
}

pub fn draft_of(path: &Path) -> PathBuf {
    with_suffix(path, ".zk-autopilot-new")
}

/// Within one directory.
pub fn rename(from: &Path, to: &Path) -> Result<(), String> {
    fs::rename(from, to).map_err(failed(&format!("rename {} to", shown(from)), to))?;
    sync_directory(parent_of(to))
}

pub fn sync_directory(path: &Path) -> Result<(), String> {
    File::open(path).and_then(|directory| directory.sync_all()).map_err(failed("sync", path))
}

pub fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> String + use<> {
    let start = format!("Cannot {action} {}", shown(path));
    move |error| format!("{start}: {error}.")
}

fn imitate(file: &File, like: &Metadata) -> io::Result<()> {
    let (now, (user, group)) = (file.metadata()?, (like.uid(), like.gid()));
    if (now.uid(), now.gid()) != (user, group) {
        let explain =
            |error| io::Error::other(format!("it must belong to {user}:{group}, as the original does: {error}"));
        fchown(file, Some(user), Some(group)).map_err(explain)?;
    }
    file.set_permissions(like.permissions())?;
    file.sync_all()
}
