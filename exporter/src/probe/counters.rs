//! The counters in `mntr` that tell something when two probes are compared. Servers have them from 3.6 on.

use super::Mntr;

/// How many requests have entered a queue, and how many have left it, since the process began or since `srst`.
///
/// The two can differ for good while nothing waits: a reconfig is a proposal and no commit, and a queue is dropped
/// with its leader. They are also read at different instants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Queue {
    pub entered: u64,
    pub left: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counters {
    /// Requests for the leader's `ProcessThread`.
    pub prep: Option<Queue>,
    /// Transactions for the `SyncThread`, which writes the log.
    pub log: Option<Queue>,
    /// The leader's proposals, which leave when a quorum has acknowledged them.
    pub proposals: Option<Queue>,
    pub rejected_connections: Option<u64>,
    /// How many learners' connections the leader has closed. From 3.7 on.
    pub closed_learners: Option<u64>,
}

impl Counters {
    pub fn of(mntr: &Mntr) -> Self {
        let mut values = [None; 8];
        for (key, value) in Mntr::lines(&mntr.text).filter_map(Mntr::split) {
            let Some(index) = Self::index(key) else { continue };
            let number = value.trim().parse::<f64>().ok().filter(|number| number.is_finite());
            values[index] = values[index].or(number.map(|number| number as u64));
        }
        let queue = |index: usize| Some(Queue { entered: values[index]?, left: values[index + 1]? });
        Self {
            prep: queue(0),
            log: queue(2),
            proposals: queue(4),
            rejected_connections: values[6],
            closed_learners: values[7],
        }
    }

    /// The server's Prometheus provider has the second spelling, and prints floats.
    fn index(key: &str) -> Option<usize> {
        Some(match key {
            "zk_prep_processor_request_queued" => 0,
            "zk_cnt_prep_processor_queue_time_ms" | "zk_prep_processor_queue_time_ms_count" => 1,
            "zk_sync_processor_request_queued" => 2,
            "zk_cnt_sync_processor_queue_time_ms" | "zk_sync_processor_queue_time_ms_count" => 3,
            "zk_proposal_count" => 4,
            "zk_commit_count" => 5,
            "zk_connection_rejected" => 6,
            "zk_cnt_socket_closing_time" | "zk_socket_closing_time_count" => 7,
            _ => return None,
        })
    }
}
