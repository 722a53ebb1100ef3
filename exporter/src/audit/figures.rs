//! The few figures of a `mntr` reply that the rules need, in one pass and with no allocation.

use crate::probe::Mntr;

/// What a snapshot holds for each znode beside its path and data, which `approximate_data_size` leaves out.
const ZNODE_OVERHEAD: f64 = 76.0;

/// Counts and extremes are since the server started, or since `srst`. Sizes are in bytes.
/// The server's Prometheus provider ignores `srst`.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Figures {
    pub data_size: Option<f64>,
    pub znodes: Option<f64>,
    pub open_descriptors: Option<f64>,
    pub descriptor_limit: Option<f64>,
    pub largest_proposal: Option<f64>,
    pub largest_response: Option<f64>,
    pub rejected_connections: Option<f64>,
    pub unrecoverable_errors: Option<f64>,
    /// Only 3.4 has this in `mntr`, and it has no timings.
    pub fsyncs_over_threshold: Option<f64>,
    pub log_flushes: Option<f64>,
    pub fsync: Timing,
    pub snapshot_write: Timing,
    pub snapshot_load: Timing,
    pub follower_sync: Timing,
    pub observer_sync: Timing,
    pub pause: Timing,
}

/// In milliseconds.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Timing {
    pub count: Option<f64>,
    sum: Option<f64>,
    /// The maximum, or under the server's Prometheus provider, which has none, the highest recent quantile.
    high: Option<f64>,
}

impl Timing {
    pub fn mean(&self) -> Option<f64> {
        Some(self.sum? / self.count.filter(|count| *count >= 1.0)?)
    }

    /// The longest time that is known to have been reached. `None` if nothing has been timed.
    pub fn longest(&self) -> Option<f64> {
        self.mean().map(|mean| mean.max(self.high.unwrap_or_default()))
    }
}

impl Figures {
    pub fn read(reply: &str) -> Self {
        let mut figures = Self::default();
        for (key, value) in Mntr::lines(reply).filter_map(|line| Mntr::split(line.strip_prefix("zk_")?)) {
            if let Some(slot) = figures.slot(key) {
                // Nothing that a JVM counts exceeds a `long`, and so no sum or product of figures is infinite.
                let number = value.trim().parse().ok().filter(|number: &f64| number.abs() <= i64::MAX as f64);
                // ZooKeeper says -1 for a size that it has not met yet.
                *slot = number.map(|number| number.max(slot.unwrap_or_default())).or(*slot);
            }
        }
        figures
    }

    pub fn reads(key: &str) -> bool {
        key.strip_prefix("zk_").is_some_and(|key| Self::default().slot(key).is_some())
    }

    pub fn snapshot_size(&self) -> Option<f64> {
        Some(self.data_size? + self.znodes.unwrap_or_default() * ZNODE_OVERHEAD)
    }

    fn slot(&mut self, key: &str) -> Option<&mut Option<f64>> {
        Some(match key {
            "approximate_data_size" => &mut self.data_size,
            "znode_count" => &mut self.znodes,
            "open_file_descriptor_count" => &mut self.open_descriptors,
            "max_file_descriptor_count" => &mut self.descriptor_limit,
            "max_proposal_size" => &mut self.largest_proposal,
            "max_client_response_size" => &mut self.largest_response,
            "connection_rejected" => &mut self.rejected_connections,
            "unrecoverable_error_count" => &mut self.unrecoverable_errors,
            "fsync_threshold_exceed_count" => &mut self.fsyncs_over_threshold,
            "cnt_sync_processor_queue_flush_time_ms" | "sync_processor_queue_flush_time_ms_count" => {
                &mut self.log_flushes
            }
            _ => return self.timing_slot(key),
        })
    }

    fn timing_slot(&mut self, key: &str) -> Option<&mut Option<f64>> {
        if let Some(name) = key.strip_prefix("cnt_").or_else(|| key.strip_suffix("_count")) {
            Some(&mut self.timing(name)?.count)
        } else if let Some(name) = key.strip_prefix("sum_").or_else(|| key.strip_suffix("_sum")) {
            Some(&mut self.timing(name)?.sum)
        } else {
            let quantile = || key.strip_suffix("\"}")?.split_once('{').map(|(name, _)| name);
            Some(&mut self.timing(key.strip_prefix("max_").or_else(quantile)?)?.high)
        }
    }

    fn timing(&mut self, name: &str) -> Option<&mut Timing> {
        Some(match name {
            "fsynctime" => &mut self.fsync,
            "snapshottime" => &mut self.snapshot_write,
            "startup_snap_load_time" => &mut self.snapshot_load,
            "follower_sync_time" => &mut self.follower_sync,
            "observer_sync_time" => &mut self.observer_sync,
            "jvm_pause_time_ms" => &mut self.pause,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn both_dialects_give_the_same_timing(count in 1u32.., sum: u32, high: u32) {
            let plain = format!("zk_max_fsynctime\t{high}\nzk_cnt_fsynctime\t{count}\nzk_sum_fsynctime\t{sum}\n");
            let prometheus = format!(
                "zk_fsynctime{{quantile=\"0.5\"}}\t{high:E}\nzk_fsynctime{{quantile=\"0.9\"}}\tNaN\n\
                 zk_fsynctime_count\t{count}.0\nzk_fsynctime_sum\t{sum}.0\n"
            );
            prop_assert_eq!(Figures::read(&plain).fsync.mean(), Some(f64::from(sum) / f64::from(count)));
            prop_assert_eq!(Figures::read(&plain), Figures::read(&prometheus));
        }

        #[test]
        fn any_values_give_a_finite_time_or_none(values in ["(-?[0-9.]{0,22}(E-?[0-9]{1,3})?|inf|NaN|\\PC{0,4})"; 3]) {
            let [count, sum, high] = values;
            let reply = format!("zk_cnt_fsynctime\t{count}\nzk_sum_fsynctime\t{sum}\nzk_max_fsynctime\t{high}");
            prop_assert!(Figures::read(&reply).fsync.longest().is_none_or(|time| time.is_finite() && time >= 0.0));
        }

        #[test]
        fn no_znode_name_passes_for_a_figure(name in "(fsynctime|proposal_size|_count|_sum|[{}\"= ]|\\PC){0,4}") {
            let reply = format!(
                "zk_max_{name}_write_per_namespace\t9\nzk_cnt_{name}_read_per_namespace\t9\n\
                 zk_write_per_namespace{{key=\"{name}\",quantile=\"0.5\"}}\t9\n"
            );
            prop_assert_eq!(Figures::read(&reply), Figures::default());
        }
    }
}
