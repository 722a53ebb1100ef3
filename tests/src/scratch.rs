//! A directory for data and logs that survives only a failure.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

/// With the process that removes it, if it may never be dropped.
pub(crate) struct Scratch(TempDir, Option<Child>);

impl Scratch {
    pub fn new(owner: &str) -> Self {
        let dir = tempfile::Builder::new().prefix(&format!("zk-lab-{owner}-")).tempdir();
        Self(dir.expect("cannot create a temporary directory"), None)
    }

    /// For one that is kept in a static. The shell reads until our end of the pipe closes, which is when we exit.
    pub fn remove_at_exit(&mut self) {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"read -r _; sleep 1; rm -rf "$0""#]).arg(self.0.path()).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        self.1.get_or_insert_with(|| command.spawn().expect("cannot run sh"));
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: &str) -> PathBuf {
        let path = self.join(name);
        fs::create_dir_all(path.parent().expect("a file in the directory has a parent"))
            .and_then(|()| fs::write(&path, contents))
            .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
        path
    }
}

/// Writes logs that are to outlive the run, each under its name, and says where they are.
pub fn keep_logs(case: &str, logs: &[(String, String)]) -> String {
    let directory = env::temp_dir().join(format!("zk-lab-logs-{}/{case}", process::id()));
    let write = |(name, log): &(String, String)| fs::write(directory.join(format!("{name}.log")), log);
    match fs::create_dir_all(&directory).and_then(|()| logs.iter().try_for_each(write)) {
        Ok(()) => format!("logs in {}", directory.display()),
        Err(error) => format!("no logs: {error}"),
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(mut remover) = self.1.take() {
            _ = remover.kill().and_then(|()| remover.wait());
        }
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("logs kept in {}", self.path().display());
        }
    }
}
