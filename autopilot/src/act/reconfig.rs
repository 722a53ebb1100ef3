//! The reconfig itself.

use zk_exporter::membership::Membership;
use zk_exporter::session::Session;
use zookeeper_client::EnsembleUpdate;

use super::Outcome;
use crate::plan::Step;

/// Sends the step, on the condition that the config is still the one that was assessed.
pub async fn reconfigure(session: &Session, step: &Step) -> Outcome {
    // An incremental reconfig takes only lines with a client address, and adding one could contradict the member's
    // static file. The whole config takes lines as they are.
    let incremental = step.joining.iter().all(|server| server.client.is_some());
    let lines: Vec<_> = match incremental {
        true => step.joining.iter().map(ToString::to_string).collect(),
        false => step.result.servers.values().map(ToString::to_string).collect(),
    };
    let leaving: Vec<_> = step.leaving.iter().map(ToString::to_string).collect();
    let update = match incremental {
        true => EnsembleUpdate::Incremental { joinings: as_strs(&lines), leavings: as_strs(&leaving) },
        false => EnsembleUpdate::New { ensemble: as_strs(&lines) },
    };
    // A version of -1 would mean "whatever the config is".
    let Ok(version) = i64::try_from(step.from_version.0) else { return Outcome::Stale };

    match session.bounded(session.client().update_ensemble(update, Some(version))).await {
        Ok((config, _)) => match String::from_utf8_lossy(&config).parse::<Membership>() {
            Ok(config) if step.led_to(&config) => Outcome::Applied,
            _ => Outcome::Unknown,
        },
        Err(error) => Outcome::of(&error),
    }
}

fn as_strs(strings: &[String]) -> std::vec::IntoIter<&str> {
    strings.iter().map(String::as_str).collect::<Vec<_>>().into_iter()
}
