//! The reconfig itself.

use zk_exporter::membership::Membership;
use zk_exporter::session::Session;
use zookeeper_client::EnsembleUpdate;

use super::errors::reconfig_outcome;
use crate::layers::engine::Outcome;
use crate::layers::model::Action;

/// Sends the step, on the condition that the config is still the one that was assessed.
pub async fn reconfigure(session: &Session, action: &Action, before: &Membership) -> Outcome {
    let ((joining, leaving), result) = (action.changes(), action.result(before));
    // An incremental reconfig takes only lines with a client address, and adding one could contradict the member's
    // static file. The whole config takes lines as they are.
    let changes_nothing = joining.is_empty() && leaving.is_empty();
    let incremental = !changes_nothing && joining.iter().all(|server| server.client.is_some());
    let lines: Vec<_> = match incremental {
        true => joining.iter().map(ToString::to_string).collect(),
        false => result.servers.values().map(ToString::to_string).collect(),
    };
    let leaving: Vec<_> = leaving.iter().map(ToString::to_string).collect();
    let update = match incremental {
        true => EnsembleUpdate::Incremental { joinings: as_strs(&lines), leavings: as_strs(&leaving) },
        false => EnsembleUpdate::New { ensemble: as_strs(&lines) },
    };
    // A version of -1 would mean "whatever the config is".
    let Ok(version) = i64::try_from(before.version.0) else { return Outcome::Stale };

    match session.bounded(session.client().update_ensemble(update, Some(version))).await {
        Ok((config, _)) => match String::from_utf8_lossy(&config).parse::<Membership>() {
            Ok(config) if config.version > before.version && config.has_same_servers(&result) => Outcome::Applied,
            _ => Outcome::Unknown,
        },
        Err(error) => reconfig_outcome(&error),
    }
}

fn as_strs(strings: &[String]) -> std::vec::IntoIter<&str> {
    strings.iter().map(String::as_str).collect::<Vec<_>>().into_iter()
}
