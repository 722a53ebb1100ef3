//! The whole verdict. [`Assessment`] was released and cannot grow, so this wraps it with what it has no place for.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use litemap::LiteMap;

use super::data::{DATA_DIVERGENT, Data};
use super::history::{HISTORY_LOST, History};
use super::observations::Names;
use super::rejections::Rejections;
use super::since::Span;
use super::stalls::{FOLLOWS_ANOTHER, MEMBER_STALLED, Stalls, WRITES_STALLED};
use super::tally::Evidence;
use super::turned_away::TurnedAway;
use super::{
    AnyFinding, AnyKind, Assessment, Canary, Finding, FindingKind, Health, Member, Observations, Quorum, Recollection,
    Standing, addresses, advice, causes, config_version,
};
use crate::discover::Address;
use crate::membership::has_secure_client;
use crate::probe::{Counters, Details, Mntr, Observation, Role};

/// How long a command that probes once goes on, where work is waiting and has not been seen to move.
const PATIENCE: Duration = Duration::from_secs(3);
/// The same, where a counter may only show what happened long ago.
const SHORT_PATIENCE: Duration = Duration::from_millis(500);

/// A probe that takes longer has replies of different ages.
const ONE_MOMENT: Duration = Duration::from_millis(500);

/// What only a comparison of probes shows.
#[derive(Clone, Debug, Default)]
pub(super) struct Trends {
    pub stalls: Stalls,
    pub data: Data,
    pub history: History,
    pub rejections: Rejections,
    pub turned_away: TurnedAway,
}

/// The state of an ensemble at one probe, in the light of the earlier ones.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verdict {
    assessment: Assessment,
    all_findings: Vec<AnyFinding>,
    details: LiteMap<Address, Details>,
    /// Members that serve, and whose votes are not relied on for a reason that one probe does not show.
    distrusted: BTreeSet<Address>,
    pub(super) trends: Arc<Trends>,
    pub(super) names: Names,
    /// How long the probe took.
    took: Duration,
    pub canary: Option<Canary>,
    /// Why we could not probe. Nothing is then said about ZooKeeper.
    pub own_failure: Option<String>,
}

impl Deref for Verdict {
    type Target = Assessment;

    fn deref(&self) -> &Assessment {
        &self.assessment
    }
}

impl Verdict {
    pub fn new(observations: Observations, recollection: &Recollection) -> Self {
        let Observations { members, start, end, names, canary, members_are_voters } = observations;
        if let Some(error) = members.iter().find_map(|member| member.details.own_failure.as_ref()) {
            return Self::failed(error);
        }
        let split = |Observation { probe, details }| ((probe.target.address.clone(), details), probe);
        let (details, mut probes): (LiteMap<_, _>, Vec<_>) = members.into_iter().map(split).unzip();
        addresses::respell(&mut probes, &names);
        let mut assessment = super::arrange(probes, recollection);

        let counted = assessment.members.iter().filter(|member| member.is_counted());
        let counters = counted.filter_map(|it| Some((it.address.clone(), Counters::of(it.mntr()?)))).collect();
        let earlier = &recollection.trends;
        let trends = Trends {
            stalls: earlier.stalls.advance(&assessment, &details, &counters, canary.as_ref(), Span { start, end }),
            data: earlier.data.advance(&assessment, &details),
            history: earlier.history.advance(&assessment, end),
            turned_away: earlier.turned_away.advance(&assessment, &counters, end),
            rejections: earlier.rejections.advance(&assessment, &details, &counters, Span { start, end }),
        };
        let mut later = trends.stalls.findings(&assessment, canary.as_ref());
        let differing = assessment.members.iter().filter(|member| trends.data.differs(member, &assessment));
        let stalled = later.iter().filter(|it| it.is(MEMBER_STALLED) || it.is(FOLLOWS_ANOTHER));
        let distrusted = stalled.flat_map(|it| &it.members).chain(differing.map(|it| &it.address)).cloned().collect();
        let writes_stalled = later.iter().any(|finding| finding.is(WRITES_STALLED));
        let evidence = Evidence { distrusted: &distrusted, writes_stalled, members_are_voters };
        super::conclude(&mut assessment, &evidence, recollection);

        later.extend(trends.data.finding(&assessment));
        later.extend(trends.history.finding(&assessment).or_else(|| trends.turned_away.finding(&assessment)));
        later.extend(trends.rejections.finding(&assessment, &details));
        Self {
            assessment,
            details,
            distrusted,
            trends: Arc::new(trends),
            names,
            took: end.saturating_duration_since(start),
            canary,
            ..Self::default()
        }
        .with_findings(later)
    }

    pub(crate) fn failed(error: &str) -> Self {
        let message = format!(
            "This process could not probe: {error}. That says nothing about ZooKeeper. Raise its limit on open files \
             (ulimit -n, LimitNOFILE), or give it fewer ensembles."
        );
        Self { own_failure: Some(message), ..Self::default() }
    }

    fn with_findings(mut self, later: Vec<AnyFinding>) -> Self {
        let released = self.findings.iter().cloned().map(AnyFinding::from);
        let of_config = addresses::finding(&self).into_iter().chain(config_version::finding(&self));
        self.all_findings = later.into_iter().chain(released).chain(of_config).collect();
        self.all_findings = causes::arrange(self.all_findings.iter().map(|it| advice::fit(it, &self)).collect());
        self
    }

    /// Adds `history_lost`, for a program that knows more than probes show. `members` may still hold the data.
    pub fn with_lost_history(mut self, members: Vec<Address>, message: String) -> Self {
        self.merge(HISTORY_LOST.about(members, message));
        let is_of_absent = |it: &AnyFinding| it.is(FindingKind::MemberDown) || it.is(FindingKind::MemberStranded);
        let refit = |it: &AnyFinding| if is_of_absent(it) { advice::fit(it, &self) } else { it.clone() };
        self.all_findings = self.all_findings.iter().map(refit).collect();
        self
    }

    /// Adds `split_brain` in the same way. `members` are of another ensemble, whether or not they serve it.
    pub fn with_split_brain(mut self, members: Vec<Address>, message: String) -> Self {
        let kind = FindingKind::SplitBrain;
        // If they are the side that the figures are of, the members that were named so far are the right side.
        if self.leader.as_ref().is_some_and(|leader| members.contains(leader)) {
            self.all_findings.iter_mut().filter(|it| it.is(kind)).for_each(|it| it.members.clear());
        }
        let AnyFinding { members, message, .. } = self.merge(AnyKind::from(kind).about(members, message));
        self.assessment.findings.retain(|finding| finding.kind != kind);
        self.assessment.findings.insert(0, Finding { kind, members, message, advice: kind.advice() });
        self
    }

    fn merge(&mut self, mut finding: AnyFinding) -> AnyFinding {
        if let Some(index) = self.all_findings.iter().position(|earlier| earlier.is(finding.kind)) {
            let earlier = self.all_findings.remove(index);
            finding.members = finding.members.into_iter().chain(earlier.members).unique().collect();
            finding.message = format!("{} {}", earlier.message, finding.message);
        }
        self.all_findings.insert(0, finding.clone());
        self.all_findings = causes::arrange(std::mem::take(&mut self.all_findings));
        finding
    }

    /// The gravest first, each followed by those that follow from it.
    pub fn all_findings(&self) -> &[AnyFinding] {
        &self.all_findings
    }

    pub fn any_finding(&self, kind: impl Into<AnyKind>) -> Option<&AnyFinding> {
        let kind = kind.into();
        self.all_findings.iter().find(|finding| finding.is(kind))
    }

    /// The finding that this one follows from, or else itself.
    pub fn cause_of<'a>(&'a self, finding: &'a AnyFinding) -> &'a AnyFinding {
        self.all_findings.iter().find(|cause| Some(cause.kind.name) == finding.follows_from).unwrap_or(finding)
    }

    /// An ensemble that has not been probed has no findings, and is not healthy for that.
    pub fn health(&self) -> Health {
        let best = if self.quorum == Quorum::Unknown { Health::Unknown } else { Health::Healthy };
        self.all_findings.iter().map(|finding| finding.kind.health).fold(best, Health::max)
    }

    /// The leader's epoch, which each election raises. A standalone server has none, and Keeper's zxids show none.
    pub(crate) fn epoch(&self) -> Option<u64> {
        let leader = self.leading_member().filter(|leader| !leader.is_keeper())?;
        Some(leader.zxid?.epoch()).filter(|epoch| *epoch > 0)
    }

    /// Whether the member's vote, if it has one, can be relied on: it serves this history, is in sync, its log and its
    /// commits move, and its data is not known to differ from the leader's.
    pub fn trusts(&self, member: &Member) -> bool {
        member.is_trusted() && !self.distrusted.contains(&member.address)
    }

    /// Whether to probe again before a voter is stopped. A member that thaws during a probe still says `follower`,
    /// although the leader, which answered at the start, may have dropped it since.
    pub fn needs_confirmation(&self) -> bool {
        self.took > ONE_MOMENT && self.failure_tolerance > 0
    }

    /// The same verdict, in which nothing rests on these members, as when they are about to be stopped.
    pub fn distrusting(&self, is_doubted: impl Fn(&Member) -> bool) -> Self {
        let mut verdict = self.clone();
        for member in self.members.iter().filter(|member| self.trusts(member) && is_doubted(member)) {
            verdict.distrusted.insert(member.address.clone());
            if self.votes(member) != Some(false) {
                let Assessment { healthy_voters, failure_tolerance, .. } = &mut verdict.assessment;
                (*healthy_voters, *failure_tolerance) =
                    (healthy_voters.saturating_sub(1), failure_tolerance.saturating_sub(1));
            }
        }
        verdict
    }

    /// Like [`Assessment::has_vote`]. Without a config, a leader that counts no follower without a vote tells too.
    pub fn votes(&self, member: &Member) -> Option<bool> {
        let voteless = self.leading_member().and_then(Member::mntr).and_then(|it| it.learners.non_voting_followers);
        self.has_vote(member).or(match member.role {
            _ if member.standing != Standing::InQuorum => None,
            Some(Role::Observer) => Some(false),
            Some(Role::Leader) => Some(true),
            _ => (voteless == Some(0)).then_some(true),
        })
    }

    /// Why the member may hold the only good copy of the data, if it may.
    pub fn dispute(&self, member: &Member) -> Option<&str> {
        if self.trends.data.differs(member, self) {
            let finding = self.any_finding(DATA_DIVERGENT).filter(|finding| finding.members.contains(&member.address));
            return Some(finding.map_or("Its data differed from the leader's when it last served.", |it| &it.message));
        }
        let kinds = [HISTORY_LOST, FOLLOWS_ANOTHER, FindingKind::DigestMismatch.into()];
        let mut findings = kinds.into_iter().filter_map(|kind| self.any_finding(kind));
        findings.find(|finding| finding.members.contains(&member.address)).map(|finding| &*finding.message)
    }

    /// Whether a server line has a secure client address, which [`crate::membership::Server`] cannot write back.
    pub fn has_secure_client_lines(&self) -> bool {
        let may_have = |member: &Member| {
            member.minor_version() >= Some(10) && member.conf().is_some_and(|conf| conf.secure_client_port.is_some())
        };
        self.members.iter().any(|member| match self.details(member).conf.as_str() {
            "" => may_have(member),
            conf => has_secure_client(conf),
        })
    }

    /// Keeps only those lines of each `mntr` reply, and each member's config only in [`Member::config`].
    pub(crate) fn retain_lines(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.assessment.members.shrink_to_fit();
        for probe in self.assessment.members.iter_mut().filter_map(|member| member.probe.as_mut()) {
            probe.conf.iter_mut().for_each(|conf| conf.membership = None);
            let Ok(Mntr { text, .. }) = &mut probe.mntr else { continue };
            *text = Mntr::lines(text).filter(|line| is_kept(line)).flat_map(|line| [line, "\n"]).collect();
            text.shrink_to_fit();
            self.details.get_mut(&probe.target.address).into_iter().for_each(|details| details.claim_for(probe));
        }
    }

    pub(crate) fn details(&self, member: &Member) -> &Details {
        static NONE: std::sync::LazyLock<Details> = std::sync::LazyLock::new(Details::default);
        self.details.get(&member.address).unwrap_or(&NONE)
    }

    /// For how long from the first probe further ones could still change this verdict.
    pub(crate) fn patience(&self) -> Duration {
        let Trends { stalls, data, rejections, turned_away, .. } = &*self.trends;
        if stalls.0.values().any(|it| it.is_in_doubt())
            || data.is_in_doubt()
            || rejections.is_in_doubt()
            || turned_away.is_in_doubt()
            || self.canary.iter().any(Canary::any_unanswered)
        {
            PATIENCE
        } else if rejections.may_be_in_doubt() {
            SHORT_PATIENCE
        } else {
            Duration::ZERO
        }
    }
}

/// Each later finding that has a stand-in among the released kinds becomes that.
impl From<Verdict> for Assessment {
    fn from(Verdict { mut assessment, all_findings, .. }: Verdict) -> Self {
        assessment.findings.extend(all_findings.into_iter().filter_map(AnyFinding::stand_in));
        assessment
    }
}

impl From<Assessment> for Verdict {
    fn from(assessment: Assessment) -> Self {
        let stand_ins = [FindingKind::MemberStranded, FindingKind::DigestMismatch];
        let doubts = assessment.findings.iter().filter(|finding| stand_ins.contains(&finding.kind));
        let distrusted = doubts.flat_map(|finding| finding.members.clone()).collect();
        Self { assessment, distrusted, ..Self::default() }.with_findings(Vec::new())
    }
}

impl serde::Serialize for Verdict {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;

        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("quorum", &self.quorum)?;
        fields.serialize_entry("leader", &self.leader)?;
        fields.serialize_entry("leaders", &self.leaders)?;
        fields.serialize_entry("voters", &self.voters)?;
        fields.serialize_entry("healthy_voters", &self.healthy_voters)?;
        fields.serialize_entry("failure_tolerance", &self.failure_tolerance)?;
        fields.serialize_entry("config", &self.config)?;
        fields.serialize_entry("census", &self.census)?;
        fields.serialize_entry("members", &self.members)?;
        fields.serialize_entry("findings", &self.all_findings)?;
        self.canary.iter().try_for_each(|canary| fields.serialize_entry("canary", canary))?;
        self.own_failure.iter().try_for_each(|failure| fields.serialize_entry("own_failure", failure))?;
        fields.end()
    }
}
