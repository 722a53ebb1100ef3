//! The product's binaries, run as a user would run them.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitStatus;

use crate::process::{self, Output, Process};
use crate::scratch::Scratch;
use crate::{Subnet, Usage, eventually_ok, exposition, http};

/// Not the product's default, which a copy running on this machine would hold on every address.
const PORT: u16 = 19140;

/// A product binary that serves HTTP, killed when dropped.
pub struct Program {
    name: String,
    address: SocketAddr,
    process: Process,
    _home: Scratch,
    _subnet: Subnet,
}

impl Program {
    /// Runs a binary to its end, which must come within a minute. Blocks the thread.
    pub fn run(name: &str, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Output {
        Self::run_with(name, args, &[])
    }

    /// Like [`Program::run`], with these environment variables.
    pub fn run_with(name: &str, args: impl IntoIterator<Item = impl AsRef<OsStr>>, env: &[(&str, &str)]) -> Output {
        let home = Scratch::new(name);
        let mut command = process::command(Self::path(name), home.path());
        command.args(args).envs(env.iter().copied());
        process::run(command, None)
    }

    /// Starts a binary on a loopback address of its own, and waits until it is healthy.
    ///
    /// It inherits no settings from our environment, and its `HOME` is an empty directory unless `env` gives one.
    pub async fn serve(name: &str, args: impl IntoIterator<Item = impl AsRef<OsStr>>, env: &[(&str, &str)]) -> Self {
        let program = Self::launch(name, args, env, "--web.listen-address").await;
        eventually_ok(&format!("{name} to be healthy"), async || program.fetch("/healthz").await).await;
        program
    }

    /// Like [`Program::serve`], but gives the address as `flag`, and waits only until the port is open.
    /// `name` may be the absolute path of someone else's program.
    pub async fn launch(
        name: &str,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        env: &[(&str, &str)],
        flag: &str,
    ) -> Self {
        let (home, subnet) = (Scratch::new("program"), Subnet::claim());
        let address = SocketAddr::from((subnet.ip(1), PORT));
        let mut command = process::command(Self::path(name), home.path());
        command.args(args).arg(flag).arg(address.to_string()).envs(env.iter().copied());
        let process = Process::start(command, &home.join("output.log"));
        eventually_ok(&format!("{name} to listen"), async || {
            process.assert_running(name);
            tokio::net::TcpStream::connect(address).await.map_err(|error| error.to_string())
        })
        .await;
        Self { name: name.to_owned(), address, process, _home: home, _subnet: subnet }
    }

    /// Cargo puts binaries beside the demo, and one level above tests. `ZK_LAB_PROGRAMS` names another folder.
    pub fn path(name: &str) -> PathBuf {
        if let Some(folder) = std::env::var_os("ZK_LAB_PROGRAMS") {
            return PathBuf::from(folder).join(name);
        }
        let current = std::env::current_exe().expect("cannot find the current executable");
        let found = current.ancestors().skip(1).take(2).map(|dir| dir.join(name)).find(|path| path.is_file());
        found.unwrap_or_else(|| panic!("no {name} near {}: run `cargo build --workspace` first", current.display()))
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Waits until the log has `text`.
    pub async fn await_log(&self, text: &str) {
        let check = async || Some(self.log()).filter(|log| !log.contains(text)).map_or(Ok(()), Err);
        eventually_ok(&format!("{} to log {text:?}", self.name), check).await;
    }

    /// Sends SIGHUP.
    pub fn hang_up(&self) {
        self.process.hang_up();
    }

    /// `http://ip:port`, with no trailing slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The status and the body.
    pub async fn get(&self, path: &str) -> (u16, String) {
        self.request("GET", path, &[], "").await
    }

    /// The status and the body.
    pub async fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        http::request(self.address, method, path, headers, body).await.unwrap_or_else(|error| {
            self.process.assert_running(&self.name);
            panic!("{method} {path} of {} failed: {error}", self.name)
        })
    }

    /// The sum over the series that have these labels, or `None` if there is no such series.
    pub async fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let text = self.fetch("/metrics").await.unwrap_or_else(|error| panic!("cannot scrape {}: {error}", self.name));
        exposition::sum(&text, name, labels)
    }

    /// Waits until [`Program::metric`] gives `value`.
    pub async fn await_metric(&self, name: &str, labels: &[(&str, &str)], value: impl Into<f64>) {
        let value = value.into();
        eventually_ok(&format!("{name}{labels:?} of {} to be {value}", self.name), async || {
            let text = self.fetch("/metrics").await?;
            if exposition::sum(&text, name, labels) == Some(value) {
                return Ok(());
            }
            let series: Vec<_> = exposition::series(&text, name).collect();
            Err(format!("the last scrape had {} series of that name\n{}", series.len(), series.join("\n")))
        })
        .await;
    }

    /// Standard output and standard error so far.
    pub fn log(&self) -> String {
        self.process.log()
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn usage(&self) -> Usage {
        Usage::of(self.process.id())
    }

    pub fn connections_to(&self, peer: SocketAddr) -> usize {
        crate::usage::connections(self.process.id(), peer)
    }

    pub fn is_running(&self) -> bool {
        self.process.is_running()
    }

    pub fn kill(&self) {
        self.process.kill();
    }

    pub fn freeze(&self) {
        self.process.freeze();
    }

    pub fn thaw(&self) {
        self.process.thaw();
    }

    /// Sends SIGTERM and waits for the exit.
    pub fn terminate(&self) -> ExitStatus {
        self.process.terminate()
    }

    async fn fetch(&self, path: &str) -> Result<String, String> {
        self.process.assert_running(&self.name);
        match http::request(self.address, "GET", path, &[], "").await {
            Ok((200, body)) => Ok(body),
            Ok((status, body)) => Err(format!("{path} gave {status}: {body}")),
            Err(error) => Err(format!("{path}: {error}")),
        }
    }
}
