//! A situation that has passed the gates, with the questions that every kind of step asks of it.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::time::Duration;

use zk_exporter::assess::{Census, Member, Standing};
use zk_exporter::membership::{Membership, Seat, Server, ServerId};
use zk_exporter::process::duration::show;

use super::{Situation, Wait, WaitReason};
use crate::orders::{Entry, Intent};
use crate::switch::Guard;

pub(super) struct View<'a> {
    pub situation: Situation<'a>,
    pub leader: &'a Member,
    pub config: &'a Membership,
    pub census: Census,
}

/// A server of the config, with the member that it is.
#[derive(Clone, Copy)]
pub(super) struct Seated<'a> {
    pub server: &'a Server,
    pub member: &'a Member,
    /// Absent for a server that is not declared at all.
    pub entry: Option<&'a Entry>,
}

impl Seated<'_> {
    pub fn intent(&self) -> Intent {
        self.entry.map_or(Intent::Unwanted, |entry| entry.intent)
    }

    pub fn votes(&self) -> bool {
        self.server.seat == Seat::Voter
    }

    pub fn serves(&self) -> bool {
        self.member.standing == Standing::InQuorum
    }
}

impl<'a> Deref for View<'a> {
    type Target = Situation<'a>;

    fn deref(&self) -> &Situation<'a> {
        &self.situation
    }
}

impl<'a> View<'a> {
    /// The highest id first, as a StatefulSet shrinks.
    pub fn seated(&self) -> impl Iterator<Item = Seated<'a>> + use<'a> {
        let Situation { assessment, roster, .. } = self.situation;
        self.config.servers.values().rev().filter_map(move |server| {
            let member = assessment.member_with(server.id)?;
            Some(Seated { server, member, entry: roster.entry(&member.address) })
        })
    }

    /// The voters that we ourselves see following the leader.
    pub fn healthy_voters(&self) -> BTreeSet<ServerId> {
        self.assessment
            .members
            .iter()
            .filter(|member| member.is_healthy_voter())
            .filter_map(|member| member.id)
            .collect()
    }

    /// Unknown is not dead: while the leader counts someone whom we do not see, no one may lose a vote or a place.
    pub fn require_complete_view(&self) -> Result<(), Wait> {
        if self.census.is_complete() || Guard::CompleteView.is_off() {
            return Ok(());
        }
        Err(WaitReason::ViewIncomplete.because(
            "The leader counts more members than we see serving, so our own view is at fault and no one is demoted \
             or removed. Check that every member is declared and that its client port can be reached from here.",
        ))
    }

    /// Passes once the member has been out of the quorum, by our view and the leader's, for all of `span`.
    pub fn require_silence(&self, seated: Seated<'_>, span: Duration, then: &str) -> Result<(), Wait> {
        self.require_complete_view()?;
        let due = self.memory.silent_since(seated.server.id).map(|since| since + span);
        if due.is_some_and(|due| self.now >= due) || Guard::DeadAfter.is_off() {
            return Ok(());
        }
        let (member, span) = (seated.member.label(), show(span));
        Err(Wait {
            due,
            ..WaitReason::NotDeadYet.because(format!("Waiting for {member} to return; after {span} it {then}."))
        })
    }
}
