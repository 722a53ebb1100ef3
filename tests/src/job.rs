//! A command that runs beside the test.

use std::ffi::OsStr;

use crate::process::{self, Process};
use crate::scratch::Scratch;
use crate::{eventually_ok, eventually_within};

/// Killed when dropped.
pub struct Job {
    process: Process,
    _home: Scratch,
}

impl Job {
    pub fn start(
        program: impl AsRef<OsStr>,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        env: &[(&str, &str)],
    ) -> Self {
        let home = Scratch::new("job");
        let mut command = process::command(program, home.path());
        command.args(args).envs(env.iter().copied());
        Self { process: Process::start(command, &home.join("output.log")), _home: home }
    }

    /// Standard output and standard error so far.
    pub fn output(&self) -> String {
        self.process.log()
    }

    pub fn is_running(&self) -> bool {
        self.process.is_running()
    }

    pub async fn await_output(&self, text: &str) {
        let check = async || Some(self.output()).filter(|output| !output.contains(text)).map_or(Ok(()), Err);
        eventually_ok(&format!("a command to say {text:?}"), check).await;
    }

    /// Sends SIGTERM, and says whether it then ended well.
    pub fn terminate(self) -> bool {
        self.process.terminate().success()
    }

    /// Waits for its end, which may take several restarts, and gives its exit code and its output.
    pub async fn finish(self) -> (i32, String) {
        let ended = async || self.process.status().ok_or_else(|| self.output());
        (eventually_within(3, "a command to end", ended).await.code().unwrap_or(-1), self.output())
    }

    /// Like [`Job::finish`], and it must succeed.
    pub async fn succeed(self) -> String {
        let (code, output) = self.finish().await;
        assert_eq!(code, 0, "{output}");
        output
    }
}
