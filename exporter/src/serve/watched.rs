//! One ensemble: what is remembered of it, and the probes of it that are under way.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use tokio::sync::watch;

use super::sharing::{Window, probe_to_join};
use crate::access::AccessSource;
use crate::assess::Verdict;
use crate::discover::Target;
use crate::discover::config_file::Entry;
use crate::survey::{Survey, SurveyOptions};
use crate::timeline::{Event, Timeline};

/// Only requests cause probes. Prometheus takes a series for stale if it is scraped much less often than this.
const MAX_GAP: Duration = Duration::from_secs(150);

pub(super) struct Watched {
    pub config: Entry,
    access: Mutex<AccessSource>,
    memory: Arc<Mutex<Memory>>,
    running: Mutex<Vec<(Window, Outcome)>>,
}

/// The result of one probe.
#[derive(Clone, Default)]
pub(super) struct Look {
    pub assessment: Arc<Verdict>,
    pub duration: Duration,
}

type Outcome = watch::Receiver<Option<Look>>;

#[derive(Default)]
struct Memory {
    survey: Survey,
    timeline: Arc<Timeline>,
    /// When the probe began that left it. Probes can overlap, and end in another order.
    as_of: Option<Instant>,
}

impl Watched {
    /// Takes over the memory of the ensemble that it replaces, unless other members may mean another ensemble.
    pub fn new(config: Entry, access: AccessSource, replaced: Option<&Self>) -> Self {
        let same = |old: &&Self| BTreeSet::from_iter(&*old.config.members) == BTreeSet::from_iter(&*config.members);
        let memory = replaced.filter(same).map(|old| old.memory.clone()).unwrap_or_default();
        Self { config, access: access.into(), memory, running: Mutex::default() }
    }

    /// The result of a probe that ends after this call. Dropping the future leaves that probe to its other readers.
    pub fn look(self: &Arc<Self>, timeout: Duration, flags: SurveyOptions) -> impl Future<Output = Look> + use<> {
        let mut outcome = self.join_or_start(timeout, flags);
        // There is no result only if the probe panicked, and then the quorum is unknown.
        async move { outcome.wait_for(Option::is_some).await.ok().and_then(|look| look.clone()).unwrap_or_default() }
    }

    pub fn timeline(&self) -> Arc<Timeline> {
        lock(&self.memory).timeline.clone()
    }

    fn join_or_start(self: &Arc<Self>, timeout: Duration, flags: SurveyOptions) -> Outcome {
        let mut running = lock(&self.running);
        // A probe that panicked has not removed itself.
        running.retain(|(_, outcome)| outcome.has_changed().is_ok());
        let wanted = Window { start: Instant::now(), timeout };
        let windows: Vec<_> = running.iter().map(|(window, _)| *window).collect();
        if let Some((_, outcome)) = probe_to_join(&windows, wanted).and_then(|position| running.get(position)) {
            return outcome.clone();
        }
        let (sender, outcome) = watch::channel(None);
        running.push((wanted, outcome.clone()));
        let this = self.clone();
        tokio::spawn(async move {
            let look = this.probe(wanted, flags).await;
            // Removed before anyone has the result, so that a scrape that follows another never gets the same one.
            lock(&this.running).retain(|(window, _)| *window != wanted);
            sender.send_replace(Some(look));
        });
        outcome
    }

    async fn probe(&self, Window { start, timeout }: Window, flags: SurveyOptions) -> Look {
        let targets: Vec<_> = self.config.members.iter().cloned().map(Target::declared).collect();
        let mut survey = lock(&self.memory).survey.clone();
        let access = lock(&self.access).refresh().clone();
        let canary = self.config.canary.unwrap_or(flags.canary);
        survey.set_options(SurveyOptions::new(
            canary,
            self.config.members_are_voters.unwrap_or(flags.members_are_voters),
        ));
        let assessment = survey.verdict(&targets, &access, timeout, |_| true).await;
        let mut memory = lock(&self.memory);
        if memory.as_of <= Some(start) {
            (memory.survey, memory.as_of) = (survey, Some(start));
            let events = Arc::make_mut(&mut memory.timeline).observe(&assessment, SystemTime::now().into(), MAX_GAP);
            if !events.is_empty() {
                let span = tracing::error_span!("probe", ensemble = %self.config.name);
                span.in_scope(|| events.iter().for_each(Event::log));
            }
        }
        Look { assessment: Arc::new(assessment), duration: start.elapsed() }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
