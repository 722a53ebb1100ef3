//! A post to `/alerts`, and the tokens that admit one.

use std::path::PathBuf;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::HeaderMap;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::AUTHORIZATION;
use tokio::time::timeout;

use super::credentials::{Credentials, Scheme};
use super::rotating::{Meanwhile, Rotating};
use crate::process::Failure;

/// Room for over a thousand alerts.
const MAX_BODY_BYTES: usize = 1 << 20;

/// The bearer tokens in a file, which is read again when it changes.
pub struct Tokens(Rotating<Credentials>);

impl Tokens {
    pub fn watch(flag: &'static str, path: PathBuf) -> Result<Self, Failure> {
        let parse = move |texts: &[String]| Credentials::parse(Scheme::Bearer, flag, &texts.concat());
        Rotating::watch(vec![(flag, path)], Meanwhile::RefuseAll(Credentials::default), parse).map(Self)
    }
}

/// A request whose body has not been read yet.
pub struct Post {
    pub(super) headers: HeaderMap,
    pub(super) body: Incoming,
    pub(super) patience: Duration,
}

/// Why a post's body was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unread {
    #[error("send a token from --alert-token-file, as `Authorization: Bearer TOKEN`")]
    Unauthorized,
    #[error("the post is over the limit of {MAX_BODY_BYTES} bytes; group alerts by ensemble, or set max_alerts")]
    Oversized,
    #[error("the body broke off, or did not arrive within --web.client-timeout; send it again")]
    Incomplete,
}

impl Post {
    /// The token is checked first, so that a stranger cannot make us hold a body in memory.
    pub async fn read(self, tokens: &Tokens) -> Result<Bytes, Unread> {
        let header = self.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()).unwrap_or_default();
        if !Scheme::Bearer.secret(header).is_some_and(|secret| tokens.0.current().admits(&secret)) {
            return Err(Unread::Unauthorized);
        }
        if self.body.size_hint().lower() > MAX_BODY_BYTES as u64 {
            return Err(Unread::Oversized);
        }
        match timeout(self.patience, Limited::new(self.body, MAX_BODY_BYTES).collect()).await {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(Unread::Oversized),
            Ok(Err(_)) | Err(_) => Err(Unread::Incomplete),
        }
    }
}
