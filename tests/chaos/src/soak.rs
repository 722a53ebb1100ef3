//! Whether a process that lives through every round grows.

use zk_lab::Program;

use crate::control::Control;

/// A probe that is under way has sockets and tasks of its own, so the least of several readings counts.
const READINGS: usize = 10;

/// Fewer rounds show only the warming up.
const LEAST_ROUNDS: usize = 9;

const MEASURES: [&str; 3] = ["MiB", "tasks", "sockets"];

/// In the order of [`MEASURES`].
#[derive(Clone, Copy)]
pub struct Footprint([f64; 3]);

impl Footprint {
    /// Of the first controller and of the exporter.
    pub async fn of_both(control: &Control) -> [Self; 2] {
        [Self::of(&control.first).await, Self::of(&control.exporter).await]
    }

    async fn of(program: &Program) -> Self {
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

/// False if anything has grown.
pub fn report(footprints: &[[Footprint; 2]]) -> bool {
    let mut are_flat = true;
    for (index, name) in ["controller", "exporter"].into_iter().enumerate() {
        let footprints: Vec<_> = footprints.iter().map(|pair| pair[index]).collect();
        for (thirds, measure) in thirds(&footprints).into_iter().flatten().zip(MEASURES) {
            let verdict = if is_flat(thirds) { "flat" } else { "GROWING" };
            println!("The {name}'s {measure} in each third of the run: {thirds:.1?}, {verdict}");
            are_flat &= is_flat(thirds);
        }
    }
    are_flat
}

/// For each measure, its median in each third of the run.
fn thirds(footprints: &[Footprint]) -> Option<[[f64; 3]; 3]> {
    let median = |measure: usize, third: usize| {
        let part = &footprints[footprints.len() * third / 3..footprints.len() * (third + 1) / 3];
        let mut values: Vec<_> = part.iter().map(|footprint| footprint.0[measure]).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let all = || std::array::from_fn(|measure| std::array::from_fn(|third| median(measure, third)));
    (footprints.len() >= LEAST_ROUNDS).then(all)
}

/// The slack is for the allocator, and for idle connections to the API server.
fn is_flat([first, _, last]: [f64; 3]) -> bool {
    last <= first * 1.1 + 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_socket_left_behind_by_each_round_is_growth() {
        let leaking: Vec<_> = (0..9).map(|round| Footprint([40.0, 12.0, 8.0 + f64::from(round)])).collect();
        assert_eq!(thirds(&leaking).unwrap().map(is_flat), [true, true, false]);
    }
}
