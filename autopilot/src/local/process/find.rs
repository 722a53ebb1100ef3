//! Whether the member runs: by a server's command line, or else by who listens on its ports.
//!
//! From a container that shares neither processes nor network with the server, neither shows.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use zk_exporter::discover::{Address, Host};

use super::jvm::Jvm;
use super::socket_table::{self, Port, Ports, Socket, summarize};
use crate::layers::local::config::Installation;
use crate::layers::local::disk::name_of;
use crate::layers::local::resolve::addresses_of;
use crate::layers::model::ServerProcess;

const OURSELVES: &str = "/proc/self";

impl Installation {
    /// Also a process that is frozen or still starting. Where it cannot be told whether one runs, there is one.
    pub fn process(&self) -> Option<ServerProcess> {
        self.find_process().map(|(process, _)| process)
    }

    /// With the end of a sentence that says how it is known.
    pub(in crate::layers::local) fn find_process(&self) -> Option<(ServerProcess, String)> {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        let found = |uid: String, has_pid, sockets, how: String| {
            Some((ServerProcess { uid: format!("{}/{uid}", boot.trim()), has_pid, sockets }, how))
        };
        let unknown = |why: &str| found("unknown".to_owned(), false, None, format!("may be running: {why}"));
        let Ok(jvms) = Jvm::all() else { return unknown("/proc cannot be read") };
        let ports = self.ports();
        if let Some(jvm) = self.own_jvm(&jvms) {
            let (pid, table) = (name_of(&jvm.directory), socket_table::read(&jvm.directory));
            let sockets = table.ok().and_then(|table| summarize(&table, &ports, jvm.sockets().as_ref()));
            return found(format!("{pid}/{}", jvm.started), true, sockets, format!("runs as process {pid}"));
        }
        let Ok(table) = socket_table::read(Path::new(OURSELVES)) else { return unknown("no socket can be seen") };
        // The client port comes first: it stays open for the life of the process, and the election port does not.
        let mut listeners =
            ports.client.iter().chain(&ports.election).flat_map(|port| listeners(&table, port)).peekable();
        let others = if listeners.peek().is_some() { self.others_sockets(&jvms) } else { BTreeSet::new() };
        // A socket that has gone since was that of a server that has exited, and so no longer shows as its owner.
        let is_still_open = |socket: &Socket| {
            socket_table::read(Path::new(OURSELVES))
                .ok()
                .is_none_or(|now| now.iter().any(|it| it.inode == socket.inode))
        };
        if let Some(socket) = listeners.find(|socket| !others.contains(&socket.inode) && is_still_open(socket)) {
            let how = format!("seems to run: something listens on {}", socket.local);
            return found(format!("socket/{}", socket.inode), false, summarize(&table, &ports, None), how);
        }
        if let Some(why) = self.doubt_among(&jvms) {
            return unknown(&why);
        }
        // With `hidepid`, other users' processes are missing, and so is the first.
        let is_blind = ports.client.is_empty() && ports.election.is_empty() && !Path::new("/proc/1/stat").exists();
        if is_blind { unknown("other users' processes are hidden, and its ports are not known") } else { None }
    }

    /// Why the member would still seem to run once it has stopped, if it would.
    pub(in crate::layers::local) fn doubt_of_stop(&self) -> Option<String> {
        Jvm::all().map_or_else(|_| Some("/proc cannot be read".to_owned()), |jvms| self.doubt_among(&jvms))
    }

    fn doubt_among(&self, jvms: &[Jvm]) -> Option<String> {
        let jvm = jvms.iter().find(|jvm| jvm.uses(self).is_none())?;
        Some(format!("the config of ZooKeeper's process {} cannot be read", name_of(&jvm.directory)))
    }

    /// The value of a `-D` flag of the running server.
    pub(in crate::layers::local) fn jvm_property(&self, name: &str) -> Option<String> {
        let (jvms, start) = (Jvm::all().ok()?, format!("-D{name}="));
        self.own_jvm(&jvms)?.arguments.iter().rev().find_map(|it| Some(it.strip_prefix(&start)?.to_owned()))
    }

    /// Whether a server that runs on other files listens at `address`.
    pub(in crate::layers::local) fn is_another_servers(&self, address: &Address) -> bool {
        let (table, port) =
            (socket_table::read(Path::new(OURSELVES)).unwrap_or_default(), port(&address.host, address.port));
        let others = self.others_sockets(&Jvm::all().unwrap_or_default());
        listeners(&table, &port).any(|socket| others.contains(&socket.inode))
    }

    /// A wrapper such as `sudo` has the same arguments, and started earlier.
    fn own_jvm<'a>(&self, jvms: &'a [Jvm]) -> Option<&'a Jvm> {
        let own = jvms.iter().filter(|jvm| jvm.uses(self) == Some(true));
        own.max_by_key(|jvm| (jvm.started, name_of(&jvm.directory).parse::<u32>().ok()))
    }

    fn others_sockets(&self, jvms: &[Jvm]) -> BTreeSet<u64> {
        jvms.iter().filter(|jvm| jvm.uses(self) == Some(false)).filter_map(Jvm::sockets).flatten().collect()
    }

    fn ports(&self) -> Ports {
        let own = self.files.own_line().into_iter().flat_map(|line| &line.peers);
        let others =
            self.files.config.iter().flat_map(|it| it.servers.values()).filter(|it| Some(it.id) != self.files.id);
        Ports {
            client: self.files.client_addresses.iter().map(|address| port(&address.host, address.port)).collect(),
            election: own.map(|peer| port(&peer.host, peer.election_port)).collect(),
            others_election: others.filter_map(|server| Some(server.peers.first()?.election_port)).collect(),
        }
    }
}

fn port(host: &Host, number: u16) -> Port {
    Port { number, ips: if host.is_wildcard() { Vec::new() } else { addresses_of(host) } }
}

fn listeners<'a>(table: &'a [Socket], port: &'a Port) -> impl Iterator<Item = &'a Socket> {
    table.iter().filter(|socket| socket.is_listening && port.matches(socket.local))
}
