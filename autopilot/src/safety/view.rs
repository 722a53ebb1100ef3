//! A situation with one leader, and the questions that repairs and checks ask of it.

use std::collections::BTreeSet;
use std::ops::Deref;

use zk_exporter::assess::{Member, Standing};
use zk_exporter::membership::{Membership, Seat, Server, ServerId, majority};

use crate::layers::model::{Action, DeclaredMember, Draft, Intent, PodState, StepKind};
use crate::layers::track::Situation;

#[non_exhaustive]
pub struct View<'a> {
    pub situation: Situation<'a>,
    pub leader: &'a Member,
    pub config: &'a Membership,
}

/// A server of the config, with the member that it is.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ConfigMember<'a> {
    pub server: &'a Server,
    pub member: &'a Member,
    /// Absent for a server that is not declared at all.
    pub entry: Option<&'a DeclaredMember>,
}

impl ConfigMember<'_> {
    pub fn intent(&self) -> Intent {
        self.entry.map_or(Intent::Unwanted, |entry| entry.intent)
    }

    pub fn votes(&self) -> bool {
        self.server.seat == Seat::Voter
    }

    pub fn serves(&self) -> bool {
        self.member.standing == Standing::InQuorum
    }

    /// Whether its process or its pod is still there.
    pub fn lingers(&self) -> bool {
        self.member.is_up() || matches!(self.entry.and_then(|it| it.pod), Some(PodState::Replica | PodState::Leaving))
    }

    /// A reconfig that gives it this seat, on the line that it has.
    pub fn seat_as(&self, kind: StepKind, seat: Seat, description: String) -> Draft {
        Draft::join(kind, self.member, self.server.with_seat(seat), description)
    }

    /// A reconfig that takes it out of the config.
    pub fn leave(&self, kind: StepKind, description: String) -> Draft {
        let action = Action::Reconfig { joining: Vec::new(), leaving: vec![self.server.id] };
        Draft::new(kind, self.member, self.server.id, action, description)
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
    pub fn listed(&self) -> impl Iterator<Item = ConfigMember<'a>> + use<'a> {
        let Situation { assessment, members, .. } = self.situation;
        self.config.servers.values().rev().filter_map(move |server| {
            let member = assessment.member_with(server.id)?;
            Some(ConfigMember { server, member, entry: members.entry(&member.address) })
        })
    }

    /// The wanted members, each with the seat that it should have.
    pub fn wanted(&self) -> impl Iterator<Item = (&'a Member, Seat)> + use<'a> {
        let Situation { assessment, members, .. } = self.situation;
        let seat = |intent| if intent == Intent::Voter { Seat::Voter } else { Seat::Observer };
        members.wanted().filter_map(move |entry| Some((assessment.member_at(&entry.address)?, seat(entry.intent))))
    }

    /// Whether a config with one more voter has no quorum without it. ZooKeeper does not count an observer towards the
    /// new quorum, not even the one that is being promoted.
    pub fn needs_new_vote(&self) -> bool {
        self.following_voters().len() < majority(self.config.voters().len() + 1)
    }

    /// The voters that we ourselves see following the leader.
    pub fn following_voters(&self) -> BTreeSet<ServerId> {
        self.listed().filter(|it| it.member.is_healthy_voter()).map(|it| it.server.id).collect()
    }
}
