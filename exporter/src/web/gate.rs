//! Who may see the pages that are not open.

use hyper::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use hyper::{HeaderMap, StatusCode};

use super::credentials::{Credentials, Scheme};
use super::reply::{self, Response, plain};
use super::rotating::{Meanwhile, Rotating};
use super::route::Route;
use super::{Site, WebFlags};
use crate::process::Failure;

pub(super) struct Gate {
    needs_certificate: bool,
    /// Any one of these will do.
    schemes: Vec<(Scheme, Rotating<Credentials>)>,
}

impl Gate {
    pub fn new<S: Site>(flags: &WebFlags<S>) -> Result<Self, Failure> {
        let mut schemes = Vec::new();
        for (scheme, path) in [(Scheme::Basic, &flags.basic_auth_file), (Scheme::Bearer, &flags.bearer_token_file)] {
            let Some(path) = path.clone() else { continue };
            let parse = move |texts: &[String]| Credentials::parse(scheme, scheme.flag(), &texts.concat());
            // Whoever empties or deletes the file means to revoke what was in it.
            let meanwhile = Meanwhile::RefuseAll(Credentials::default);
            schemes.push((scheme, Rotating::watch(vec![(scheme.flag(), path)], meanwhile, parse)?));
        }
        if !schemes.is_empty() && flags.web_cert_file.is_none() {
            tracing::warn!("scrapers will send their credentials unencrypted; give --web.tls-cert-file to prevent it");
        }
        Ok(Self { needs_certificate: flags.client_ca_file.is_some(), schemes })
    }

    pub fn refusal(&self, route: Route, is_certified: bool, headers: &HeaderMap) -> Option<Response> {
        if self.needs_certificate && !is_certified {
            return Some(plain(StatusCode::FORBIDDEN, "this page needs a client certificate"));
        }
        // A request has one Authorization header, and a scraper's credentials must not permit a repair.
        if route == Route::Alerts {
            return None;
        }
        let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let admits = |(scheme, credentials): &(Scheme, Rotating<Credentials>)| {
            scheme.secret(header).is_some_and(|secret| credentials.current().admits(&secret))
        };
        if self.schemes.is_empty() || self.schemes.iter().any(admits) {
            return None;
        }
        let refusal = plain(StatusCode::UNAUTHORIZED, "this page needs valid credentials in an Authorization header");
        let challenges = self.schemes.iter().map(|(scheme, _)| scheme.challenge());
        Some(challenges.fold(refusal, |refusal, challenge| reply::with(refusal, WWW_AUTHENTICATE, challenge)))
    }
}
