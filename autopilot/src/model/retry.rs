//! The pauses between attempts.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// Pauses that double up to a limit, with jitter so that replicas and ensembles do not retry in step.
pub struct Retry {
    builder: ExponentialBuilder,
    pauses: ExponentialBackoff,
    longest: Duration,
}

impl Retry {
    pub fn new(first: Duration, longest: Duration) -> Self {
        // Jitter adds up to as much again.
        let builder = ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest / 2);
        let builder = builder.without_max_times().with_jitter();
        Self { builder, pauses: builder.build(), longest }
    }

    /// Makes the jitter follow from `seed`, so that a simulation can be replayed.
    pub fn seeded(self, seed: u64) -> Self {
        let builder = self.builder.with_jitter_seed(seed);
        Self { builder, pauses: builder.build(), ..self }
    }

    pub fn pause(&mut self) -> Duration {
        self.pauses.next().map_or(self.longest, |pause| pause.min(self.longest))
    }

    pub fn reset(&mut self) {
        self.pauses = self.builder.build();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_stay_under_the_limit_and_differ() {
        let mut retry = Retry::new(Duration::from_secs(1), Duration::from_secs(60));
        let pauses: Vec<_> = (0..100).map(|_| retry.pause().as_secs_f64()).collect();
        assert!(pauses[0] <= 2.0 && pauses[10..].iter().all(|pause| (30.0..=60.0).contains(pause)), "{pauses:?}");
        assert!(pauses[10..].iter().any(|pause| *pause != pauses[10]));
        retry.reset();
        assert!(retry.pause() <= Duration::from_secs(2));
    }
}
