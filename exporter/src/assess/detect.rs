//! Looks for each kind of finding in an assessment whose figures are settled.

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::identity::is_untied;
use super::placement::fatal_place;
use super::tally::Evidence;
use super::{Assessment, Finding, FindingKind, Member, Quorum, Standing};
use crate::membership::{Seat, majority};
use crate::probe::{Reason, Role, Word};

/// The members concerned, and what to say.
type Detected<'a> = Option<(Vec<&'a Member>, String)>;

pub(super) fn findings(
    assessment: &Assessment,
    evidence: &Evidence<'_>,
    reading_failure: Option<&str>,
) -> Vec<Finding> {
    let finding = |kind| {
        let (members, message) = detect(kind, assessment, evidence, reading_failure)?;
        let members = members.into_iter().map(|member| member.address.clone()).collect();
        Some(Finding { kind, members, message, advice: kind.advice() })
    };
    FindingKind::iter().filter_map(finding).collect()
}

fn detect<'a>(
    kind: FindingKind,
    assessment: &'a Assessment,
    evidence: &Evidence<'_>,
    reading_failure: Option<&str>,
) -> Detected<'a> {
    let Assessment { quorum, voters, healthy_voters, .. } = assessment;
    let held = *quorum == Quorum::Held;
    let standing = |standing, text: &str| each(assessment, |member| (member.standing == standing).then(|| text.into()));
    let whole = |found: bool, message: String| found.then_some((Vec::new(), message));
    match kind {
        FindingKind::QuorumLost if evidence.writes_stalled => whole(true, "No write commits.".into()),
        FindingKind::QuorumLost => quorum_lost(assessment),
        FindingKind::SplitBrain => split_brain(assessment),
        FindingKind::QuorumUnknown => {
            let is_partial = assessment.members.iter().any(|member| member.standing == Standing::NotServing);
            let message = match is_partial {
                true => "No member that we reach serves, but enough for a quorum are ready and cannot be reached.",
                false if assessment.nothing_listens() => "Every member refuses connections: nothing listens there.",
                false => "No member says whether it serves.",
            };
            whole(*quorum == Quorum::Unknown, message.into())
        }
        FindingKind::DuplicateId => duplicate_id(assessment),
        FindingKind::DeposedLeader => {
            standing(Standing::Deposed, "still says that it leads, after another was elected")
        }
        FindingKind::ConfigDivergent => each(assessment, |member| divergence(assessment, member)),
        FindingKind::MemberNotVoting => each(assessment, |member| lack_of_vote(assessment, member)),
        FindingKind::MemberDown => each(assessment, |member| absence(assessment, member)),
        FindingKind::MemberStranded => stranded(assessment),
        FindingKind::NoFailureTolerance => whole(
            held && assessment.failure_tolerance == 0
                && (*healthy_voters <= majority(*voters) || !evidence.assumes_voters(assessment)),
            format!("One more failure can stop the ensemble (healthy voters: {healthy_voters} of {voters})."),
        ),
        FindingKind::ViewIncomplete => view_incomplete(assessment),
        FindingKind::DuplicateAddress => standing(Standing::Alias, "reaches the same server as another address"),
        FindingKind::AmbiguousAddress => each(assessment, |member| {
            let text = match member.probe.as_ref().is_some_and(|probe| probe.reaches_several) {
                true => "reaches more than one server",
                false => "is none of the servers in the config, so it is taken for a load balancer",
            };
            (member.standing == Standing::Ambiguous).then(|| text.into())
        }),
        FindingKind::DigestMismatch => each(assessment, |member| {
            member.has_digest_mismatch().then(|| "has found its data to differ from the leader's".to_owned())
        }),
        FindingKind::SharedFailureDomain => fatal_place(assessment).map(|(place, members)| {
            let message =
                format!("Losing {place} would lose the quorum: it holds {} of {voters} voters.", members.len());
            (members, message)
        }),
        FindingKind::EvenVoters => whole(
            held && *voters > 0
                && voters % 2 == 0
                && assessment.config.as_ref().is_none_or(|config| config.weights.is_none()),
            format!("{voters} voters tolerate no more failures than one fewer would."),
        ),
        FindingKind::MixedVersions => mixed_versions(assessment),
        FindingKind::CommandRefused => command_refused(assessment),
        FindingKind::MembershipUnknown if held && !evidence.members_are_voters => {
            membership_unknown(assessment, evidence, reading_failure)
        }
        FindingKind::MembershipUnknown => None,
    }
}

fn membership_unknown<'a>(
    assessment: &Assessment,
    evidence: &Evidence<'_>,
    reading_failure: Option<&str>,
) -> Detected<'a> {
    let is_standalone = assessment.leading_member().is_some_and(|leader| leader.role == Some(Role::Standalone));
    let is_assumed = evidence.assumes_voters(assessment);
    let cause = match assessment.config {
        None if !is_standalone => "No member shows its config",
        Some(_) if is_assumed && is_untied(&assessment.members) => {
            "No member gives its id or has an address in the config"
        }
        _ => return None,
    };
    let effect = match is_assumed {
        true => "who votes is taken from the roles that they report, and a follower need not have a vote",
        false => "only the leader's count tells how many of them vote",
    };
    let sentence = format!("{cause}, so {effect}.");
    Some((Vec::new(), [&*sentence].into_iter().chain(reading_failure).join(" ")))
}

/// One sentence that says, for each member that has it, what `fault` gives.
pub(super) fn each(assessment: &Assessment, fault: impl Fn(&Member) -> Option<String>) -> Detected<'_> {
    let (members, clauses): (Vec<_>, Vec<_>) = (assessment.members.iter())
        .filter_map(|member| fault(member).map(|fault| (member, format!("{} {fault}", member.label()))))
        .unzip();
    (!members.is_empty()).then(|| (members, format!("{}.", clauses.join("; ").replacen("server ", "Server ", 1))))
}

fn quorum_lost(assessment: &Assessment) -> Detected<'_> {
    let (running, silent): (Vec<_>, Vec<_>) = assessment.members.iter().partition(|member| member.is_up());
    let voters = assessment.config.as_ref().map(|config| format!(" Voters when last seen: {}.", config.summary()));
    let message = format!(
        "No member serves writes: {} running without a quorum, {} not answering.{}",
        running.len(),
        silent.len(),
        voters.unwrap_or_default()
    );
    (assessment.quorum == Quorum::Lost).then_some((silent, message))
}

fn split_brain(assessment: &Assessment) -> Detected<'_> {
    let leader = assessment.leading_member()?.label();
    each(assessment, |member| {
        let voters = member.config.as_ref().map(|config| format!(" (voters {})", config.summary()));
        (member.standing == Standing::SecondEnsemble)
            .then(|| format!("serves another ensemble{} than {leader}", voters.unwrap_or_default()))
    })
}

fn duplicate_id(assessment: &Assessment) -> Detected<'_> {
    let servers = || assessment.members.iter().filter(|member| member.is_counted());
    each(assessment, |member| {
        let twin = servers().find(|other| other.id == member.id && other.address != member.address)?;
        (member.id.is_some() && member.is_counted()).then(|| format!("has the id of {}", twin.address))
    })
}

fn divergence(assessment: &Assessment, member: &Member) -> Option<String> {
    let (committed, held) = (assessment.config.as_ref()?, member.config.as_ref()?);
    if !member.is_counted() || held.agrees_with(committed) {
        return None;
    }
    let (version, voters) = (held.version, held.summary());
    Some(if (version, &voters) == (committed.version, &committed.summary()) {
        "holds a config that gives the servers other addresses or weights".to_owned()
    } else {
        format!("holds config {version} with voters {voters}, not {} with {}", committed.version, committed.summary())
    })
}

fn lack_of_vote(assessment: &Assessment, member: &Member) -> Option<String> {
    if member.standing != Standing::InQuorum || assessment.has_vote(member).is_none() {
        return None;
    }
    let expects_vote = member.probe.as_ref().is_some_and(|probe| probe.target.expects_vote);
    match member.seat {
        None => Some("serves clients but is absent from the config".to_owned()),
        Some(Seat::Observer) if expects_vote => Some("is an observer and should vote".to_owned()),
        Some(_) => None,
    }
}

fn absence(assessment: &Assessment, member: &Member) -> Option<String> {
    match member.standing {
        Standing::Down if member.is_frozen() => {
            Some("accepts connections and does not answer, so it is frozen or starting, not stopped".to_owned())
        }
        Standing::Down => Some(format!("does not answer: {}", member.errors.get(&Word::Srvr)?)),
        Standing::Unclear => Some(format!("does not say whether it serves: {}", member.errors.get(&Word::Srvr)?)),
        Standing::NotProbed if assessment.census?.is_complete() => Some("is not counted by the leader".to_owned()),
        _ => None,
    }
}

fn stranded(assessment: &Assessment) -> Detected<'_> {
    let idle = assessment.members.iter().filter(|member| member.standing == Standing::NotServing);
    // While no leader shows itself, one such member may be a leader with `leaderServes=no`.
    let certain = assessment.quorum == Quorum::Held && (assessment.leader.is_some() || idle.count() > 1);
    each(assessment, |member| {
        (certain && member.standing == Standing::NotServing).then(|| "runs but has not joined the quorum".to_owned())
    })
}

fn view_incomplete(assessment: &Assessment) -> Detected<'_> {
    let message = match assessment.census {
        Some(census) if census.is_complete() => return None,
        Some(census) => {
            let unseen = [(census.unseen_voters, "voter"), (census.unseen_observers, "observer")];
            let mut counts = unseen.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| match count {
                1 => format!("1 {noun}"),
                _ => format!("{count} {noun}s"),
            });
            format!("The leader counts {} that we do not see serving.", counts.join(" and "))
        }
        None if assessment.quorum == Quorum::Held && assessment.leader.is_none() => {
            "Members follow a leader that we do not see.".to_owned()
        }
        None => return None,
    };
    Some((Vec::new(), message))
}

fn mixed_versions(assessment: &Assessment) -> Detected<'_> {
    let versions =
        assessment.members.iter().filter_map(|member| member.version.as_deref()).sorted().dedup().collect_vec();
    (versions.len() > 1).then(|| (Vec::new(), format!("The members run {}.", versions.join(" and "))))
}

fn command_refused(assessment: &Assessment) -> Detected<'_> {
    let refuses =
        |member: &Member, word| member.errors.get(&word).filter(|it| it.reason == Reason::NotWhitelisted).cloned();
    let losses = [
        (Word::Ruok, "zookeeper_member_ruok is 0"),
        (Word::Mntr, "there are no server figures and no count from the leader"),
        (Word::Conf, "the members' ids and their own configs are unknown"),
    ];
    let mut sentences = losses.into_iter().filter_map(|(word, loss)| {
        let error = assessment.members.iter().find_map(|member| refuses(member, word))?;
        Some(format!("Without {word} ({error}), {loss}."))
    });
    let members =
        assessment.members.iter().filter(|member| losses.iter().any(|(word, _)| refuses(member, *word).is_some()));
    Some((members.collect_vec(), sentences.join(" "))).filter(|(members, _)| !members.is_empty())
}
