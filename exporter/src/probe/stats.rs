//! The figures in a `srvr` reply, which every whitelist allows.

use super::{Srvr, Zxid};

/// One reply's view of the work that a server has done and has waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stats {
    pub zxid: Option<Zxid>,
    pub znodes: Option<u64>,
    /// Requests of its own clients that it has taken and not answered, reads and pings among them.
    pub outstanding: Option<u64>,
    /// Packets, those of the four-letter words among them.
    pub sent: Option<u64>,
}

impl Stats {
    pub fn new(srvr: &Srvr, reply: &str) -> Self {
        let number = |name| field(reply, name)?.parse().ok();
        Self { zxid: srvr.zxid, znodes: srvr.znodes, outstanding: number("Outstanding:"), sent: number("Sent:") }
    }

    pub fn has_outstanding(&self) -> bool {
        self.outstanding.is_some_and(|count| count > 0)
    }
}

fn field<'a>(reply: &'a str, name: &str) -> Option<&'a str> {
    reply.lines().find_map(|line| line.strip_prefix(name)).map(str::trim)
}

/// The keys that `mntr` has for each line's figures, which slashes separate.
const MNTR_KEYS: [(&str, &[&str]); 7] = [
    ("Latency min/avg/max:", &["min_latency", "avg_latency", "max_latency"]),
    ("Received:", &["packets_received"]),
    ("Sent:", &["packets_sent"]),
    ("Connections:", &["num_alive_connections"]),
    ("Outstanding:", &["outstanding_requests"]),
    ("Node count:", &["znode_count"]),
    ("Proposal sizes last/min/max:", &["last_proposal_size", "min_proposal_size", "max_proposal_size"]),
];

/// The figures as `mntr` would give them, so that they are the same metrics under any whitelist.
pub(crate) fn srvr_as_mntr(reply: &str) -> String {
    let lines = MNTR_KEYS.iter().filter_map(|(name, keys)| Some(keys.iter().zip(field(reply, name)?.split('/'))));
    lines.flatten().map(|(key, value)| format!("zk_{key}\t{value}\n")).collect()
}
