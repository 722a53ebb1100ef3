//! Runs a program under the memory limit that the chart ships.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use zk_lab::Program;

const VALUES: &str = include_str!("../../../../deploy/chart/values.yaml");

pub fn limit_mib() -> u64 {
    let limit = VALUES.split_once("limits: {memory: ").and_then(|(_, rest)| rest.split_once("Mi")?.0.parse().ok());
    limit.expect("the chart has a memory limit in Mi")
}

/// A memory cgroup below our own, removed when dropped.
pub struct Cgroup(PathBuf);

impl Cgroup {
    /// `None` where this process may not make one, or may not limit it.
    pub fn new() -> Option<Self> {
        let own = fs::read_to_string("/proc/self/cgroup").ok()?;
        let version_1 = own.lines().find_map(|line| Some(("memory", line.split_once(":memory:")?.1, "limit_in_bytes")));
        let version_2 = own.lines().find_map(|line| Some(("", line.strip_prefix("0::")?, "max")));
        let (mount, path, file) = version_1.or(version_2)?;
        let parent = Path::new("/sys/fs/cgroup").join(mount).join(path.trim_start_matches('/'));
        let cgroup = Self(TempDir::with_prefix_in("zk-bench-", parent).ok()?.keep());
        fs::write(cgroup.0.join(format!("memory.{file}")), (limit_mib() << 20).to_string()).ok()?;
        Some(cgroup)
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.0);
    }
}

pub struct Capped {
    // Fields are dropped in order, and only an empty cgroup can be removed.
    pub program: Program,
    _cgroup: Option<Cgroup>,
}

impl Capped {
    /// For a program that others start. What it has taken so far does not count against the cap.
    pub fn adopt(program: Program) -> Self {
        let cgroup = Cgroup::new();
        if let Some(Cgroup(path)) = &cgroup {
            fs::write(path.join("cgroup.procs"), program.id().to_string()).expect("cannot move it into its cgroup");
        }
        Self { program, _cgroup: cgroup }
    }

    /// `command` is split at its spaces.
    pub async fn start(command: &str, open_files: Option<u32>) -> Self {
        let (cgroup, (name, args)) = (Cgroup::new(), command.split_once(' ').expect("a command has flags"));
        let join = cgroup.iter().map(|Cgroup(path)| format!("echo $$ >'{}/cgroup.procs' && ", path.display()));
        let limit = open_files.iter().map(|count| format!("ulimit -n {count} && "));
        let script = join.chain(limit).collect::<String>() + r#"exec "$0" "$@""#;
        let path = Program::path(name).display().to_string();
        let args = ["-c", &script, &path].into_iter().chain(args.split_whitespace());
        Self { program: Program::launch("/bin/sh", args, &[], "--web.listen-address").await, _cgroup: cgroup }
    }

    pub fn report(&self, what: &str, outcome: &str) {
        let memory = match self.program.is_running().then(|| self.program.usage().peak_mib) {
            Some(peak) if peak <= limit_mib() as f64 => format!("{peak:.0} MiB"),
            Some(peak) => format!("{peak:.0} MiB, MISSED"),
            None => "killed, MISSED".to_owned(),
        };
        println!("  {what}: {memory}; {outcome}");
    }
}
