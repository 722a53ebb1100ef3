//! Turns the members' replies into one verdict. Nothing here reads a clock or a socket.

mod any_finding;
mod census;
mod config_version;
mod detect;
mod finding;
mod identity;
mod leadership;
mod member;
mod placement;
mod recollection;
mod stopping;
mod tally;

pub use any_finding::{AnyFinding, AnyKind};
pub use census::Census;
pub use finding::{Finding, FindingKind, Health};
pub(crate) use leadership::may_follow;
pub use member::{Member, Standing, TOLERATED_LAG};
pub use recollection::Recollection;

use crate::discover::Address;
use crate::membership::{Membership, Seat, ServerId};
use crate::probe::Probe;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, strum::Display, strum::IntoStaticStr, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Quorum {
    Held,
    /// Some member answers as ZooKeeper, and none serves writes.
    Lost,
    /// No member says either way.
    #[default]
    Unknown,
}

/// The state of an ensemble at one probe. With a second ensemble, the figures are those of the one with most members.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub quorum: Quorum,
    pub leader: Option<Address>,
    /// Members that say that they lead, deposed or not.
    pub leaders: usize,
    pub voters: usize,
    pub healthy_voters: usize,
    /// How many more voters may fail, in the worst case.
    pub failure_tolerance: usize,
    /// The committed config, or the last one seen if no member shows it now.
    pub config: Option<Membership>,
    /// Present where the leader answers `mntr`.
    pub census: Option<Census>,
    pub members: Vec<Member>,
    /// Those of the released kinds. [`Self::all_findings`] has every kind.
    pub findings: Vec<Finding>,
}

pub fn assess(probes: Vec<Probe>, recollection: &Recollection) -> Assessment {
    let mut members = identity::distinct_members(probes, recollection);
    let leader = leadership::settle(&mut members);
    let config = committed_config(&members, leader.as_ref()).or(recollection.config()).cloned();
    identity::identify(&mut members, config.as_ref(), recollection);
    let leader = leader.or_else(|| leadership::infer_silent_leader(&mut members, config.as_ref()?));

    let leaders = members.iter().filter(|member| member.claims_to_lead()).count();
    let mut assessment = Assessment { leader, leaders, config, members, ..Assessment::default() };
    assessment.measure_lag();
    assessment.census = census::take(&assessment);
    tally::count_votes(&mut assessment);
    assessment.findings = detect::findings(&assessment, recollection.reading_failure());
    assessment
}

fn committed_config<'a>(members: &'a [Member], leader: Option<&Address>) -> Option<&'a Membership> {
    let held = members.iter().filter(|member| member.standing == Standing::InQuorum && member.config.is_some());
    held.max_by_key(|member| (Some(&member.address) == leader, member.config.as_ref().map(|config| config.version)))?
        .config
        .as_ref()
}

impl Assessment {
    pub fn leading_member(&self) -> Option<&Member> {
        self.member_at(self.leader.as_ref()?)
    }

    pub fn member_at(&self, address: &Address) -> Option<&Member> {
        self.members.iter().find(|member| &member.address == address)
    }

    pub fn member_with(&self, id: ServerId) -> Option<&Member> {
        self.members.iter().find(|member| member.id == Some(id) && member.is_counted())
    }

    /// Whether the member has a vote in the committed config, where that is known.
    pub fn has_vote(&self, member: &Member) -> Option<bool> {
        if self.config.is_none() || !member.is_counted() {
            return None;
        }
        // A member that gives no id is absent from the config if all its servers are accounted for.
        let accounted = || self.members.iter().all(|other| other.declared) && !identity::is_untied(&self.members);
        (member.id.is_some() || (member.standing == Standing::InQuorum && accounted()))
            .then(|| member.seat == Some(Seat::Voter))
    }

    pub fn finding(&self, kind: FindingKind) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.kind == kind)
    }

    /// An ensemble that has not been probed has no findings, and is not healthy for that.
    pub fn health(&self) -> Health {
        let best = if self.quorum == Quorum::Unknown { Health::Unknown } else { Health::Healthy };
        self.all_findings().iter().map(|finding| finding.kind.health).fold(best, Health::max)
    }

    fn measure_lag(&mut self) {
        let Some(head) = self.leading_member().and_then(|leader| leader.zxid) else { return };
        for member in self.members.iter_mut().filter(|member| member.standing == Standing::InQuorum) {
            member.lag = member.zxid.map(|zxid| zxid.lag_behind(head));
        }
    }
}
