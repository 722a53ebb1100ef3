//! Whether a process that lives through every schedule grows.

use zk_lab::Program;

/// A probe that is under way has sockets and tasks of its own, so the least of several readings counts.
const READINGS: usize = 10;

/// Fewer schedules show only the warming up.
const LEAST_SCHEDULES: usize = 9;

pub const MEASURES: [&str; 3] = ["MiB", "tasks", "sockets"];

/// In the order of [`MEASURES`].
#[derive(Clone, Copy)]
pub struct Footprint([f64; 3]);

impl Footprint {
    pub async fn of(program: &Program) -> Self {
        let mut least = [f64::INFINITY; 3];
        for _ in 0..READINGS {
            let tasks = program.metric("zookeeper_exporter_tasks", &[]).await.expect("both programs count their tasks");
            let usage = program.usage();
            let reading = [usage.resident_mib, tasks, usage.sockets as f64];
            least = std::array::from_fn(|index| least[index].min(reading[index]));
        }
        Self(least)
    }
}

/// For each measure, its median in each third of the run.
pub fn thirds(footprints: &[Footprint]) -> Option<[[f64; 3]; 3]> {
    let median = |measure: usize, third: usize| {
        let part = &footprints[footprints.len() * third / 3..footprints.len() * (third + 1) / 3];
        let mut values: Vec<_> = part.iter().map(|footprint| footprint.0[measure]).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let all = || std::array::from_fn(|measure| std::array::from_fn(|third| median(measure, third)));
    (footprints.len() >= LEAST_SCHEDULES).then(all)
}

/// The slack is for the allocator, and for idle connections to the API server.
pub fn is_flat([first, _, last]: [f64; 3]) -> bool {
    last <= first * 1.1 + 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_socket_left_behind_by_each_schedule_is_growth() {
        let leaking: Vec<_> = (0..9).map(|schedule| Footprint([40.0, 12.0, 8.0 + f64::from(schedule)])).collect();
        assert_eq!(thirds(&leaking).unwrap().map(is_flat), [true, true, false]);
    }
}
