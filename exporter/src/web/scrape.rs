//! What a request for the metrics asks for.

use std::time::Duration;

/// Kept back from the scraper's timeout for the reply to be encoded and sent, or a quarter of it if that is less.
const MARGIN: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scrape {
    /// Absent for all of them.
    pub ensemble: Option<String>,
    /// How long probing may take before the scraper would miss the reply.
    pub patience: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
#[error("no ensemble is named {0:?}; the status page at / lists those there are, and a request cannot add one")]
pub struct UnknownEnsemble(String);

impl Scrape {
    /// `timeout` is the value of `X-Prometheus-Scrape-Timeout-Seconds`.
    pub fn parse(query: &str, timeout: Option<&str>) -> Result<Self, String> {
        let mut ensemble = None;
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            match &*name {
                "ensemble" if ensemble.is_none() => ensemble = Some(value.into_owned()),
                "ensemble" => return Err("`ensemble` is given twice; name one, or none to get them all".to_owned()),
                "target" => {
                    return Err(
                        "a request cannot name a `target`; configure the ensemble, and ask for ?ensemble=NAME".into()
                    );
                }
                // Ignoring a misspelt `ensemble` would store every ensemble once for each target.
                _ => return Err(format!("unknown parameter {name:?}; the only one is ?ensemble=NAME")),
            }
        }
        Ok(Self { ensemble, patience: timeout.map(patience).transpose()? })
    }

    /// For the status page, whose links pick up other parameters on their way through chats and dashboards.
    pub(super) fn of_page(query: &str) -> Self {
        let named = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "ensemble");
        Self { ensemble: named.map(|(_, value)| value.into_owned()), patience: None }
    }

    /// Those of `ensembles` that were asked for.
    pub fn choose<T>(
        &self,
        mut ensembles: Vec<T>,
        is_named: impl Fn(&T, &str) -> bool,
    ) -> Result<Vec<T>, UnknownEnsemble> {
        let Some(name) = &self.ensemble else { return Ok(ensembles) };
        ensembles.retain(|ensemble| is_named(ensemble, name));
        if ensembles.is_empty() { Err(UnknownEnsemble(name.clone())) } else { Ok(ensembles) }
    }
}

fn patience(header: &str) -> Result<Duration, String> {
    match header.trim().parse::<f64>() {
        Ok(seconds) if seconds > 0.0 => {
            let timeout = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
            Ok(timeout - MARGIN.min(timeout / 4))
        }
        _ => Err(format!("X-Prometheus-Scrape-Timeout-Seconds is {header:?}; send a number above zero, such as 10")),
    }
}
