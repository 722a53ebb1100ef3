//! What a member has on disk, and the command that runs it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use super::{CLIENT_PORT, Config, Ensemble, Role};
use crate::servers::locate_with;
use crate::{locate, process};

/// One collector thread and no optimising compiler let dozens of members share two cores.
const JVM_FLAGS: &[&str] = &["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];

pub struct StoredConfig {
    pub config: Config,
    pub is_committed: bool,
    pub written: SystemTime,
}

impl Ensemble {
    /// The member's line for a dynamic file or a reconfig: `server.N=host:2888:3888:role;host:2181`.
    pub fn server_line(&self, id: u32, role: Role) -> String {
        if let Some(line) = self.options.server_line {
            return line(self, id, role);
        }
        let host = self.host(id);
        let client = match (self.options.static_client_port, self.options.on_hosts) {
            (true, _) => String::new(),
            (false, true) => format!(";{CLIENT_PORT}"),
            // A bare port would make the member listen on every address of the machine.
            (false, false) => format!(";{host}:{CLIENT_PORT}"),
        };
        format!("server.{id}={host}:2888:3888:{role}{client}")
    }

    /// What the member is called in server lines: its name if the ensemble is named, or else its IP address.
    pub fn host(&self, id: u32) -> String {
        if self.options.names.is_empty() {
            return self.ip(id);
        }
        self.options.names.get(&id).unwrap_or_else(|| panic!("id {id} is too high for a named ensemble")).clone()
    }

    /// Every config that the member has written down since `start_with`, committed or only proposed.
    pub fn stored_configs(&self, id: u32) -> Vec<StoredConfig> {
        let read = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let (version, text) = (name.strip_prefix("zoo.cfg.dynamic.")?, fs::read_to_string(file.path()).ok()?);
            // A proposal has its version inside, and a committed config in its name.
            let is_committed = version != "next";
            let config = Config::parse(&if is_committed { format!("version={version}\n{text}") } else { text })?;
            Some(StoredConfig { config, is_committed, written: file.metadata().ok()?.modified().ok()? })
        };
        fs::read_dir(self.conf_dir(id)).into_iter().flatten().flatten().filter_map(read).collect()
    }

    /// The JVMs resolve names from this file alone, so they never ask a DNS server.
    pub fn hosts_file(&self) -> PathBuf {
        self.dir.join("hosts")
    }

    /// The release of ZooKeeper that the members run.
    pub fn version(&self) -> String {
        locate_with("zookeeper", self.options.version.as_deref(), "ZOOKEEPER_VERSION")
    }

    pub(super) fn write_hosts(&self) {
        let names: String = self.options.names.iter().map(|(&id, name)| format!("{} {name}\n", self.ip(id))).collect();
        self.dir.write(self.hosts_file(), &format!("127.0.0.1 localhost\n{names}"));
    }

    pub(super) fn write_config(&self, id: u32, voters: &[u32], observers: &[u32]) {
        // ZooKeeper leaves versioned dynamic files here, and would pick up a pending `.next` one.
        remove_dir(self.conf_dir(id));
        let lines = |ids: &[u32], role| ids.iter().map(|&id| self.server_line(id, role) + "\n").collect::<String>();
        let membership = lines(voters, Role::Voter) + &lines(observers, Role::Observer);

        let mut settings = self.options.settings.clone();
        let mut default = |key: &str, value: String| {
            settings.entry(key.to_owned()).or_insert(value);
        };
        default("dataDir", self.data_dir(id).display().to_string());
        // This release loses writes by itself when members catch up by a DIFF (ZOOKEEPER-4925).
        if self.version() == "3.9.3" {
            default("forceSnapshotSync", "true".to_owned());
        }
        if !self.options.static_list {
            let dynamic = self.dir.write(self.conf_dir(id).join("zoo.cfg.dynamic"), &membership);
            default("dynamicConfigFile", dynamic.display().to_string());
        }
        // Whatever listener a test turns on stays on the member's own address.
        default("admin.serverAddress", self.ip(id));
        default("metricsProvider.httpHost", self.ip(id));
        if self.options.settings.contains_key("secureClientPort") {
            default("secureClientPortAddress", self.ip(id));
        }
        if self.options.static_client_port {
            default("clientPort", CLIENT_PORT.to_string());
            default("clientPortAddress", self.ip(id));
        }
        let settings: String = settings.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
        self.dir.write(
            self.conf_dir(id).join("zoo.cfg"),
            &(settings + if self.options.static_list { &membership } else { "" }),
        );
        self.dir.write(self.data_dir(id).join("myid"), &id.to_string());
    }

    pub(super) fn renumber(&self, host: u32, id: u32) {
        let dynamic = self.conf_dir(host).join("zoo.cfg.dynamic");
        let lines = fs::read_to_string(&dynamic).expect("the config has just been written");
        self.dir.write(dynamic, &lines.replace(&format!("server.{host}="), &format!("server.{id}=")));
        self.dir.write(self.data_dir(host).join("myid"), &id.to_string());
    }

    pub(super) fn remove_data(&self, id: u32) {
        remove_dir(self.data_dir(id).join("version-2"));
    }

    pub(super) fn command(&self, id: u32) -> Command {
        let config = self.conf_dir(id).join("zoo.cfg");
        assert!(config.exists(), "member {id} has never been started: use start_with");
        let java = locate("zookeeper", "JAVA");
        let mut command = match &self.network {
            Some(network) => network.command(id, java, self.dir.path()),
            None => process::command(java, self.dir.path()),
        };
        command.current_dir(self.dir.path()).args(JVM_FLAGS).arg(format!("-Xmx{}m", self.options.heap_megabytes));
        command.args(self.options.debuggable.then(|| self.debug_agent(id)));
        command.arg(format!("-Djdk.net.hosts.file={}", self.hosts_file().display()));
        command.args(self.options.properties.iter().map(|(key, value)| format!("-D{key}={value}")));
        command.env("CLASSPATH", locate_with("zookeeper", self.options.version.as_deref(), "ZOOKEEPER_CLASSPATH"));
        command.arg("org.apache.zookeeper.server.quorum.QuorumPeerMain").arg(config);
        command
    }

    pub(super) fn log_file(&self, id: u32) -> PathBuf {
        self.dir.join(format!("{id}.log"))
    }

    /// Holds zoo.cfg and the dynamic files.
    pub fn conf_dir(&self, id: u32) -> PathBuf {
        self.dir.join(format!("{id}/conf"))
    }

    /// A file beside the member's snapshots.
    pub(super) fn data_file(&self, id: u32, name: &str) -> PathBuf {
        self.data_dir(id).join("version-2").join(name)
    }

    /// Holds `myid` and `version-2`.
    pub fn data_dir(&self, id: u32) -> PathBuf {
        self.dir.join(format!("{id}/data"))
    }
}

fn remove_dir(dir: PathBuf) {
    if dir.exists() {
        fs::remove_dir_all(&dir).unwrap_or_else(|error| panic!("cannot remove {}: {error}", dir.display()));
    }
}
