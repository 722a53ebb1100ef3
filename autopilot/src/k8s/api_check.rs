//! Tells the status page when the API server is away. A watch does not: one that hangs is silent, as is one that resumes.

use std::time::Duration;

use jiff::Timestamp;
use kube::api::ListParams;

use super::api::{self, CALL_TIMEOUT, bounded};
use super::shared::Shared;
use crate::layers::report::time_of;

const LEAST_PAUSE: Duration = Duration::from_secs(1);

/// Never ends.
pub(super) async fn check_api(shared: &Shared, namespace: Option<&str>) {
    let (api, one) = (api::ensembles(&shared.client, namespace), ListParams::default().limit(1));
    let mut failing_since = None;
    loop {
        let (asked, error) = (Timestamp::now(), bounded(CALL_TIMEOUT, api.list_metadata(&one)).await.err());
        failing_since = error.as_ref().map(|_| failing_since.unwrap_or(asked));
        shared.registry.set_notice(error.zip(failing_since).map(|(error, since)| {
            let trouble = match error.code() {
                None => "cannot be reached",
                Some(404) => "does not have the CustomResourceDefinition",
                Some(_) => "does not list the resources",
            };
            format!(
                "The Kubernetes API server {trouble}, since {}: {error}. Any ensemble below is as it was last declared, \
                 and is still probed at its last known addresses.",
                time_of(since).in_words()
            )
        }));
        tokio::time::sleep(shared.settings.timing.interval.max(LEAST_PAUSE)).await;
    }
}
