//! Finds the guard that a request is for. Any other request passes without a call.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::ensemble::Guard;
use super::review::{Answer, Request};
use crate::layers::model::Key;

/// How long a request waits for a replica that has yet to list the resources.
const LISTING: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Guards {
    guards: Mutex<BTreeMap<Key, Arc<Guard>>>,
    listed: CancellationToken,
    is_served: bool,
}

impl Guards {
    /// Those of a controller that has the webhook.
    pub(super) fn served() -> Self {
        Self { is_served: true, ..Self::default() }
    }

    pub fn is_served(&self) -> bool {
        self.is_served
    }

    pub fn register(&self, key: Key, guard: Arc<Guard>) {
        self.guards().insert(key, guard);
    }

    pub fn unregister(&self, key: &Key) {
        self.guards().remove(key);
    }

    pub fn set_listed(&self) {
        self.listed.cancel();
    }

    pub(super) async fn answer(&self, request: &Request) -> Answer {
        _ = tokio::time::timeout(LISTING, self.listed.cancelled()).await;
        let is_meant = |(key, guard): &(&Key, &Arc<Guard>)| {
            key.namespace.as_ref() == Some(&request.namespace) && guard.covers(request)
        };
        let found = self.guards().iter().find(is_meant).map(|(key, guard)| (key.clone(), guard.clone()));
        let Some((key, guard)) = found else { return Answer::Allow(None) };
        guard.answer(request).instrument(tracing::error_span!("pilot", ensemble = %key)).await
    }

    fn guards(&self) -> MutexGuard<'_, BTreeMap<Key, Arc<Guard>>> {
        self.guards.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
