//! The HTTP listener that both programs have.

mod address;
mod connection;
mod credentials;
mod flags;
mod gate;
mod listener;
mod metric_flags;
pub mod negotiate;
pub mod page;
mod post;
mod reply;
mod rotating;
mod route;
mod routes;
mod scrape;
mod tls;
mod write_deadline;

pub use address::ListenAddress;
pub use flags::WebFlags;
pub use hyper::StatusCode;
pub use listener::Listener;
pub use metric_flags::MetricFlags;
pub use page::{EnsemblePanel, Panel};
pub use post::{Post, Tokens, Unread};
pub(crate) use reply::RESPONSES;
pub(crate) use routes::LONGEST_WAIT;
pub use scrape::{Scrape, UnknownEnsemble};

use crate::metrics::Exposition;

/// What a program shows on its listener.
pub trait Site: Send + Sync + 'static {
    const PROGRAM: &str;
    const DEFAULT_ADDRESS: &str;
    /// Whether there is a `POST /alerts`, which [`Site::alerts`] answers.
    const TAKES_ALERTS: bool = false;

    /// A failed probe is a metric, never an error.
    fn metrics(&self, scrape: &Scrape) -> impl Future<Output = Result<Exposition, UnknownEnsemble>> + Send;

    /// The ensembles for the status page, in any order.
    fn panels(&self, scrape: &Scrape) -> impl Future<Output = Result<Vec<Panel>, UnknownEnsemble>> + Send;

    /// What the status page shows: the same, with all that a released [`Panel`] has no place for.
    fn ensemble_panels(
        &self,
        scrape: &Scrape,
    ) -> impl Future<Output = Result<Vec<EnsemblePanel>, UnknownEnsemble>> + Send {
        async { Ok(self.panels(scrape).await?.into_iter().map(Into::into).collect()) }
    }

    /// How many ensembles a request is for that names none.
    fn ensemble_count(&self) -> usize {
        1
    }

    /// What keeps the program from showing the present, if anything does. The status page puts it first.
    fn notice(&self) -> Option<String> {
        None
    }

    /// The status and the text of the reply. The listener has checked no token.
    fn alerts(&self, _: Post) -> impl Future<Output = (StatusCode, String)> + Send {
        async { (StatusCode::NOT_FOUND, "this program takes no alerts".to_owned()) }
    }

    /// Why the program is not ready, if it is not. The health of ZooKeeper has no part in this.
    fn readiness(&self) -> Result<(), &'static str> {
        Ok(())
    }
}

/// The environment variable of a flag that both programs have: `ZK_EXPORTER_METRICS_SET` for `metrics.set`.
pub(crate) fn variable<S: Site>(flag: &str) -> String {
    format!("{}_{flag}", S::PROGRAM).replace(['-', '.'], "_").to_uppercase()
}
