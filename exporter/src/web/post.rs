//! A post to `/alerts`, and the tokens that admit one.

use std::path::PathBuf;
use std::time::Duration;

use hyper::HeaderMap;
use hyper::body::{Bytes, Incoming};
use hyper::header::AUTHORIZATION;
use tokio::time::timeout;

use super::credentials::{Credentials, Scheme};
use super::rotating::{Meanwhile, Rotating};
use crate::process::Failure;
use crate::process::budget::{BodyError, Budget};

/// Room for over a thousand alerts.
const MAX_BODY_BYTES: usize = 1 << 20;

/// The allowance has room for some thirty alerts.
static POSTS: Budget = Budget::new(32 << 10, 16 << 20);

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
    #[error(
        "the body broke off, did not arrive within --web.client-timeout, or did not fit in the {} MiB that large posts \
         share; send it again",
        POSTS.mebibytes()
    )]
    Incomplete,
}

impl Post {
    /// The token is checked first, so that a stranger cannot make us hold a body in memory. Keep the body while
    /// anything is held that was made from it, since only the body counts against a budget.
    pub async fn read(self, tokens: &Tokens) -> Result<Bytes, Unread> {
        let header = self.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()).unwrap_or_default();
        if !Scheme::Bearer.secret(header).is_some_and(|secret| tokens.0.current().admits(&secret)) {
            return Err(Unread::Unauthorized);
        }
        match timeout(self.patience, POSTS.read(self.body, MAX_BODY_BYTES)).await {
            Ok(Ok(body)) => Ok(body),
            Ok(Err(BodyError::OverLimit)) => Err(Unread::Oversized),
            Ok(Err(BodyError::OverBudget | BodyError::Broken(_))) | Err(_) => Err(Unread::Incomplete),
        }
    }
}
