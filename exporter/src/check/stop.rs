//! The answer to "may I stop this member?".

use itertools::Itertools;

use crate::assess::{Assessment, Health, Member, Standing, Verdict};
use crate::discover::Address;

#[derive(serde::Serialize)]
pub struct Answer {
    pub member: Address,
    pub safe: bool,
    pub message: String,
    #[serde(skip)]
    pub exit_code: u8,
}

/// `named` is a member's address, its host where that is one member's, or its server id.
pub fn answer(assessment: &Assessment, named: &str) -> Result<Answer, String> {
    answer_by(&assessment.clone().into(), named)
}

pub(crate) fn answer_by(assessment: &Verdict, named: &str) -> Result<Answer, String> {
    let member = find(assessment, named).ok_or_else(|| {
        let members = assessment.members.iter().map(|member| &member.address).join(", ");
        format!("--can-stop: {named:?} is not exactly one of the members, which are {members}")
    })?;
    let (label, verdict) = (member.label(), assessment.can_stop(member));
    let is_unlisted =
        member.standing == Standing::InQuorum && member.seat.is_none() && assessment.has_vote(member).is_some();
    let (exit_code, message) = match (&verdict, assessment.health()) {
        (Ok(()), _) if is_unlisted => (
            0,
            format!("YES: a quorum remains without {label}. It is absent from the config, so it may not start again."),
        ),
        (Ok(()), _) if assessment.serving().any(|it| it.mntr().is_none()) => {
            (0, format!("YES: a quorum remains without {label}, unless a voter's log hangs, which only mntr shows."))
        }
        (Ok(()), _) => (0, format!("YES: a quorum remains without {label}.")),
        (Err(why), health) => {
            (super::exit_code(health.max(Health::Degraded)), format!("NO: do not stop {label}. {why}"))
        }
    };
    Ok(Answer { member: member.address.clone(), safe: verdict.is_ok(), message, exit_code })
}

/// The one member that `named` means: by its address, its host or its server id.
pub fn find<'a>(assessment: &'a Assessment, named: &str) -> Option<&'a Member> {
    let only =
        |matches: &dyn Fn(&Member) -> bool| assessment.members.iter().filter(|it| matches(it)).exactly_one().ok();
    if let Ok(id) = named.parse::<i64>() {
        return only(&|member| member.id.is_some_and(|own| own.0 == id));
    }
    let address: Address = named.parse().ok()?;
    let by_host = || only(&|member| !named.contains(':') && member.address.host.resembles(&address.host));
    assessment.member_at(&address).or_else(by_host)
}
