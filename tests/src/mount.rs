//! Small disks and substitute files, in the mount namespace that [`crate::enter_private_network`] makes.

use std::path::{Path, PathBuf};

use crate::network::assert_private;
use crate::process;
use crate::scratch::Scratch;

/// Only this process and its children see it. Dropping it unmounts it.
pub struct Mount {
    target: PathBuf,
    _dir: Scratch,
}

impl Mount {
    /// An empty disk of that size.
    pub fn tmpfs(kibibytes: u32) -> Self {
        let dir = Scratch::new("disk");
        Self::new(&["-t", "tmpfs", "-o", &format!("size={kibibytes}k"), "tmpfs"], dir.path().to_owned(), dir)
    }

    /// Hides a file behind one with these contents.
    pub fn over(file: impl Into<PathBuf>, contents: &str) -> Self {
        let dir = Scratch::new("file");
        let substitute = dir.write("substitute", contents).display().to_string();
        Self::new(&["--bind", &substitute], file.into(), dir)
    }

    pub fn path(&self) -> &Path {
        &self.target
    }

    fn new(args: &[&str], target: PathBuf, dir: Scratch) -> Self {
        assert_private();
        let mut command = process::command("mount", dir.path());
        command.arg("--no-mtab").args(args).arg(&target);
        let output = process::run(command, None);
        assert!(output.success, "cannot mount on {}: {}", target.display(), output.stderr);
        Self { target, _dir: dir }
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let mut command = process::command("umount", Path::new("/"));
        // A member may still have a file open on it.
        command.args(["--no-mtab", "--lazy"]).arg(&self.target);
        process::run(command, None);
    }
}
