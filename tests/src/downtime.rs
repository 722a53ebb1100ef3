//! What a fault has cost: the time without writes, the writes that are lost, and the members that cannot start.

use std::ops::Range;
use std::time::{Duration, Instant};

use futures::future::join_all;
use tokio::time::sleep;

use crate::{Ensemble, Writer, eventually};

/// The pause between two writes of a client whose gaps are measured.
pub const LIGHT_PACE: Duration = Duration::from_millis(500);
/// A shorter gap cannot be told from that pause.
const LEAST_GAP: Duration = Duration::from_secs(1);

const ELECTION_TIME: Duration = Duration::from_secs(40);
const POLL: Duration = Duration::from_millis(250);

/// The part of `during` that lies in gaps of over a second in which none of the clients had a write acknowledged.
pub fn without_writes<'a>(writers: impl IntoIterator<Item = &'a Writer>, during: &Range<Instant>) -> Duration {
    let mut times: Vec<_> = writers.into_iter().flat_map(Writer::acknowledged_at).collect();
    times.push(Instant::now());
    in_gaps(times, during)
}

fn in_gaps(mut times: Vec<Instant>, during: &Range<Instant>) -> Duration {
    times.push(times.iter().copied().fold(during.start, Instant::min));
    times.sort_unstable();
    let gaps = times.windows(2).filter(|pair| pair[1] - pair[0] > LEAST_GAP);
    gaps.map(|pair| pair[1].min(during.end).saturating_duration_since(pair[0].max(during.start))).sum()
}

#[derive(Clone, Debug, Default)]
pub struct Aftermath {
    pub acknowledged: usize,
    /// Those that some serving member lacks. `None` if no member serves.
    pub lost: Option<usize>,
    pub unable_to_start: Vec<u32>,
    /// They started, and so far have joined no quorum.
    pub not_serving: Vec<u32>,
}

impl Aftermath {
    /// Starts every member anew on the files that it has, since one that runs may not be able to start again. Nothing
    /// else may be stopping or starting them.
    pub async fn of(ensemble: &Ensemble, members: &[u32], writers: &[&Writer]) -> Self {
        writers.iter().for_each(|writer| writer.stop());
        members.iter().for_each(|&id| ensemble.kill(id));
        members.iter().for_each(|&id| ensemble.restart(id));
        for &id in members {
            // A server answers only once it has read its config and its data.
            let has_ended = async || !ensemble.is_running(id) || ensemble.word(id, "ruok").await.is_some();
            eventually(&format!("member {id} to start or exit"), async || has_ended().await.then_some(())).await;
        }
        let (started, unable_to_start): (Vec<_>, _) = members.iter().partition(|&&id| ensemble.is_running(id));
        let serving = serving_soon(ensemble, &started).await;
        let lost = join_all(writers.iter().map(|it| it.count_lost(ensemble, &serving))).await.into_iter().sum();
        let not_serving = started.into_iter().filter(|id| !serving.contains(id)).collect();
        Self {
            acknowledged: writers.iter().map(|writer| writer.acknowledged()).sum(),
            lost,
            unable_to_start,
            not_serving,
        }
    }
}

/// A fault may keep some of them out of the quorum, or all.
async fn serving_soon(ensemble: &Ensemble, members: &[u32]) -> Vec<u32> {
    let deadline = Instant::now() + ELECTION_TIME;
    loop {
        let modes = join_all(members.iter().map(|&id| ensemble.mode(id))).await;
        let serving: Vec<_> = members.iter().zip(modes).filter_map(|(&id, mode)| mode.map(|_| id)).collect();
        if serving == members || Instant::now() >= deadline {
            return serving;
        }
        sleep(POLL).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_of_a_long_gap_that_lies_in_the_window_counts() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let counted = |times: &[u64], from, to| in_gaps(times.iter().map(|&it| at(it)).collect(), &(at(from)..at(to)));
        assert_eq!(counted(&[0, 1000, 2000], 0, 2000), Duration::ZERO);
        assert_eq!(counted(&[4000, 0, 500, 4500], 0, 4500), Duration::from_millis(3500));
        assert_eq!(counted(&[0, 9000], 2000, 2500), Duration::from_millis(500));
        assert_eq!(counted(&[0, 5000, 5500], 5000, 5500), Duration::ZERO);
        assert_eq!(counted(&[9000], 2000, 8000), Duration::from_secs(6));
    }
}
