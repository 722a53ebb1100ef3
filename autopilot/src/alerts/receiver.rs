//! Answers `POST /alerts`.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::future::join_all;
use tracing::{debug, warn};
use zk_exporter::web::{Post, StatusCode, Tokens, Unread};

use super::inbox::Inbox;
use super::webhook::parse_webhook;
use crate::layers::model::Key;

pub const ALERTS_OFF: &str = "Alerts are off: start the autopilot with --alert-token-file.";

/// The `outcome` label of `zookeeper_autopilot_alert_posts_total`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum PostOutcome {
    Accepted,
    Unmatched,
    Off,
    Unauthorized,
    Oversized,
    Incomplete,
    Malformed,
    Failed,
}

impl PostOutcome {
    /// Alertmanager tries again after a 5xx, and after nothing else.
    fn status(self) -> StatusCode {
        match self {
            Self::Accepted | Self::Unmatched => StatusCode::OK,
            Self::Off => StatusCode::NOT_FOUND,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Oversized => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Malformed => StatusCode::BAD_REQUEST,
            Self::Incomplete | Self::Failed => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

#[derive(Default)]
pub struct Receiver {
    /// Without them it is off.
    tokens: Option<Tokens>,
    counts: Mutex<BTreeMap<PostOutcome, u32>>,
}

impl Receiver {
    pub fn new(tokens: Option<Tokens>) -> Self {
        Self { tokens, ..Self::default() }
    }

    pub fn is_on(&self) -> bool {
        self.tokens.is_some()
    }

    pub fn count(&self, outcome: PostOutcome) -> u32 {
        self.counts().get(&outcome).copied().unwrap_or(0)
    }

    pub(crate) fn counted(&self) -> impl Iterator<Item = (PostOutcome, u32)> {
        <PostOutcome as strum::IntoEnumIterator>::iter().map(|outcome| (outcome, self.count(outcome)))
    }

    /// `find` gives an ensemble's inbox, or the reason why it cannot be told yet whether there is one.
    pub async fn answer(
        &self,
        post: Post,
        find: impl Fn(&Key) -> Result<Option<Inbox>, &'static str>,
    ) -> (StatusCode, String) {
        let (outcome, message) = self.receive(post, find).await;
        self.counts().entry(outcome).and_modify(|count| *count = count.wrapping_add(1)).or_insert(1);
        match outcome {
            // Anyone can cause the last two, and must not be able to fill the log.
            PostOutcome::Accepted | PostOutcome::Unmatched | PostOutcome::Off | PostOutcome::Unauthorized => {
                debug!(%outcome, "a post to /alerts: {message}");
            }
            _ => warn!(%outcome, "refused a post to /alerts: {message}"),
        }
        (outcome.status(), message)
    }

    async fn receive(
        &self,
        post: Post,
        find: impl Fn(&Key) -> Result<Option<Inbox>, &'static str>,
    ) -> (PostOutcome, String) {
        let Some(tokens) = &self.tokens else { return (PostOutcome::Off, ALERTS_OFF.to_owned()) };
        let (webhook, _body) = match post.read(tokens).await.map(|body| (parse_webhook(&body), body)) {
            Ok((Ok(webhook), body)) => (webhook, body),
            Ok((Err(problem), _)) => return (PostOutcome::Malformed, problem),
            Err(why @ Unread::Unauthorized) => return (PostOutcome::Unauthorized, why.to_string()),
            Err(why @ Unread::Oversized) => return (PostOutcome::Oversized, why.to_string()),
            Err(why @ Unread::Incomplete) => return (PostOutcome::Incomplete, why.to_string()),
        };
        if webhook.truncated > 0 {
            warn!(
                "Alertmanager left {} alerts out of a post; raise max_alerts, or group by ensemble",
                webhook.truncated
            );
        }
        let deliveries = webhook.notices.into_iter().map(|(key, notices)| {
            let found = find(&key);
            async move {
                let Some(inbox) = found? else { return Ok(false) };
                // The key is one of our own by now, and so is safe to show.
                inbox.deliver(notices).await.map_err(|problem| format!("{key}: {problem}"))
            }
        });
        match join_all(deliveries).await.into_iter().collect::<Result<Vec<bool>, String>>() {
            Ok(entered) if entered.contains(&true) => (PostOutcome::Accepted, "accepted".to_owned()),
            Ok(_) => {
                let message = "no alert has the ensemble and ensemble_namespace labels of an OnAlert ensemble here";
                (PostOutcome::Unmatched, message.to_owned())
            }
            Err(problem) => (PostOutcome::Failed, format!("cannot hand the alerts on, so send them again: {problem}")),
        }
    }

    fn counts(&self) -> MutexGuard<'_, BTreeMap<PostOutcome, u32>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
