//! Runs one of the operator's commands, as given, for a bounded time.
//!
//! A stop command needs time for a frozen server: Debian's init script waits 30 s for one.

use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, Command};
use tokio::sync::watch;
use tokio::time::timeout;
use zk_exporter::discover::Address;
use zk_exporter::membership::ServerId;

/// How much of the end of its standard error is quoted.
const QUOTED: usize = 300;
/// A server that it has left running may keep its standard error open.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// Names reach the line only in its environment. An id that is not known is unset, whatever ours holds.
pub fn shell_command(line: &str, member: &Address, id: Option<ServerId>) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]).env("ZK_HOST", member.host.to_string()).env_remove("ZK_ID");
    command.envs(id.map(|id| ("ZK_ID", id.to_string())));
    command
}

pub struct Running {
    child: Child,
    errors: watch::Receiver<Vec<u8>>,
}

pub enum Ending {
    Succeeded,
    /// With the end of a sentence that begins with the command.
    Failed(String),
    StillRuns,
}

impl Running {
    /// In a process group of its own, so that a signal to us does not reach a server that it starts.
    pub fn start(line: &str, member: &Address, id: Option<ServerId>) -> Result<Self, String> {
        let mut command = shell_command(line, member, id);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().map_err(|error| format!("cannot be run with sh: {error}"))?;
        let (tail, errors) = watch::channel(Vec::new());
        child.stderr.take().into_iter().for_each(|stderr| _ = tokio::spawn(keep_tail(stderr, tail.clone())));
        Ok(Self { child, errors })
    }

    pub async fn wait(&mut self, limit: Duration) -> Ending {
        let status = match timeout(limit, self.child.wait()).await {
            Ok(Ok(status)) if status.success() => return Ending::Succeeded,
            Ok(Ok(status)) => status,
            Ok(Err(error)) => return Ending::Failed(format!("could not be waited for: {error}")),
            Err(_) => return Ending::StillRuns,
        };
        _ = timeout(LAST_WORDS, async { while self.errors.changed().await.is_ok() {} }).await;
        let words = String::from_utf8_lossy(&self.errors.borrow()).trim().to_owned();
        let words = if words.is_empty() { words } else { format!(", saying {words:?}") };
        Ending::Failed(format!("ended with {status}{words}"))
    }

    /// With all that it has started, and that has not left its process group.
    pub fn kill(self) {
        let group = self.child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw);
        group.into_iter().for_each(|group| _ = killpg(group, Signal::SIGKILL));
    }
}

async fn keep_tail(mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        tail.send_modify(|tail| {
            tail.extend(&buffer[..length]);
            tail.drain(..tail.len().saturating_sub(QUOTED));
        });
    }
}
