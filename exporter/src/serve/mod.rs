//! The exporter as a server: it probes when it is scraped.

mod reload;
mod sharing;
mod watched;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::stream::FuturesUnordered;
use futures::{FutureExt, Stream, StreamExt};
use tokio::sync::watch;

use reload::Loaded;
pub use reload::reload_on;
use watched::{Look, Watched};

use crate::access::AccessSettings;
use crate::discover::config_file::Entry;
use crate::metrics::{Exposition, Scope, Selection, legacy, own};
use crate::survey::SurveyOptions;
use crate::web::{EnsemblePanel, Panel, Scrape, Site, UnknownEnsemble};

/// What the flags say, which no reload changes.
pub struct Settings {
    pub timeout: Duration,
    pub survey: SurveyOptions,
    pub selection: Selection,
    pub config_file: Option<PathBuf>,
    pub(crate) access: AccessSettings,
}

pub struct Exporter {
    settings: Settings,
    loaded: watch::Sender<Loaded>,
}

impl Exporter {
    pub fn new(ensembles: Vec<Entry>, settings: Settings) -> Result<Self, String> {
        let loaded = Loaded::new(ensembles, &settings.access, &[], SystemTime::now())?;
        Ok(Self { settings, loaded: watch::Sender::new(loaded) })
    }

    /// Each with its position, as soon as it is there, so that replies do not pile up behind a frozen ensemble.
    fn look(&self, ensembles: &[Arc<Watched>], patience: Option<Duration>) -> impl Stream<Item = (usize, Look)> {
        let look = |(position, ensemble): (usize, &Arc<Watched>)| {
            let timeout = ensemble.config.timeout.unwrap_or(self.settings.timeout);
            let look = ensemble.look(patience.map_or(timeout, |patience| patience.min(timeout)), self.settings.survey);
            look.map(move |look| (position, look))
        };
        ensembles.iter().enumerate().map(look).collect::<FuturesUnordered<_>>()
    }
}

impl Site for Exporter {
    const PROGRAM: &str = "zk-exporter";
    const DEFAULT_ADDRESS: &str = ":9141";

    async fn metrics(&self, scrape: &Scrape) -> Result<Exposition, UnknownEnsemble> {
        let Settings { selection, config_file, .. } = &self.settings;
        let Loaded { ensembles, time, is_latest } = self.loaded.borrow().clone();
        let chosen = scrape.choose(ensembles, |ensemble, name| ensemble.config.name.as_str() == name)?;
        let (mut looks, mut out) = (self.look(&chosen, scrape.patience), Exposition::bounded());
        while !out.is_refused()
            && let Some((position, look)) = looks.next().await
        {
            let Entry { name, members, .. } = &chosen[position].config;
            let scope = Scope::ensemble(name.as_str());
            // A drop-in adds no label. A file can list one host in two ensembles, whose series must differ.
            let legacy_scope = if config_file.is_some() { scope.clone() } else { Scope::default() };
            let labels = legacy::Labels { scope: &legacy_scope, typed: Some(members) };
            let record = |out: &mut Exposition| {
                selection.record_verdict(out, &scope, &labels, &look.assessment);
                own::record_probe(out, &scope, look.duration);
            };
            out.add_ensemble(position, &look.assessment, record).await;
        }
        if config_file.is_some() {
            own::record_reload(&mut out, is_latest, time);
        }
        Ok(selection.finish(out, Self::PROGRAM))
    }

    async fn panels(&self, scrape: &Scrape) -> Result<Vec<Panel>, UnknownEnsemble> {
        Ok(self.ensemble_panels(scrape).await?.into_iter().map(Into::into).collect())
    }

    async fn ensemble_panels(&self, scrape: &Scrape) -> Result<Vec<EnsemblePanel>, UnknownEnsemble> {
        let ensembles = self.loaded.borrow().ensembles.clone();
        let chosen = scrape.choose(ensembles, |ensemble, name| ensemble.config.name.as_str() == name)?;
        let panel = |(position, Look { mut assessment, .. }): (usize, Look)| {
            // The page shows no metrics, and holds every verdict until it is written.
            if chosen.len() > 1 {
                Selection::default().trim(Arc::make_mut(&mut assessment));
            }
            let ensemble = &chosen[position];
            EnsemblePanel::new(ensemble.config.name.to_string(), assessment, Duration::ZERO, None)
                .with_timeline(ensemble.timeline())
        };
        Ok(self.look(&chosen, scrape.patience).map(panel).collect().await)
    }

    fn ensemble_count(&self) -> usize {
        self.loaded.borrow().ensembles.len()
    }
}
