//! Changes one part of a resource's status, on top of whatever others write meanwhile.

use kube::api::PostParams;
use kube::{Api, ResourceExt};

use super::api::{ApiError, CALL_TIMEOUT, bounded};
use super::resource::StoredEnsemble;
use crate::layers::crd::EnsembleStatus;

/// Each conflict means that someone else got through: the status writer, or another request for a stop.
const ATTEMPTS: usize = 10;

/// Begins with `live`. After a conflict `change` is called again, on the status as it then is. Gives the resource as it
/// is left, and what `change` last returned.
pub async fn update_status<T>(
    api: &Api<StoredEnsemble>,
    mut live: StoredEnsemble,
    mut change: impl FnMut(&mut EnsembleStatus) -> T,
) -> Result<(StoredEnsemble, T), ApiError> {
    let (name, uid, mut attempts) = (live.name_any(), live.uid(), 1);
    loop {
        let stored = live.status.clone();
        let outcome = change(&mut live.status);
        if live.status == stored {
            return Ok((live, outcome));
        }
        match bounded(CALL_TIMEOUT, api.replace_status(&name, &PostParams::default(), &live)).await {
            Err(error) if error.is_conflict() && attempts < ATTEMPTS => {
                live = Some(bounded(CALL_TIMEOUT, api.get(&name)).await?).filter(|it| it.uid() == uid).ok_or(error)?;
                attempts += 1;
            }
            written => return Ok((written?, outcome)),
        }
    }
}
