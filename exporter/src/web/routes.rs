//! What each request is answered.

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hyper::body::{Body, Incoming};
use hyper::header::{
    ACCEPT, ACCEPT_ENCODING, ALLOW, CONNECTION, CONTENT_SECURITY_POLICY, HeaderName, WWW_AUTHENTICATE,
};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use itertools::Itertools;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::credentials::Scheme;
use super::gate::Gate;
use super::reply::{self, Response, plain};
use super::route::{MetricsPath, Route};
use super::{Post, Scrape, Site, negotiate, page};
use crate::process::abridge;

/// The request line and the headers. A browser's cookies and a proxy's tokens come to a few kibibytes.
pub(super) const MAX_HEAD_BYTES: usize = 32 << 10;

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";

const SCRAPE_TIMEOUT: HeaderName = HeaderName::from_static("x-prometheus-scrape-timeout-seconds");

/// Name lookups use the same pool of threads, and a crowd of scrapers must not keep them waiting.
static ENCODERS: Semaphore = Semaphore::const_new(4);

/// Of the requests for all ensembles that are being answered: two for the largest config, as from a pair of scrapers.
const MAX_ENSEMBLES_ASKED: usize = 2_000;
static ENSEMBLES_ASKED: Semaphore = Semaphore::const_new(MAX_ENSEMBLES_ASKED);

/// For a turn, before a request gets 503.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Routes<S> {
    pub site: Arc<S>,
    pub gate: Gate,
    pub telemetry_path: Option<MetricsPath>,
    pub client_timeout: Duration,
}

/// What is known of a client before it sends anything.
#[derive(Clone, Copy)]
pub(super) struct Client {
    /// Whether it showed a certificate that was verified.
    pub is_certified: bool,
    pub is_over_limit: bool,
}

impl<S: Site> Routes<S> {
    pub async fn respond(&self, client: Client, request: Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let route = Route::of(head.uri.path(), self.telemetry_path.as_ref(), S::TAKES_ALERTS);
        if let Some(refusal) = self.refusal(client, route, &head, !body.is_end_stream()) {
            return refusal;
        }
        match route {
            Route::Metrics => self.metrics(&head).await,
            Route::Status if !negotiate::json(&list(&head, ACCEPT)) => {
                self.status(&head, HTML, |status| Ok(status.html())).await
            }
            Route::Status | Route::StatusJson => self.status(&head, JSON, page::Status::json).await,
            Route::HistoryJson => self.status(&head, JSON, page::Status::history_json).await,
            Route::Health => plain(StatusCode::OK, "ok"),
            Route::Readiness => match self.site.readiness() {
                Ok(()) => plain(StatusCode::OK, "ok"),
                Err(why) => plain(StatusCode::SERVICE_UNAVAILABLE, why),
            },
            Route::Alerts => self.alerts(Post { headers: head.headers, body, patience: self.client_timeout }).await,
            Route::Missing => {
                let text = "no such page; there are /, /status.json, /history.json, /metrics, /healthz and /readyz";
                Self::missing(&head, StatusCode::NOT_FOUND, text, "There is no page at this address.")
            }
        }
    }

    fn refusal(&self, client: Client, route: Route, head: &Parts, has_body: bool) -> Option<Response> {
        if head_bytes(head) > MAX_HEAD_BYTES {
            let message = format!("the request line and headers are over the limit of {MAX_HEAD_BYTES} bytes");
            return Some(plain(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, &message));
        }
        if !route.is_open() {
            if client.is_over_limit {
                let message =
                    "too many open connections; close some, or raise --web.max-connections and the limit on open files";
                return Some(plain(StatusCode::SERVICE_UNAVAILABLE, message));
            }
            if let Some(refusal) = self.gate.refusal(route, client.is_certified, &head.headers) {
                return Some(refusal);
            }
        }
        if route == Route::Alerts {
            let use_post = || reply::with(plain(StatusCode::METHOD_NOT_ALLOWED, "use POST"), ALLOW, "POST");
            return (head.method != Method::POST).then(use_post);
        }
        if ![Method::GET, Method::HEAD].contains(&head.method) {
            return Some(reply::with(plain(StatusCode::METHOD_NOT_ALLOWED, "use GET"), ALLOW, "GET, HEAD"));
        }
        let no_body = || plain(StatusCode::PAYLOAD_TOO_LARGE, "this page takes no request body");
        has_body.then(|| reply::with(no_body(), CONNECTION, "close"))
    }

    async fn alerts(&self, post: Post) -> Response {
        let (status, message) = self.site.alerts(post).await;
        let mut response = plain(status, &message);
        if status == StatusCode::UNAUTHORIZED {
            response = reply::with(response, WWW_AUTHENTICATE, Scheme::Bearer.challenge());
        }
        // The body of a refused post may not have been read to its end.
        if status.is_success() { response } else { reply::with(response, CONNECTION, "close") }
    }

    async fn metrics(&self, head: &Parts) -> Response {
        let timeout = head.headers.get(SCRAPE_TIMEOUT).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let scrape = match Scrape::parse(head.uri.query().unwrap_or_default(), timeout.as_deref()) {
            Ok(scrape) => scrape,
            Err(problem) => return plain(StatusCode::BAD_REQUEST, &problem),
        };
        let Some(_turn) = self.turn(&scrape).await else { return reply::busy() };
        let exposition = match self.site.metrics(&scrape).await {
            Ok(exposition) if exposition.is_refused() => return reply::busy(),
            Ok(exposition) => exposition,
            Err(unknown) => return plain(StatusCode::NOT_FOUND, &unknown.to_string()),
        };
        let format = negotiate::format(&list(head, ACCEPT));
        or_failure(reply::metrics(
            format.content_type(),
            exposition.encoder(format),
            takes_gzip(head),
            self.client_timeout,
        ))
    }

    /// A request takes memory for each of its ensembles. One that names its ensemble never waits.
    async fn turn(&self, scrape: &Scrape) -> Option<SemaphorePermit<'static>> {
        let asked = if scrape.ensemble.is_some() { 0 } else { self.site.ensemble_count().min(MAX_ENSEMBLES_ASKED) };
        timeout(LONGEST_WAIT, ENSEMBLES_ASKED.acquire_many(asked as u32)).await.ok()?.ok()
    }

    async fn status(
        &self,
        head: &Parts,
        content_type: &'static str,
        write: fn(&page::Status) -> serde_json::Result<String>,
    ) -> Response {
        let (scrape, notice) = (Scrape::of_page(head.uri.query().unwrap_or_default()), self.site.notice());
        let Some(turn) = self.turn(&scrape).await else { return reply::busy() };
        let status = match (self.site.ensemble_panels(&scrape).await, notice) {
            (Ok(panels), notice) => {
                page::Status::of(S::PROGRAM, panels, scrape.ensemble, SystemTime::now()).with_notice(notice)
            }
            // It may exist, for all that we know.
            (Err(_), Some(notice)) if self.site.readiness().is_err() => {
                return Self::missing(head, StatusCode::SERVICE_UNAVAILABLE, &notice, &notice);
            }
            (Err(unknown), _) => {
                let words = format!("No ensemble named “{}” is watched here.", scrape.ensemble.unwrap_or_default());
                return Self::missing(head, StatusCode::NOT_FOUND, &unknown.to_string(), &words);
            }
        };
        // It is written away from the threads that probe, and goes on if the client hangs up.
        let (gzip, turns) = (takes_gzip(head), (turn, ENCODERS.acquire().await));
        let encode = move || {
            let _turns = turns;
            reply::whole(content_type, write(&status)?, gzip)
        };
        let response = or_failure(spawn_blocking(encode).await.map_err(io::Error::other).flatten());
        reply::with(response, CONTENT_SECURITY_POLICY, page::content_security_policy())
    }

    /// `text` is for programs, and `words` for a browser, which also gets a way back.
    fn missing(head: &Parts, status: StatusCode, text: &str, words: &str) -> Response {
        if !negotiate::html(&list(head, ACCEPT)) {
            return plain(status, text);
        }
        let words = abridge(words.to_owned(), reply::MAX_REFUSAL_BYTES);
        let mut response = reply::ok(HTML, page::missing(S::PROGRAM, head.uri.path(), &words));
        *response.status_mut() = status;
        reply::with(response, CONTENT_SECURITY_POLICY, page::content_security_policy())
    }
}

fn takes_gzip(head: &Parts) -> bool {
    negotiate::gzip(&list(head, ACCEPT_ENCODING))
}

fn or_failure(encoded: io::Result<Response>) -> Response {
    encoded
        .unwrap_or_else(|error| plain(StatusCode::INTERNAL_SERVER_ERROR, &format!("cannot encode the reply: {error}")))
}

fn head_bytes(head: &Parts) -> usize {
    let headers = head.headers.iter().map(|(name, value)| name.as_str().len() + value.len());
    head.uri.path_and_query().map_or(0, |target| target.as_str().len()) + headers.sum::<usize>()
}

/// A header that is a list may come on several lines.
fn list(head: &Parts, name: HeaderName) -> String {
    head.headers.get_all(name).iter().filter_map(|value| value.to_str().ok()).join(",")
}
