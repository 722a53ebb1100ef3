//! What a process costs, as Linux accounts for it.

use std::collections::BTreeSet;
use std::fs;
use std::net::SocketAddr;
use std::time::Duration;

/// `/proc` counts in hundredths of a second on every architecture.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Of all threads, in the program and in the kernel, since it started.
    pub cpu: Duration,
    pub resident_mib: f64,
    pub peak_mib: f64,
    pub sockets: usize,
    pub threads: usize,
}

impl Usage {
    pub(crate) fn of(pid: u32) -> Self {
        let read = |file| fs::read_to_string(format!("/proc/{pid}/{file}")).expect("the process is running");
        let (stat, status) = (read("stat"), read("status"));
        // The name comes first, in parentheses, and may hold spaces.
        let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
        let mib = |key: &str| {
            let kib = status.lines().find_map(|line| line.strip_prefix(key)?.trim().strip_suffix(" kB"));
            kib.and_then(|kib| kib.parse::<f64>().ok()).expect("a running process has memory") / 1024.0
        };
        Self {
            cpu: TICK * times.map(|ticks| ticks.parse::<u32>().expect("ticks are whole numbers")).sum(),
            resident_mib: mib("VmRSS:"),
            peak_mib: mib("VmHWM:"),
            sockets: socket_inodes(pid).len(),
            threads: fs::read_dir(format!("/proc/{pid}/task")).expect("the process is running").count(),
        }
    }
}

fn socket_inodes(pid: u32) -> BTreeSet<String> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).expect("the process is running").flatten();
    let targets = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
    targets
        .filter_map(|target| Some(target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.to_owned()))
        .collect()
}

pub(crate) fn connections(pid: u32, peer: SocketAddr) -> usize {
    let SocketAddr::V4(peer) = peer else { panic!("the lab's servers have IPv4 addresses") };
    let peer = format!("{:08X}:{:04X}", u32::from_ne_bytes(peer.ip().octets()), peer.port());
    let mut own = socket_inodes(pid);
    let table = fs::read_to_string(format!("/proc/{pid}/net/tcp")).expect("the process is running");
    let rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    // The table changes while it is read, and can show a row twice.
    rows.filter(|row| row[2] == peer && own.remove(row[9])).count()
}
