//! The gentlest way back to one ensemble, or why there is none.

use itertools::Itertools;
use jiff::Timestamp;
use zk_exporter::membership::majority;

use super::config::{Present, committed, ids};
use super::loss::{Loss, loss};
use super::member::{Condition, Member, State};
use super::record::Record;
use super::resume::{command_key, latest_record};
use super::sides::{Side, choose, sides};
use super::step::{Step, listed};
use super::way::{Way, gentlest};
use crate::layers::model::hash_of;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    pub way: Way,
    /// Why the survivor's data is the one.
    pub reason: String,
    pub loss: Loss,
    /// Before its first step.
    pub record: Record,
}

/// `keep` names a member of the side that a person has chosen.
pub fn propose(members: &[Member], keep: Option<&str>, now: Timestamp) -> Result<Proposal, String> {
    let (gone, sides) = (members.iter().filter(|it| it.declared.is_gone).collect_vec(), sides(members));
    if let Some(member) = gone.iter().find(|member| member.state != State::Silent) {
        return Err(format!(
            "{} answers, so it is not gone. Stop it for good, or leave it out of --gone.",
            member.name()
        ));
    }
    if !sides.iter().any(Side::serves) {
        require_no_unseen_quorum(members)?;
    }
    let chosen = choose(&sides, keep)?;
    let (side, others) = (&sides[chosen], sides.iter().enumerate().filter(|it| it.0 != chosen).map(|it| it.1));
    let others = others.collect_vec();
    if side.serves() {
        require_a_fault(members, side, &others, keep.is_some())?;
    }
    let present = present(members, side)?;
    let (way, plan) = gentlest(&present, !others.is_empty())?;
    if way != Way::Start {
        require_all_accounted_for(members, &present, way)?;
    }
    let strays = others.iter().flat_map(|side| side.members()).filter(|it| it.ensemble().is_some() && !plan.has(it));
    let strays = strays.copied().chain(plan.strays(&present)).map(Member::name).unique().collect_vec();
    if !strays.is_empty() {
        return Err(format!(
            "{} cannot join this ensemble, and could serve another or lose data. Stop each for good, and run this \
             again with --gone {}.",
            listed(&strays),
            gone.iter().map(|it| it.name()).chain(strays.iter().copied()).join(",")
        ));
    }
    plan.check_files()?;

    let (survivor, steps, loss) = (&present[0], plan.steps(&present), loss(&present, &others, members));
    let number = latest_record(members).map_or(1, |record| record.number.saturating_add(1));
    let command = command_key(members, keep);
    let record = Record {
        id: id(members, &steps, number, &command),
        number,
        command,
        began: now,
        survivor: survivor.name(),
        zxid: survivor.disk.last_zxid,
        history: Some(survivor.disk.history.clone().into()),
        gone: gone.iter().filter(|it| !it.declared.is_scaled_away).map(|it| it.declared.address.to_string()).collect(),
        summary: format!("{way}, with the data of {}. May be lost: {}", survivor.name(), loss.message),
        steps,
        at: 0,
    };
    Ok(Proposal { way, reason: reason(survivor, side, &others, keep.is_some()), loss, record })
}

/// Clients keep writing to an ensemble that serves, and a deployer may keep restarting a member. Neither counts.
fn id(members: &[Member], steps: &[Step], number: u64, command: &str) -> String {
    let basis = members.iter().map(|member| {
        let disk = member.disk().map(|disk| {
            let position = (member.ensemble().is_none() && disk.has_client_data()).then_some((
                disk.current_epoch,
                disk.last_zxid,
                &disk.condition,
            ));
            (disk.id, &disk.config, &disk.next, disk.has_client_data(), position)
        });
        (member.ensemble().is_some(), disk)
    });
    hash_of([&*serde_json::json!([basis.collect_vec(), steps, number, command]).to_string()])
}

fn reason(survivor: &Present<'_>, side: &Side<'_>, others: &[&Side<'_>], is_chosen: bool) -> String {
    let why_this_side = match others {
        [] => "",
        _ if is_chosen => "You chose its side. ",
        _ => "The other side began later, on empty disks, and holds less. ",
    };
    let why_this_member = match side.members() {
        _ if side.serves() => "It serves.".to_owned(),
        [_] => format!("It alone has this data in a state that loads, up to zxid {}.", survivor.disk.zxid()),
        _ => format!("No intact disk goes further than its zxid, {}.", survivor.disk.zxid()),
    };
    why_this_side.to_owned() + &why_this_member
}

/// Silence may be our own view, and stopping the members would then cause the outage.
fn require_no_unseen_quorum(members: &[Member]) -> Result<(), String> {
    let may_serve = |member: &&Member| {
        let disk = member.disk().filter(|disk| disk.is_running && disk.has_client_data() && !disk.is_held);
        member.state == State::Silent && disk.is_some()
    };
    let unseen = members.iter().filter(may_serve).collect_vec();
    let ids = unseen.iter().filter_map(|member| member.disk()?.id).collect();
    match unseen.iter().filter_map(|member| member.disk()).any(|it| it.config().is_none_or(|it| it.is_quorum(&ids))) {
        false => Ok(()),
        true => Err(format!(
            "A quorum may be serving unseen: no answer comes from {}, where a server runs. Check the route, the ports \
             and TLS. If they are loading their data, wait. If they are frozen, stop them.",
            listed(unseen.iter().map(|member| member.name()))
        )),
    }
}

fn require_a_fault(members: &[Member], side: &Side<'_>, others: &[&Side<'_>], is_chosen: bool) -> Result<(), String> {
    let wanted = members.iter().filter(|it| !it.declared.is_gone && !it.declared.is_scaled_away).collect_vec();
    let serving = wanted.iter().filter(|member| side.has(member) && member.ensemble().is_some()).count();
    let is_held = members.iter().filter_map(|member| member.disk()).any(|disk| disk.is_held);
    let is_split = others.iter().any(|side| side.serves()) || (is_chosen && !others.is_empty());
    match is_held || is_split || serving < majority(wanted.len()) {
        true => Ok(()),
        false => Err("The ensemble commits writes as one, so there is nothing to recover. `zk-exporter check` says \
                      what a member that does not serve needs."
            .to_owned()),
    }
}

/// The members that were inspected: the survivor, then the rest of its side, then the others.
fn present<'a>(members: &'a [Member], side: &Side<'a>) -> Result<Vec<Present<'a>>, String> {
    let ordered = side.members().iter().copied().chain(members.iter().filter(|member| !side.has(member)));
    let ordered = ordered.filter(|member| member.disk.is_ok()).collect_vec();
    let configs = ordered.iter().filter_map(|member| member.disk()?.config()).collect_vec();
    let unread = members.iter().filter(|member| member.disk.is_err()).collect_vec();
    let mut present = Vec::<Present<'_>>::new();
    for member in ordered {
        let name = member.name();
        let next = match Present::new(member, side.has(member), &configs, &unread) {
            Some(next) => next,
            // The deployer makes its line when it starts.
            None if is_unused(member) || (member.declared.is_scaled_away && !side.has(member)) => continue,
            None => {
                let cause = member.disk().and_then(|disk| disk.lines_fault.as_deref());
                let cause = cause.unwrap_or("Check its myid, and its zoo.cfg.");
                return Err(format!("No config has a server line for {name}. {cause}"));
            }
        };
        if let Some(twin) = present.iter().find(|it| it.id() == next.id()) {
            let fault = format!("{} and {name} are both server {}", twin.name(), next.id());
            return Err(format!("{fault}. Check their myid, and that each name leads to another member."));
        }
        present.push(next);
    }
    match present.first() {
        Some(survivor) if survivor.keeps_data => Ok(present),
        _ => Err(format!("The data of {} is to be kept, and was not inspected.", side.names())),
    }
}

fn is_unused(member: &Member) -> bool {
    member.disk().is_some_and(|disk| disk.id.is_none() && disk.condition == Condition::Empty)
}

/// A voter that we know nothing of may hold later writes, or may start and serve with others of its kind.
fn require_all_accounted_for(members: &[Member], present: &[Present<'_>], way: Way) -> Result<(), String> {
    let is_needed = |it: &&Member| !it.declared.is_gone && (way != Way::Join || it.state != State::Silent);
    let unreached = members.iter().filter(is_needed).filter(|it| it.disk.is_err()).collect_vec();
    let unreached = unreached.iter().filter(|it| way != Way::Join || it.ensemble() != present[0].member.ensemble());
    let names = unreached.map(|member| member.name()).collect_vec();
    if !names.is_empty() {
        return Err(format!(
            "{} could not be inspected. Put that right if you can, since later writes may be there. Otherwise run this \
             again with --gone {}, which is your word that each is stopped and will stay so.",
            listed(&names),
            names.join(",")
        ));
    }
    let Some(config) = committed(present).filter(|_| way != Way::Join) else { return Ok(()) };
    let missing = &config.voters() - &ids(present.iter().filter(|it| it.votes_in(&config)));
    match missing.len() > members.iter().filter(|member| member.declared.is_gone).count() {
        false => Ok(()),
        true => Err(format!(
            "The config has voters that were not inspected: {}. Add each to the members, or name it in --gone, which \
             is your word that it is stopped and will stay so.",
            missing.iter().map(|id| &config.servers[id]).join(", ")
        )),
    }
}
