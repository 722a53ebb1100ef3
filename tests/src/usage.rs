//! What a process costs, as Linux accounts for it.

use std::fs;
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
        let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).expect("the process is running").flatten();
        let targets = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
        Self {
            cpu: TICK * times.map(|ticks| ticks.parse::<u32>().expect("ticks are whole numbers")).sum(),
            resident_mib: mib("VmRSS:"),
            peak_mib: mib("VmHWM:"),
            sockets: targets.filter(|target| target.to_string_lossy().starts_with("socket:")).count(),
        }
    }
}
