//! The gentlest way that works, and the members that take part in it.

use itertools::Itertools;
use zk_exporter::membership::Membership;

use super::config::{Present, committed, first_quorum, forced, ids};
use super::member::ConfigForm;
use super::steps::Plan;

const UNJOINABLE: &str = "The other members are not in the list of the ensemble that serves, and it takes no reconfig. \
                          Add them one at a time: `zk-autopilot plan` prints the steps.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    #[strum(to_string = "Start the voters on their own data")]
    Start,
    #[strum(to_string = "Bring the empty members back in an order that cannot outvote the survivor")]
    Refill,
    #[strum(to_string = "Force a quorum of the members that are left")]
    Force,
    #[strum(to_string = "Make the other members join the ensemble that serves")]
    Join,
}

/// `present` has the survivor first.
pub(super) fn gentlest<'a>(present: &[Present<'a>], has_other_sides: bool) -> Result<(Way, Plan<'a>), String> {
    let serving = present.iter().filter(|it| it.keeps_data && it.member.ensemble().is_some()).count();
    if serving == 0 {
        return restarting(present);
    }
    let plan = joining(present);
    let is_split = plan.as_ref().map_or(has_other_sides, |plan| !plan.strays(present).is_empty());
    match plan {
        // A server that takes writes alone has them all whenever it is stopped, and can then be given a longer list.
        _ if serving == 1 && is_split => forcing(present),
        plan => Ok((Way::Join, plan.ok_or(UNJOINABLE)?)),
    }
}

/// A member that a static config lacks cannot join, and is left alone.
fn joinable<'a>(members: &[Present<'a>], config: &Membership) -> Vec<Present<'a>> {
    let is_dynamic = members[0].disk.form == ConfigForm::Dynamic;
    let fit = |it: &Present<'a>| {
        // Its log would lead it through the reconfig that removed it.
        let is_removed = it.seat_in(config).is_none() && it.member.ensemble().is_none();
        Present { keeps_data: it.keeps_data && !is_removed && !it.may_exceed(&members[0]), ..it.clone() }
    };
    members.iter().filter(|it| is_dynamic || it.seat_in(config).is_some()).map(fit).collect()
}

fn joining<'a>(present: &[Present<'a>]) -> Option<Plan<'a>> {
    let config = committed(present)?;
    let wanted = present.iter().enumerate().filter(|(at, it)| *at == 0 || !it.member.declared.is_scaled_away);
    let mut members = joinable(&wanted.map(|(_, it)| it.clone()).collect_vec(), &config);
    // On a list of its own it may yet take writes before it is stopped.
    for member in members.iter_mut().filter(|it| it.member.ensemble().is_none()) {
        member.keeps_data &= member.disk.config().is_some_and(|it| it.voters() == config.voters());
    }
    let plan = Plan { members, first: Vec::new(), config, form: present[0].disk.form, leaps: false };
    let is_idle = plan.members.iter().all(|it| plan.stays(it)) && present.iter().all(|it| !it.disk.is_held);
    (!is_idle && plan.has(present[0].member)).then_some(plan)
}

fn restarting<'a>(present: &[Present<'a>]) -> Result<(Way, Plan<'a>), String> {
    let old = committed(present);
    let votes = |member: &&Present<'_>| old.as_ref().is_some_and(|config| member.votes_in(config));
    // Raising the replicas for one pod starts all below it.
    let up_to = |last: Option<&Present<'_>>| {
        let runs =
            |it: &&Present<'_>| !it.member.declared.is_scaled_away || Some(it.ordinal()) <= last.map(Present::ordinal);
        present.iter().filter(runs).cloned().collect_vec()
    };
    let with_old_voters = up_to(present.iter().filter(votes).chain([&present[0]]).max_by_key(|it| it.ordinal()));
    let mut candidates = [up_to(None), with_old_voters.clone()].into_iter();
    let unforced = old.as_ref().and_then(|config| candidates.find_map(|members| unforced(present, &members, config)));
    unforced.map_or_else(|| forcing(&with_old_voters), Ok)
}

fn unforced<'a>(present: &[Present<'a>], members: &[Present<'a>], config: &Membership) -> Option<(Way, Plan<'a>)> {
    members.first().filter(|first| first.id() == present[0].id() && first.votes_in(config))?;
    let mut members = joinable(members, config);
    members.sort_by_key(|it| !it.keeps_data);
    let (first, kept) = (first_quorum(&members, config)?, ids(members.iter().filter(|it| it.keeps_data)));
    let mut pending = members.iter().filter(|it| it.keeps_data).filter_map(|it| it.disk.next.as_ref());
    let leaps = first.iter().any(|it| !it.keeps_data) || pending.any(|next| !next.0.is_quorum(&kept));
    let plan = Plan { members, first, config: config.clone(), form: present[0].disk.form, leaps };
    plan.strays(present).is_empty().then_some((if leaps { Way::Refill } else { Way::Start }, plan))
}

fn forcing<'a>(members: &[Present<'a>]) -> Result<(Way, Plan<'a>), String> {
    let (old, form) = (committed(members), members[0].disk.form);
    if form == ConfigForm::Generated {
        return Err(match old.is_some_and(|config| !members[0].votes_in(&config)) {
            true => format!(
                "{} has the latest data and no vote, and the deployer writes its config at each start. Make the \
                 deployer list it as a voter.",
                members[0].name()
            ),
            false => {
                "The voters that are left are no quorum, and the deployer writes their config at each start. Give \
                      the missing pods new volumes, or make the deployer list only the pods that are left."
                    .to_owned()
            }
        });
    }
    // The log of a member that lags would lead it through reconfigs of the old ensemble.
    let refilled = members.iter().cloned().enumerate().map(|(at, it)| Present { keeps_data: at == 0, ..it });
    let members = refilled.collect_vec();
    let config = forced(&members, old.as_ref());
    let first = first_quorum(&members, &config).ok_or("The members that are left cannot form a quorum.")?;
    Ok((Way::Force, Plan { members, first, config, form, leaps: true }))
}
