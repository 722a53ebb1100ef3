//! What in a member's own config keeps it from starting or joining. Neither a reconfig nor a restart cures that.

use std::collections::BTreeSet;

use zk_exporter::assess::{Standing, Verdict};
use zk_exporter::membership::{Membership, Server};

use super::managed::Managed;
use super::server_line::leads_to;
use crate::layers::model::{ConfigFiles, ObstacleKind};
use crate::layers::track::Situation;

#[non_exhaustive]
pub struct ConfigFault {
    /// Continues a sentence that begins with the member.
    pub symptom: String,
    /// Whether the member exits on it, rather than running without joining.
    pub stops_start: bool,
    /// A static list that parses and contains the member may be a step of a resize, or be kept by another tool.
    pub may_be_rewritten: bool,
}

/// From its files, or for a pod from the config with which it last served.
pub fn config_fault(situation: Situation<'_>, target: &Managed<'_>) -> Option<ConfigFault> {
    let Situation { assessment, tracker, .. } = situation;
    if let Some(local) = target.local() {
        return in_files(situation, &local.files, local.approval().is_some());
    }
    let own = tracker.members.last_config(&target.member.address)?;
    // A static list is written anew at each start.
    let is_kept = !own.version.is_static() && target.member.standing == Standing::NotServing;
    (is_kept && situation.has_quorum() && !reaches_quorum(assessment, own)).then(|| ConfigFault {
        symptom: peers_are_gone(own),
        stops_start: false,
        may_be_rewritten: false,
    })
}

fn in_files(situation: Situation<'_>, files: &ConfigFiles, is_rebuilt: bool) -> Option<ConfigFault> {
    let assessment = situation.assessment;
    let of_lines = |kind| matches!(kind, ObstacleKind::Unlisted | ObstacleKind::ServerLines);
    if let Some(obstacle) = files.obstacles.iter().find(|obstacle| of_lines(obstacle.kind)) {
        let symptom = format!("cannot start on its config. {}", obstacle.message.trim_end_matches('.'));
        return Some(ConfigFault { symptom, stops_start: true, may_be_rewritten: true });
    }
    let (Some(committed), true) = (&assessment.config, situation.has_quorum()) else { return None };
    let symptom = match (&files.config, files.heeded_next()) {
        _ if files.is_standalone && is_rebuilt => "would run standalone".to_owned(),
        (None, _) => return None,
        (Some(own), _) if !reaches_quorum(assessment, own) => peers_are_gone(own),
        (_, Some(next)) if !reaches_quorum(assessment, next) => {
            format!("goes by a leftover .next file, whose voters ({}) have no quorum", next.summary())
        }
        (Some(own), _) if own.version > committed.version && !committed.version.is_static() => {
            format!("has a config of version {}, above the leader's, and is turned away for that", own.version)
        }
        _ => return None,
    };
    Some(ConfigFault { symptom, stops_start: false, may_be_rewritten: files.is_dynamic && !files.is_reconfig_off })
}

fn peers_are_gone(own: &Membership) -> String {
    format!("has a config whose voters ({}) are gone, or too few of them serve for it to join", own.summary())
}

/// A member joins once it hears of the leader from a quorum of its own config. Static files may each spell a server
/// their own way, so there the id has to do.
fn reaches_quorum(assessment: &Verdict, own: &Membership) -> bool {
    // Otherwise it may be only we who see too few.
    let (Some(committed), Some(_)) = (&assessment.config, &assessment.leader) else { return true };
    if own.has_same_servers(committed) {
        return true;
    }
    let serving = assessment.members.iter().filter(|member| member.is_following());
    let reached = serving.clone().filter_map(|member| {
        let line = own.servers.get(&member.id?)?;
        let is_same = |theirs: &Server| committed.version.is_static() || theirs.is_same_peer(line);
        (committed.servers.get(&line.id).is_some_and(is_same) || leads_to(line, member)).then_some(line.id)
    });
    own.is_quorum(&reached.collect::<BTreeSet<_>>()) || serving.clone().any(|member| member.id.is_none())
}
