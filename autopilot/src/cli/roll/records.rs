//! Takes and clears the ledger's record of a stop, for `roll` and `lock`.

use std::time::Duration;

use jiff::Timestamp;
use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use zk_exporter::assess::{Member, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::process::Failure;

use super::ensemble::{Ensemble, Locked};
use super::progress::{ALLOW_OUTAGE, Patience};
use crate::layers::cli::flags::host_name;
use crate::layers::cli::terminal::failure;
use crate::layers::engine::LOCK_STUCK;
use crate::layers::journal::{HostStop, LEDGER_UNREADABLE, Ledger, StepOutcome, UnknownFields};
use crate::layers::model::{MemberList, StopRecord, Wait, WaitKind};
use crate::layers::safety::{Disputes, Maintenance, OpenStop, Refusal};
use crate::layers::track::is_well;

pub const POLL: Duration = Duration::from_millis(500);
/// Each look at the ledger is a session, and so a few writes.
pub const LEDGER_POLL: Duration = Duration::from_secs(1);

/// The longest that a repair's commands may take.
const REPAIR_HOLD: Duration = Duration::from_secs(120);

pub struct Holder {
    by: String,
    process: Option<String>,
    hold: Duration,
    allows_outage: bool,
}

impl Holder {
    pub fn roll(hold: Duration, allows_outage: bool) -> Self {
        let host = host_name().unwrap_or_default();
        let process = Some(format!("{host}:{}", std::process::id()));
        Self { by: format!("a roll from {host}"), process, hold, allows_outage }
    }

    pub fn script(hold: Duration, allows_outage: bool) -> Self {
        Self { by: format!("a lock from {}", host_name().unwrap_or_default()), process: None, hold, allows_outage }
    }

    /// Whether it is worth a session to ask for the record.
    pub fn may_ask(&self, assessment: &Verdict, members: &MemberList, member: &Member) -> Result<(), Refusal> {
        self.may_roll(Maintenance::new(assessment, members, &Disputes::new(), &[]), member)
    }

    pub fn take(&self, locked: &mut Locked<'_>, address: &Address) -> Result<(), Refusal> {
        let (assessment, now) = (locked.assessment, locked.now);
        let member = assessment.member_at(address).ok_or_else(|| format!("{address} is no member any more."))?;
        let ledger = &mut *locked.ledger;
        ledger.stops.retain(|stop| OpenStop::on_host(stop, assessment, now).is_some());
        let is_free = |stop: &HostStop| stop.abandoned || has_ended(stop) || self.holds(stop);
        let is_taken_over = ledger.stops.iter().any(|stop| stop.is_of(member) && is_free(stop));
        let open = open_stops(ledger, assessment, now);
        if let (Some(stop), false) = (open.iter().find(|it| it.is_held && it.record.is_of(address)), is_taken_over) {
            return Err(format!("Waiting for {} to be done with {address}.", stop.record.by).into());
        }
        let foreign = ledger.foreign.iter().filter_map(|id| assessment.member_with(*id));
        let disputes = foreign.map(|it| (it.address.clone(), "it has served another history".to_owned())).collect();
        self.may_roll(Maintenance::new(assessment, locked.members, &disputes, &open), member)?;
        let record = StopRecord::new(address, None, &self.by, now, self.hold);
        ledger.stops.retain(|stop| !stop.is_of(member));
        let (process, unknown) = (self.process.clone(), UnknownFields::new());
        ledger.stops.push(HostStop { record, id: member.id, process, abandoned: false, unknown });
        Ok(())
    }

    /// The record stays until the member is trusted, and is still held if the command may yet stop it.
    pub fn let_go(&self, ledger: &mut Ledger, has_stopped: bool) {
        for stop in ledger.stops.iter_mut().filter(|stop| self.holds(stop)) {
            (stop.abandoned, stop.record.seconds) = (true, if has_stopped { 0 } else { stop.record.seconds });
        }
    }

    fn holds(&self, stop: &HostStop) -> bool {
        self.process.is_some() && stop.process == self.process
    }

    fn may_roll(&self, maintenance: Maintenance<'_>, member: &Member) -> Result<(), Refusal> {
        match maintenance.may_roll(member) {
            Err(refusal) if refusal.is_indispensable && self.allows_outage => Ok(()),
            verdict => verdict,
        }
    }
}

/// Whether its roll ran on this host, and runs no more.
fn has_ended(stop: &HostStop) -> bool {
    let process = stop.process.as_deref().and_then(|process| process.rsplit_once(':'));
    let pid = process.filter(|(host, _)| host_name().as_deref() == Some(host)).and_then(|(_, pid)| pid.parse().ok());
    pid.is_some_and(|pid: i32| pid > 0 && kill(Pid::from_raw(pid), None) == Err(Errno::ESRCH))
}

/// Those of rolls and scripts, and those of repairs, which the ledger has as steps.
fn open_stops(ledger: &Ledger, assessment: &Verdict, now: Timestamp) -> Vec<OpenStop> {
    let of_repair = |id| {
        let member = assessment.member_with(id);
        let step = ledger.steps.iter().rfind(|it| it.pod.is_some() && it.ids.contains(&id) && it.may_have_effect())?;
        let member = member.or_else(|| assessment.member_at(&step.member.parse().ok()?))?;
        let record = StopRecord::new(&member.address, None, "a repair", step.time, REPAIR_HOLD);
        let (is_held, is_out) = (record.age(now) < REPAIR_HOLD, !is_well(assessment, member));
        (is_out || (is_held && step.outcome == StepOutcome::Pending)).then_some(OpenStop { record, is_held })
    };
    let repairs = ledger.pods.restarts.keys().copied().filter_map(of_repair);
    ledger.stops.iter().filter_map(|stop| OpenStop::on_host(stop, assessment, now)).chain(repairs).collect()
}

/// Waits a moment after a refusal, unless waiting cannot help.
pub async fn bear(patience: &mut Patience, name: &Address, refusal: Refusal, pause: Duration) -> Result<(), Failure> {
    let why = format!("{name} may not stop. {}", refusal.message);
    if refusal.is_indispensable {
        return Err(failure(&format!("{why} {ALLOW_OUTAGE}")));
    }
    let advice = "`zk-exporter check` shows what is wrong. Put that right, and run this again. If nobody is at work on \
                  a member that is awaited, `zk-autopilot unlock MEMBER --force` clears its record.";
    patience.wait(&why, pause, advice).await
}

/// A session that has failed is tried again, as after an election, unless a person must act first.
pub fn retriable(wait: Wait) -> Result<Refusal, Failure> {
    match wait.reason.kind == WaitKind::Unrepairable || [LOCK_STUCK, LEDGER_UNREADABLE].contains(&wait.reason) {
        true => Err(failure(&format!("cannot keep the record of a stop in ZooKeeper. {}", wait.message))),
        false => Ok(wait.message.into()),
    }
}

/// Waits until the member is trusted, and then clears its record, unless another roll holds that, and calls `also`.
pub async fn await_return(
    ensemble: &mut Ensemble,
    holder: &Holder,
    address: &Address,
    patience: &mut Patience,
    advice: &str,
    also: impl Fn(&mut Ledger),
) -> Result<(), Failure> {
    let is_back = |assessment: &Verdict| assessment.member_at(address).is_some_and(|it| is_well(assessment, it));
    loop {
        let seen = ensemble.probe().await;
        let clear = |Locked { ledger, assessment, now, .. }: Locked<'_>| {
            let member = assessment.member_at(address).filter(|member| is_well(assessment, member))?;
            ledger.stops.retain(|stop| !stop.is_of(member) || (stop.process != holder.process && stop.is_held(now)));
            also(ledger);
            Some(())
        };
        let why = match is_back(&seen) {
            true => match ensemble.edit(&seen, None, clear).await {
                Ok(Some(())) => return Ok(()),
                Ok(None) => "Waiting for it to stay trusted.".to_owned(),
                Err(wait) => retriable(wait)?.message,
            },
            false => {
                let standing = seen.member_at(address).map(|member| member.standing.to_string()).unwrap_or_default();
                format!("Waiting for it to be trusted. It is {standing}, and the quorum is {}.", seen.quorum)
            }
        };
        patience.wait(&why, POLL, advice).await?;
    }
}
