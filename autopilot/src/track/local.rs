//! The member on this host, and for how long its files have stood unchanged.

use std::time::Instant;

use zk_exporter::assess::Verdict;
use zk_exporter::audit::exits_on_empty_log;
use zk_exporter::membership::Membership;

use crate::layers::model::{LocalMember, Wait};

#[derive(Clone, Debug, Default)]
pub struct LocalHistory {
    /// Absent without `--local.config`.
    last: Option<Box<LocalMember>>,
    /// Why it could not be looked at this time.
    failure: Option<Wait>,
    /// It outlasts a gap in observation, since the files' own times would show a change.
    unchanged: Option<(String, Instant)>,
    ignores_votes_since: Option<Instant>,
    /// With which it last served, or else that of a leader.
    version: Option<String>,
    /// The lines of a `.next` file, and the process that has read them.
    next: Option<(Membership, Option<String>)>,
}

impl LocalHistory {
    pub fn observe(&mut self, mut seen: Option<Result<LocalMember, Wait>>, assessment: &Verdict, now: Instant) {
        if let Some(Ok(local)) = &mut seen {
            let member = assessment.member_at(&local.address);
            let of_leader = || assessment.leading_member()?.version.clone();
            self.version = member.and_then(|it| it.version.clone()).or(self.version.take()).or_else(of_leader);
            if self.version.as_deref().and_then(exits_on_empty_log) == Some(true) {
                local.take_empty_log_for_damage();
            }
            local.expect_snapshots_of(assessment.snapshot_size().unwrap_or(0));
            let serves = member.is_some_and(|member| member.role.is_some());
            self.recall_next_file(local, serves);
            let ignores_votes = local.sockets().is_some_and(|sockets| sockets.ignores_votes);
            self.ignores_votes_since = ignores_votes.then(|| self.ignores_votes_since.unwrap_or(now));
            // One that has been started may yet join, however old its files are. One that cannot start is started often.
            let is_new = local.process.as_ref().is_some_and(|process| {
                self.last.as_ref().and_then(|last| last.process.as_ref()).is_none_or(|last| last.uid != process.uid)
            });
            let may_join = is_new && local.obstacles().next().is_none();
            let earlier = self.unchanged.take().filter(|(uid, _)| *uid == local.files_uid && !may_join);
            self.unchanged = (!serves).then(|| earlier.unwrap_or((local.files_uid.clone(), now)));
        }
        self.failure = seen.and_then(|seen| seen.map(|local| self.last = Some(local.into())).err());
    }

    /// A server deletes the file as it starts, and goes by its lines until it has joined.
    fn recall_next_file(&mut self, local: &mut LocalMember, serves: bool) {
        let process = local.process.as_ref().map(|process| process.uid.clone());
        let holds = |by: &Option<String>| !serves && process.is_some() && (by.is_none() || *by == process);
        let recalled = self.next.take().filter(|(_, by)| holds(by)).map(|(lines, _)| lines);
        local.files.next = local.files.next.take().or(recalled);
        self.next = local.files.next.clone().map(|lines| (lines, process));
    }

    /// As it is now.
    pub fn member(&self) -> Option<&LocalMember> {
        if self.failure.is_none() { self.last.as_deref() } else { None }
    }

    /// A reading that is late does not end what is known of its process.
    pub(super) fn as_last_seen(&self) -> Option<&LocalMember> {
        self.last.as_deref()
    }

    pub fn failure(&self) -> Option<&Wait> {
        self.failure.as_ref()
    }

    /// Since when every look has found votes waiting at its election port, or that port closed.
    pub fn ignores_votes_since(&self) -> Option<Instant> {
        self.ignores_votes_since
    }

    /// Since when it has not served or been started, and none of its files has changed.
    pub fn unchanged_since(&self) -> Option<Instant> {
        self.unchanged.as_ref().map(|(_, since)| *since)
    }
}
