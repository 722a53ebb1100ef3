//! A ZooKeeper ensemble of real processes, and the ways in which its members can fail.

mod builder;
mod config;
mod damage;
mod files;
mod jdwp;
mod session;
mod stops;
mod sync;
mod threads;
mod words;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

pub use builder::Builder;
pub use config::{Config, Role};
pub use damage::Damage;
pub use files::StoredConfig;
pub(crate) use session::connect;
pub use stops::Stop;

use crate::process::Process;
use crate::scratch::Scratch;
use crate::{Network, Subnet, Usage};

pub(crate) const CLIENT_PORT: u16 = 2181;

/// Member N listens on 127.x.y.N, on the usual ports. Dropping the ensemble kills its members.
pub struct Ensemble {
    // Fields are dropped in order: the processes must go before their files and their addresses.
    members: Mutex<BTreeMap<u32, Member>>,
    live_addresses: watch::Sender<Vec<String>>,
    stops: Mutex<Vec<Stop>>,
    options: Builder,
    network: Option<Network>,
    dir: Scratch,
    subnet: Subnet,
}

struct Member {
    process: Process,
    frozen: bool,
    /// Whether it is meant to be down, so that no supervisor starts it.
    is_stopped: bool,
    debugger: Option<jdwp::Debugger>,
}

impl Ensemble {
    pub fn builder() -> Builder {
        Builder::new()
    }

    /// That many voters, all serving.
    pub async fn start(voters: u32) -> Self {
        Self::builder().voters(voters).start().await
    }

    /// Three members that all serve, of which only member 1 votes.
    pub async fn divergent() -> Self {
        Self::builder().divergent().start().await
    }

    fn new(options: Builder, subnet: Subnet, network: Option<Network>) -> Self {
        let ensemble = Self {
            members: Mutex::default(),
            live_addresses: watch::Sender::default(),
            stops: Mutex::default(),
            options,
            network,
            dir: Scratch::new("ensemble"),
            subnet,
        };
        ensemble.write_hosts();
        ensemble
    }

    pub fn network(&self) -> &Network {
        self.network.as_ref().expect("the ensemble was not started on hosts")
    }

    pub(crate) fn is_on_hosts(&self) -> bool {
        self.network.is_some()
    }

    pub fn ip(&self, id: u32) -> String {
        self.subnet.ip(id).to_string()
    }

    /// `ip:2181`.
    pub fn address(&self, id: u32) -> String {
        format!("{}:{CLIENT_PORT}", self.ip(id))
    }

    /// A connect string.
    pub fn addresses(&self, ids: &[u32]) -> String {
        ids.iter().map(|&id| self.address(id)).collect::<Vec<_>>().join(",")
    }

    /// Starts a member, new or old, on a dynamic file with this membership. Kills it first if it runs, keeps its data,
    /// and does not wait for it to serve.
    pub fn start_with(&self, id: u32, voters: &[u32], observers: &[u32]) {
        self.stop(id);
        self.write_config(id, voters, observers);
        self.restart(id);
    }

    /// Stops a member, adds lines to its dynamic file, raises that file's version by `raise`, and starts it.
    pub fn start_edited(&self, id: u32, lines: &[String], raise: u64) {
        self.stop(id);
        self.edit_config(id, lines, raise);
        self.restart(id);
    }

    /// Starts a server with the id of another at the address of `host`, beside `others` as voters.
    pub fn start_as(&self, host: u32, id: u32, others: &[u32]) {
        self.write_config(host, &[others, &[host]].concat(), &[]);
        self.renumber(host, id);
        self.restart(host);
    }

    /// Starts a member on the data and config that it has. Kills it first if it runs, and does not wait for it to serve.
    pub fn restart(&self, id: u32) {
        self.restart_if(id, |_| true);
    }

    /// Starts a member whose process has ended, unless it was stopped. Says whether it did.
    pub(crate) fn restart_if_exited(&self, id: u32) -> bool {
        self.restart_if(id, |member| member.is_some_and(|it| !it.is_stopped && !it.process.is_running()))
    }

    fn restart_if(&self, id: u32, is_due: impl FnOnce(Option<&Member>) -> bool) -> bool {
        // Under one lock, since a supervisor's thread may stop or start the same member.
        let mut members = self.members();
        if !is_due(members.get(&id)) {
            return false;
        }
        members.remove(&id);
        let process = Process::start(self.command(id), &self.log_file(id));
        members.insert(id, Member { process, frozen: false, is_stopped: false, debugger: None });
        drop(members);
        self.publish();
        true
    }

    /// Sends SIGKILL, and returns when the process has gone. It stays stopped, as if its host were down.
    pub fn kill(&self, id: u32) {
        self.with_member(id, |member| {
            member.process.kill();
            member.is_stopped = true;
        });
        self.publish();
    }

    /// Sends SIGKILL if the member still has this process. A supervisor starts it again.
    pub fn crash(&self, id: u32, pid: u32) {
        if let Some(member) = self.members().get(&id).filter(|member| member.process.id() == pid) {
            member.process.kill();
        }
        self.publish();
    }

    /// Sends SIGSTOP. The member still accepts connections, and never answers.
    pub fn freeze(&self, id: u32) {
        assert!(self.try_freeze(id, true), "member {id} does not run");
    }

    pub fn thaw(&self, id: u32) {
        assert!(self.try_freeze(id, false), "member {id} does not run");
    }

    /// Freezes or thaws a member that a supervisor may have stopped. Says whether it runs.
    pub fn try_freeze(&self, id: u32, is_frozen: bool) -> bool {
        let runs = self.members().get_mut(&id).filter(|member| member.process.is_running()).is_some_and(|member| {
            if is_frozen {
                member.process.freeze()
            } else {
                member.process.thaw()
            }
            member.frozen = is_frozen;
            true
        });
        self.publish();
        runs
    }

    /// Kills the member, and deletes its snapshots, transaction logs and epochs. Its id and config stay.
    pub fn wipe(&self, id: u32) {
        self.damage(id, Damage::Wiped);
    }

    /// Whether the process exists, frozen or not.
    pub fn is_running(&self, id: u32) -> bool {
        self.pid(id).is_some()
    }

    pub fn pid(&self, id: u32) -> Option<u32> {
        self.members().get(&id).filter(|member| member.process.is_running()).map(|member| member.process.id())
    }

    /// All that the member has logged, through every restart.
    pub fn log(&self, id: u32) -> String {
        self.with_member(id, |member| member.process.log())
    }

    /// For [`crate::keep_logs`], each under the name `PREFIX-ID`.
    pub fn logs(&self, ids: &[u32], prefix: &str) -> Vec<(String, String)> {
        ids.iter().map(|&id| (format!("{prefix}-{id}"), self.log(id))).collect()
    }

    pub fn usage(&self, id: u32) -> Usage {
        self.with_member(id, |member| Usage::of(member.process.id()))
    }

    /// Follows the addresses of the members that are neither killed nor frozen.
    pub(crate) fn live_addresses(&self) -> watch::Receiver<Vec<String>> {
        self.live_addresses.subscribe()
    }

    fn live(&self) -> Vec<u32> {
        let members = self.members();
        members.iter().filter(|(_, member)| !member.frozen && member.process.is_running()).map(|(&id, _)| id).collect()
    }

    fn publish(&self) {
        self.live_addresses.send_replace(self.live().into_iter().map(|id| self.address(id)).collect());
    }

    fn stop(&self, id: u32) {
        self.members().remove(&id);
    }

    fn assert_running(&self, id: u32) {
        self.with_member(id, |member| member.process.assert_running(&format!("member {id}")));
    }

    fn with_member<T>(&self, id: u32, action: impl FnOnce(&mut Member) -> T) -> T {
        action(self.members().get_mut(&id).unwrap_or_else(|| panic!("member {id} has never been started")))
    }

    fn members(&self) -> MutexGuard<'_, BTreeMap<u32, Member>> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
