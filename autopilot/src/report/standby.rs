//! What a standby takes from the Lease's holder. It opens no session, so it cannot know what the ledger would tell it.

use std::sync::Arc;

use zk_exporter::assess::Verdict;
use zk_exporter::timeline::Wait;
use zk_exporter::web::page::Autopilot;

/// What the holder has last written to the status.
#[non_exhaustive]
pub struct HolderReport {
    pub name: String,
    pub autopilot: Autopilot,
    pub wait: Option<Wait>,
    /// The kind and the message of each.
    pub findings: Vec<(String, String)>,
}

/// For the page and the timeline, adds the findings that may rest on the ledger. Metrics and plans stay the standby's own.
pub fn with_holders_findings(own: &Arc<Verdict>, findings: &[(String, String)]) -> Arc<Verdict> {
    let is_new = |(kind, _): &&(String, String)| own.all_findings().iter().all(|it| it.kind.name != kind);
    findings.iter().filter(is_new).fold(own.clone(), |seen, (kind, message)| match kind.as_str() {
        "history_lost" => Arc::unwrap_or_clone(seen).with_lost_history(Vec::new(), message.clone()).into(),
        "split_brain" => Arc::unwrap_or_clone(seen).with_split_brain(Vec::new(), message.clone()).into(),
        _ => seen,
    })
}
