//! Child processes that cannot outlive this one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;

use crate::scratch::Scratch;
use crate::wait::PATIENCE;

/// A command that the kernel kills when this process ends, even by SIGKILL and even if the child is stopped.
///
/// Its environment is all but empty, so no kubeconfig, proxy or flag reaches it from the developer's shell.
pub(crate) fn command(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new("setpriv");
    // The shell covers the moment before the death signal is set: if we died then, it has another parent.
    command.args(["--pdeathsig", "KILL", "--", "/bin/sh", "-c", r#"[ "$PPID" = "$0" ] && exec "$@""#]);
    command.arg(std::process::id().to_string()).arg(program);
    command.env_clear().env("HOME", home);
    for name in ["PATH", "RUST_BACKTRACE", "LLVM_PROFILE_FILE"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    // In a group of its own the child does not see Ctrl-C, so it cannot seem to crash while we are shutting down.
    command.process_group(0).stdin(Stdio::null());
    command
}

/// The death signal is sent when the spawning *thread* ends, so all children come from one that never does.
fn spawn(command: Command) -> Child {
    type Request = (Command, mpsc::Sender<io::Result<Child>>);
    static SPAWNER: LazyLock<mpsc::Sender<Request>> = LazyLock::new(|| {
        let (sender, requests) = mpsc::channel::<Request>();
        thread::spawn(move || {
            for (mut command, reply) in requests {
                let _ = reply.send(command.spawn());
            }
        });
        sender
    });
    let (reply, spawned) = mpsc::channel();
    SPAWNER.send((command, reply)).expect("the spawning thread never ends");
    let child = spawned.recv().expect("the spawning thread always replies");
    child.unwrap_or_else(|error| panic!("cannot run setpriv, which is part of util-linux: {error}"))
}

/// What a finished command printed, and how it ended.
#[derive(Clone, Debug)]
pub struct Output {
    pub success: bool,
    /// The exit code, or as in a shell 128 plus the number of the signal that ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end. Files take the place of pipes, which could fill up and block it.
pub(crate) fn run(mut command: Command, stdin: Option<&str>) -> Output {
    let dir = Scratch::new("run");
    let (stdout, stderr) = (dir.join("stdout"), dir.join("stderr"));
    if let Some(text) = stdin {
        command.stdin(File::open(dir.write("stdin", text)).expect("the input was just written"));
    }
    command.stdout(append_to(&stdout)).stderr(append_to(&stderr));
    let status = Process::new(command, &stderr).wait();
    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
    Output { success: status.success(), code, stdout: read(&stdout), stderr: read(&stderr) }
}

/// A running child, killed when dropped.
pub(crate) struct Process {
    child: Mutex<Child>,
    log: PathBuf,
}

impl Process {
    /// Appends all output to `log`, so that a restart keeps the earlier runs.
    pub fn start(mut command: Command, log: &Path) -> Self {
        command.stdout(append_to(log)).stderr(append_to(log));
        Self::new(command, log)
    }

    fn new(command: Command, log: &Path) -> Self {
        Self { child: Mutex::new(spawn(command)), log: log.to_owned() }
    }

    pub fn id(&self) -> u32 {
        self.child().id()
    }

    pub fn log(&self) -> String {
        read(&self.log)
    }

    pub fn is_running(&self) -> bool {
        self.status().is_none()
    }

    /// Ends a wait early, and with the cause, when the process that it waits for has gone.
    pub fn assert_running(&self, name: &str) {
        if let Some(status) = self.status() {
            panic!("{name} is not running ({status}); {}", self.log_tail());
        }
    }

    pub fn kill(&self) {
        let mut child = self.child();
        let _ = child.kill();
        let _ = child.wait();
    }

    /// Returns once every thread has stopped.
    pub fn freeze(&self) {
        let pid = self.signal(Signal::SIGSTOP);
        let stopped = waitid(Id::Pid(pid), WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT);
        stopped.expect("cannot wait for a child to stop");
    }

    pub fn thaw(&self) {
        self.signal(Signal::SIGCONT);
    }

    pub fn hang_up(&self) {
        self.signal(Signal::SIGHUP);
    }

    pub fn terminate(&self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        self.wait()
    }

    fn wait(&self) -> ExitStatus {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(status) = self.status() {
                return status;
            }
            assert!(Instant::now() < deadline, "a program did not exit within {PATIENCE:?}; {}", self.log_tail());
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn signal(&self, signal: Signal) -> Pid {
        let mut child = self.child();
        // Once a child has been reaped its id may be another process's.
        if let Ok(Some(status)) = child.try_wait() {
            panic!("cannot send {signal} to a process that has ended ({status}); {}", self.log_tail());
        }
        let pid = Pid::from_raw(child.id().cast_signed());
        kill(pid, signal).unwrap_or_else(|error| panic!("cannot send {signal} to {pid}: {error}"));
        pid
    }

    pub fn status(&self) -> Option<ExitStatus> {
        self.child().try_wait().expect("cannot ask after a child")
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        format!("{} ends:\n{}", self.log.display(), lines[lines.len().saturating_sub(20)..].join("\n"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn append_to(path: &Path) -> File {
    let file = File::options().create(true).append(true).open(path);
    file.unwrap_or_else(|error| panic!("cannot open {}: {error}", path.display()))
}

fn read(path: &Path) -> String {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
    String::from_utf8_lossy(&bytes).into_owned()
}
