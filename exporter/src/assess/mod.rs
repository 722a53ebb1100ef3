//! Turns the members' replies into one verdict. Nothing here reads a clock or a socket.

mod addresses;
mod advice;
mod any_finding;
mod canary;
mod causes;
mod census;
mod config_version;
mod data;
mod detect;
mod finding;
mod history;
mod identity;
mod keeper;
mod leadership;
mod member;
mod observations;
mod placement;
mod progress;
mod queue;
mod recollection;
mod rejections;
mod signs;
mod since;
mod stalls;
mod stopping;
mod tally;
mod turned_away;
mod verdict;

pub use any_finding::{AnyFinding, AnyKind};
pub use canary::{Canary, CanaryOutcome};
pub use census::Census;
pub use finding::{Finding, FindingKind, Health};
pub(crate) use leadership::{Side, sides};
pub use member::{Member, Standing, TOLERATED_LAG};
pub(crate) use observations::Names;
pub use observations::Observations;
pub(crate) use progress::REPEATS;
pub use recollection::Recollection;
use tally::Evidence;
pub use verdict::Verdict;

use crate::discover::Address;
use crate::membership::{Membership, Seat, ServerId};
use crate::probe::{Probe, Reason};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, strum::Display, strum::IntoStaticStr, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Quorum {
    Held,
    /// Some member answers as ZooKeeper, and none serves writes, or the leader commits none.
    Lost,
    /// No member says either way.
    #[default]
    Unknown,
}

/// The state of an ensemble at one probe. With a second ensemble, the figures are those of the one with most members.
#[derive(Clone, Debug, Default, serde::Serialize)]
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
    /// Those of the released kinds. [`Verdict::all_findings`] has every kind.
    pub findings: Vec<Finding>,
}

/// What one probe shows by itself. [`Verdict::new`] also compares it with the earlier ones.
pub fn assess(probes: Vec<Probe>, recollection: &Recollection) -> Assessment {
    let mut assessment = arrange(probes, recollection);
    let evidence = Evidence { distrusted: &Default::default(), writes_stalled: false, members_are_voters: false };
    conclude(&mut assessment, &evidence, recollection);
    assessment
}

/// Who is who, and who follows whom.
fn arrange(mut probes: Vec<Probe>, recollection: &Recollection) -> Assessment {
    keeper::recognise_learners(&mut probes, recollection.config());
    let mut members = identity::distinct_members(probes, recollection);
    let leader = leadership::settle(&mut members);
    let config = committed_config(&members, leader.as_ref()).or(recollection.config()).cloned();
    identity::identify(&mut members, config.as_ref(), recollection);
    let leader = leader.or_else(|| leadership::infer_silent_leader(&mut members, config.as_ref()?));

    let leaders = members.iter().filter(|member| member.claims_to_lead()).count();
    let mut assessment = Assessment { leader, leaders, config, members, ..Assessment::default() };
    assessment.measure_lag();
    assessment.census = census::take(&assessment);
    assessment
}

fn conclude(assessment: &mut Assessment, evidence: &Evidence<'_>, recollection: &Recollection) {
    tally::count_votes(assessment, evidence);
    assessment.findings = detect::findings(assessment, evidence, recollection.reading_failure());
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

    pub fn serving(&self) -> impl Iterator<Item = &Member> + Clone {
        self.members.iter().filter(|member| member.standing == Standing::InQuorum)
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
        let is_unknown = self.quorum == Quorum::Unknown || self.voters_are_assumed();
        let best = if is_unknown { Health::Unknown } else { Health::Healthy };
        self.findings.iter().map(|finding| finding.kind.health()).fold(best, Health::max)
    }

    /// Whether the figures rest on roles alone. A follower need not have a vote, so nothing is then called safe.
    pub(crate) fn voters_are_assumed(&self) -> bool {
        self.finding(FindingKind::MembershipUnknown).is_some() && !tally::votes_are_known(self)
    }

    /// Whether every address that was probed has refused the connection.
    pub(crate) fn nothing_listens(&self) -> bool {
        let mut probed = self.members.iter().filter(|member| member.standing != Standing::NotProbed).peekable();
        let refuses = |member: &Member| {
            member.standing == Standing::Down && member.errors.values().all(|error| error.reason == Reason::Refused)
        };
        probed.peek().is_some() && probed.all(refuses)
    }

    fn measure_lag(&mut self) {
        let Some(head) = self.leading_member().and_then(|leader| leader.zxid) else { return };
        for member in self.members.iter_mut().filter(|member| member.standing == Standing::InQuorum) {
            member.lag = member.zxid.map(|zxid| zxid.lag_behind(head));
        }
    }
}
