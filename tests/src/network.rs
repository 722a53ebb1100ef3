//! Hosts of our own, each a network namespace, and the partitions between them.
//!
//! The process that calls [`enter_private_network`] is their router. Nothing here touches the machine's own network.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::net::Ipv4Addr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::{env, fs};

use crate::process::{self, Process};
use crate::scratch::Scratch;
use crate::{Subnet, eventually, locate};

/// The namespace that we came from, which tells the second start from the first.
const OUTER: &str = "ZK_LAB_OUTER_NETWORK";
/// The source of all that the router's programs send to a host.
const ROUTER: Ipv4Addr = Ipv4Addr::new(192, 168, 0, 1);

static IS_PRIVATE: AtomicBool = AtomicBool::new(false);

/// Starts this program again in network and mount namespaces of its own, and returns there. Call it first in
/// `main`, with every server installed: nothing can be fetched from inside.
pub fn enter_private_network() {
    let here = namespace("self");
    if env::var_os(OUTER).is_none_or(|outer| outer == here) {
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--net", "--mount", "--"]).env(OUTER, here);
        command.arg(env::current_exe().expect("cannot find the current executable"));
        let error = command.args(env::args_os().skip(1)).exec();
        panic!("cannot run unshare, which is part of util-linux: {error}");
    }
    IS_PRIVATE.store(true, Ordering::Relaxed);
    fs::write("/proc/sys/net/ipv4/ip_forward", "1").expect("cannot turn forwarding on");
    ip(None, &format!("link set lo up\naddress add {ROUTER} dev lo\naddress add {} dev lo", Network::WITNESS));
    // The client library spins for ever without a route, which a host takes along when it goes.
    ip(
        None,
        "link add sink type veth peer name drain\nlink set sink up\nlink set drain up\nroute add default dev sink",
    );
}

/// Dropping it removes the hosts.
pub struct Network {
    hosts: BTreeMap<u32, (Ipv4Addr, Process)>,
    _dir: Scratch,
}

impl Network {
    /// An address of the router that no partition cuts off.
    pub(crate) const WITNESS: Ipv4Addr = Ipv4Addr::new(192, 168, 0, 2);

    pub(crate) async fn new(subnet: &Subnet, count: u32) -> Self {
        static LINKS: AtomicU32 = AtomicU32::new(0);
        let (dir, mut hosts) = (Scratch::new("network"), BTreeMap::new());
        for id in 1..=count {
            let mut command = process::command("unshare", dir.path());
            command.args(["--net", "--", "sleep", "infinity"]);
            let (address, holder) = (subnet.ip(id), Process::start(command, &dir.join("hosts.log")));
            eventually("a host to have its namespace", async || {
                holder.assert_running("unshare");
                (namespace(&holder.id().to_string()) != namespace("self")).then_some(())
            })
            .await;
            let link = format!("host{}", LINKS.fetch_add(1, Ordering::Relaxed));
            let (pair, route) =
                (format!("peer name eth0 netns {}", holder.id()), format!("{address} dev {link} src {ROUTER}"));
            ip(None, &format!("link add {link} type veth {pair}\nlink set {link} up\nroute add {route}"));
            let route = format!("route add default via {ROUTER} dev eth0 onlink");
            ip(Some(&holder), &format!("link set lo up\naddress add {address} dev eth0\nlink set eth0 up\n{route}"));
            hosts.insert(id, (address, holder));
        }
        Self { hosts, _dir: dir }
    }

    /// Like [`process::command`], on that host.
    pub(crate) fn command(&self, id: u32, program: impl AsRef<OsStr>, home: &Path) -> Command {
        command(Some(&self.hosts[&id].1), program, home)
    }

    /// Starts or stops dropping, silently, what each of `from` sends to each of `to`. Partitions that overlap need
    /// different tags.
    pub fn cut(&self, tag: u16, from: &[u32], to: &[u32], is_cut: bool) {
        let (verb, priority) = (verb(is_cut), u32::from(tag) + 1);
        let pairs = from.iter().flat_map(|from| to.iter().map(move |to| (self.hosts[from].0, self.hosts[to].0)));
        let rules: Vec<_> =
            pairs.map(|(from, to)| format!("rule {verb} from {from} to {to} blackhole priority {priority}")).collect();
        ip(None, &rules.join("\n"));
    }

    /// From now on drops, silently, what any host sends to this TCP port of each of `to`.
    pub fn block_port(&self, to: &[u32], port: u16) {
        let rule = |to| format!("rule add to {} ipproto tcp dport {port} blackhole priority 1", self.hosts[to].0);
        ip(None, &to.iter().map(rule).collect::<Vec<_>>().join("\n"));
    }

    /// From now on the router's programs cannot even try to connect to this host.
    pub fn unroute(&self, id: u32) {
        ip(None, &format!("route replace unreachable {}", self.hosts[&id].0));
    }

    /// Starts or stops hiding a host from the router's programs. The other hosts and the witness still reach it.
    pub fn hide(&self, id: u32, is_hidden: bool) {
        ip(Some(&self.hosts[&id].1), &format!("route {} blackhole {ROUTER}", verb(is_hidden)));
    }
}

pub(crate) fn assert_private() {
    assert!(IS_PRIVATE.load(Ordering::Relaxed), "call enter_private_network first");
}

fn verb(is_on: bool) -> &'static str {
    if is_on { "add" } else { "delete" }
}

fn namespace(process: &str) -> PathBuf {
    fs::read_link(format!("/proc/{process}/ns/net")).expect("a running process has a network namespace")
}

fn command(host: Option<&Process>, program: impl AsRef<OsStr>, home: &Path) -> Command {
    let Some(host) = host else { return process::command(program, home) };
    let mut command = process::command("nsenter", home);
    command.arg(format!("--net=/proc/{}/ns/net", host.id())).arg("--").arg(program);
    command
}

/// Runs lines of `ip` on a host, or on the router.
fn ip(host: Option<&Process>, lines: &str) {
    assert_private();
    let mut command = command(host, locate("iproute2", "IP"), Path::new("/"));
    command.args(["-batch", "-"]);
    let output = process::run(command, Some(&format!("{lines}\n")));
    assert!(output.success, "ip failed on:\n{lines}\n{}", output.stderr);
}
