//! A roll on hosts: the operator's command restarts each member, and the ledger has the record.
//!
//! Two runs of the same roll share the work. If one is killed, only a run on the same host can tell and go on. Others
//! wait for its hold to end.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use zk_exporter::assess::{Member, Standing, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::probe::Reason;
use zk_exporter::process::Failure;

use super::ensemble::{Ensemble, Locked, member_named};
use super::options::Options;
use super::order::{Turn, turn_on_host};
use super::progress::{Patience, is_resumable, say, say_resuming, say_turn};
use super::records::{Holder, LEDGER_POLL, POLL, await_return, bear, retriable};
use crate::layers::cli::terminal::failure;
use crate::layers::journal::{Ledger, RollRecord, UnknownFields};
use crate::layers::local::shell_command;
use crate::layers::model::{Intent, MemberList, hash_of};
use crate::layers::safety::Refusal;

/// No JVM restarts between two such looks.
const WATCH: Duration = Duration::from_millis(100);

/// A host that reboots, or a proxy before the member, refuses no connection. One silent look may be a lost packet.
const SILENT_LOOKS: u32 = 3;

struct Roll<'a> {
    options: &'a Options,
    holder: Holder,
    targets: Vec<Address>,
    key: String,
    /// When the roll that we take part in began, once the ledger has it.
    since: Option<Timestamp>,
    done: BTreeSet<String>,
    /// The members whose stops the ledger had.
    recorded: Vec<Address>,
}

pub async fn roll(mut ensemble: Ensemble, exec: &str, options: &Options) -> Result<(), Failure> {
    let seen = ensemble.probe().await;
    let targets = targets(&seen, &ensemble.members, &options.only)?;
    require_staying_leader(&seen, &ensemble.members, options)?;
    let names = targets.iter().map(ToString::to_string).sorted().collect_vec();
    let key = hash_of(names.iter().map(String::as_str).chain([exec]));
    let holder = Holder::roll(options.wait, options.allow_outage);
    let mut roll = Roll { options, holder, targets, key, since: None, done: BTreeSet::new(), recorded: Vec::new() };
    if options.dry_run {
        return roll.show(&ensemble, &seen).await;
    }
    while let Some(member) = roll.take_next(&mut ensemble).await? {
        let mut has_stopped = !member.is_up();
        let restarted = roll.restart(&mut ensemble, &member, exec, &mut has_stopped).await;
        if restarted.is_err() {
            // If this fails too, the hold ends with its time.
            let seen = ensemble.probe().await;
            _ = ensemble.edit(&seen, None, |locked| roll.holder.let_go(locked.ledger, has_stopped)).await;
        }
        restarted?;
        roll.done.insert(member.address.to_string());
        roll.recorded.clear();
    }
    say(&format!("Restarted {}. {}", roll.targets.iter().join(", "), ensemble.probe().await.headline()))
}

fn targets(seen: &Verdict, members: &MemberList, only: &[String]) -> Result<Vec<Address>, Failure> {
    if let Some(member) = seen.members.iter().find(|it| it.declared && !it.is_counted()) {
        return Err(failure(&format!("{} does not stand for one server of its own; list each once", member.address)));
    }
    if let Some(failure) = &seen.own_failure {
        return Err(Failure::Runtime(failure.clone()));
    }
    let named = only.iter().map(|named| member_named(seen, named).map(|member| member.address.clone()));
    match only.is_empty() {
        true => Ok(members.wanted().map(|entry| entry.address.clone()).collect()),
        false => named.process_results(|addresses| addresses.unique().collect()),
    }
}

/// No member follows a leader that has no vote in its own file.
fn require_staying_leader(seen: &Verdict, members: &MemberList, options: &Options) -> Result<(), Failure> {
    let is_static = seen.config.as_ref().is_some_and(|config| config.version.is_static());
    let leaves = |leader: &&Address| members.entry(leader).is_none_or(|entry| entry.intent != Intent::Voter);
    match seen.leader.as_ref().filter(leaves) {
        Some(leader) if is_static && options.only.is_empty() => Err(failure(&format!(
            "{leader} leads, and is not among the voters that you have listed. Members whose files give it no vote \
             would not follow it. First restart it with its files as they are, with --only {leader}"
        ))),
        _ => Ok(()),
    }
}

impl Roll<'_> {
    fn left(&self) -> impl Iterator<Item = &Address> {
        self.targets.iter().filter(|address| !self.done.contains(&address.to_string()))
    }

    fn order<'a>(&self, assessment: &'a Verdict, members: &MemberList) -> Vec<(Turn, &'a Member)> {
        let turn = |member: &'a Member| match turn_on_host(assessment, members, member) {
            _ if self.recorded.contains(&member.address) => (Turn::Recorded, member),
            turn => (turn, member),
        };
        self.left()
            .filter_map(|address| assessment.member_at(address))
            .map(turn)
            .sorted_by_key(|(turn, _)| *turn)
            .collect()
    }

    /// Takes in what earlier runs have done, and what another is doing beside us.
    fn learn(&mut self, ledger: &Ledger, assessment: &Verdict, now: Timestamp) -> Result<(), Failure> {
        let recorded = ledger.stops.iter().filter_map(|stop| stop.member(assessment));
        self.recorded = recorded.map(|member| member.address.clone()).collect();
        let record = ledger.rolls.iter().find(|roll| roll.key == self.key && is_resumable(roll.since, now));
        match (record, self.since) {
            (Some(record), None) if !self.options.from_start => {
                (self.since, self.done) = (Some(record.since), record.done.clone());
                let (total, left) = (self.targets.len(), self.targets.len().saturating_sub(self.done.len()));
                say_resuming(record.since, left, total)?;
            }
            (Some(record), Some(since)) if record.since == since => self.done.extend(record.done.iter().cloned()),
            _ => {}
        }
        Ok(())
    }

    /// Waits until the member whose turn it is may stop, and takes the record. `None` when all are done.
    async fn take_next(&mut self, ensemble: &mut Ensemble) -> Result<Option<Member>, Failure> {
        let mut patience = Patience::new(self.options.wait);
        loop {
            let seen = ensemble.probe().await;
            let order = self.order(&seen, &ensemble.members);
            let Some(&(_, next)) = order.first() else {
                let Some(left) = self.left().next() else { return Ok(None) };
                return Err(failure(&format!("{left} is no longer among the members. {}", seen.headline())));
            };
            // Until the ledger has been read, it may be another's turn.
            let (name, refusal, pause) = match self.holder.may_ask(&seen, &ensemble.members, next) {
                Err(refusal) if self.since.is_some() && self.recorded.is_empty() => {
                    (next.address.clone(), refusal, POLL)
                }
                _ => match ensemble.edit(&seen, Some(&next.address), |locked| self.take(locked)).await {
                    Ok(taken) => match taken? {
                        None => continue,
                        Some((turn, member, Ok(()))) => {
                            say_turn(self.done.len(), self.targets.len(), &member.label(), turn)?;
                            return Ok(Some(member));
                        }
                        Some((_, member, Err(refusal))) => (member.address, refusal, LEDGER_POLL),
                    },
                    Err(wait) => (next.address.clone(), retriable(wait)?, LEDGER_POLL),
                },
            };
            bear(&mut patience, &name, refusal, pause).await?;
        }
    }

    fn take(&mut self, mut locked: Locked<'_>) -> Result<Option<Taken>, Failure> {
        let (assessment, now) = (locked.assessment, locked.now);
        self.learn(locked.ledger, assessment, now)?;
        let Some(&(turn, member)) = self.order(assessment, locked.members).first() else { return Ok(None) };
        let taken = self.holder.take(&mut locked, &member.address);
        if taken.is_ok() {
            let (key, since, done) = (self.key.clone(), *self.since.get_or_insert(now), self.done.clone());
            locked.ledger.rolls.retain(|roll| roll.key != key && is_resumable(roll.since, now));
            locked.ledger.rolls.push(RollRecord { key, since, done, unknown: UnknownFields::new() });
        }
        Ok(Some((turn, member.clone(), taken)))
    }

    async fn restart(
        &self,
        ensemble: &mut Ensemble,
        member: &Member,
        exec: &str,
        has_stopped: &mut bool,
    ) -> Result<(), Failure> {
        let (mut patience, address) = (Patience::new(self.options.wait), &member.address);
        let again = "No other member has been stopped since. Run the same command again to carry on.";
        let child = shell_command(exec, address, member.id).stdin(Stdio::null()).kill_on_drop(true).spawn();
        let mut child = child.map_err(|error| failure(&format!("cannot run --exec with sh: {error}")))?;
        // A command may return before the member stops, and the old process must not pass for the new.
        let mut silent_looks = 0;
        loop {
            let ended = child.try_wait().map_err(|error| failure(&format!("cannot wait for --exec: {error}")))?;
            if !*has_stopped {
                let look = ensemble.look_at(member).await.filter(|it| it.standing == Standing::Down);
                silent_looks = if look.is_some() { silent_looks + 1 } else { 0 };
                let is_refused = look.is_some_and(|it| it.errors.values().any(|error| error.reason == Reason::Refused));
                *has_stopped = is_refused || silent_looks >= SILENT_LOOKS;
            }
            let why = match ended {
                Some(status) if !status.success() => {
                    return Err(failure(&format!(
                        "--exec ended with {status} for {address}. See that it runs, and put the cause right. {again} \
                         --only leaves members out."
                    )));
                }
                Some(_) if *has_stopped => break,
                Some(_) => "--exec has ended, and the member has not been seen to stop.",
                None => "Running --exec.",
            };
            patience
                .wait(why, WATCH, &format!("See that the command restarts {address}, and returns. {again}"))
                .await?;
        }
        let advice = format!("Read the log of {address}, or run `zk-autopilot inspect` there. {again}");
        let note_done = |ledger: &mut Ledger| {
            let own = ledger.rolls.iter_mut().filter(|roll| roll.key == self.key);
            own.for_each(|roll| _ = roll.done.insert(address.to_string()));
            ledger.rolls.retain(|roll| roll.key != self.key || roll.done.len() < self.targets.len());
        };
        await_return(ensemble, &self.holder, address, &mut patience, &advice, note_done).await?;
        say(&format!("  Trusted again after {}.", patience.elapsed()))
    }

    async fn show(&mut self, ensemble: &Ensemble, seen: &Verdict) -> Result<(), Failure> {
        say(&seen.headline())?;
        if let Ok(Some(ledger)) = ensemble.read(seen).await {
            self.learn(&ledger, seen, Timestamp::now())?;
            ledger
                .stops
                .iter()
                .try_for_each(|it| say(&format!("{} is on record for {}.", it.record.member, it.record.by)))?;
        }
        for (index, (turn, member)) in self.order(seen, &ensemble.members).into_iter().enumerate() {
            say_turn(self.done.len() + index, self.targets.len(), &member.label(), turn)?;
            if let Err(refusal) = self.holder.may_ask(seen, &ensemble.members, member) {
                say(&format!("  It may not stop as things are now. {}", refusal.message))?;
            }
        }
        say("Nothing was restarted.")
    }
}

/// Whose turn it is, and whether we have the record.
type Taken = (Turn, Member, Result<(), Refusal>);
