//! One visit to ZooKeeper: open a session, lock, look again, bring the ledger up to date, and take the step that is due.

use zk_exporter::assess::Assessment;
use zk_exporter::membership::Membership;
use zk_exporter::process::duration::show;

use super::open_ledger::OpenLedger;
use super::{Brief, Decision, Host, Pilot, now};
use crate::act::{Desk, Link, Outcome};
use crate::ledger::{Entry, Verdict};
use crate::plan::{SizeReading, Step, Wait, WaitKind, WaitReason, entrance, forget_unwanted, settled_config, tidy};
use crate::switch::Guard;

/// Why a visit ended early.
pub(super) enum Halt {
    /// What it was for no longer holds, which the next look will show.
    Overtaken,
    /// The ensemble is not ours.
    Barred(Wait),
    Failed(Wait),
}

impl From<Wait> for Halt {
    fn from(wait: Wait) -> Self {
        Self::Failed(wait)
    }
}

impl<H: Host, L: Link> Pilot<H, L> {
    /// Returns whether it got to its end. `step` is the one that was due, if any was.
    pub(super) async fn visit(&mut self, assessment: &Assessment, step: Option<&Step>) -> bool {
        let Some(config) = self.link.config().cloned() else { return false };
        let (wait, barred) = match self.enter(assessment, step, &config).await {
            Ok(()) => return true,
            Err(Halt::Overtaken) => return false,
            Err(Halt::Barred(wait)) => (wait, true),
            Err(Halt::Failed(wait)) => (wait, false),
        };
        if let Some(step) =
            step.filter(|_| !barred && wait.reason.kind() != WaitKind::Pending && self.in_flight.is_none())
        {
            let mut entry = Entry::pending(0, step, &self.host.charter().identity, self.link.wall_time());
            entry.conclude(Verdict::Failed, Some(&format!("Not done: {}", wait.message)));
            self.publish(|report| report.record(&entry));
        }
        match (barred, wait.reason) {
            (true, _) => {
                self.memory.custody.bar(wait, now());
                self.publish(|report| report.ledger = None);
            }
            (false, WaitReason::Locked) => {
                let due = now() + self.jitter() * (1 << self.lockouts.min(4));
                self.lockouts = self.lockouts.saturating_add(1);
                self.memory.set_back(None, wait.until(due));
            }
            (false, _) => self.set_back(None, wait),
        }
        true
    }

    /// The orders are read from their source first, since opening a session is a write already.
    async fn enter(&mut self, assessment: &Assessment, step: Option<&Step>, config: &Membership) -> Result<(), Halt> {
        let brief = self.host.brief(Some(config)).ok_or(Halt::Overtaken)?;
        // These may be newer orders than those that called for the visit.
        if !brief.allows_writing() {
            return Err(Halt::Overtaken);
        }
        self.confirm(&brief, config).await?;
        let access = &brief.orders.as_ref().map_err(|_| Halt::Overtaken)?.access;
        let Some(member) = entrance(assessment, step) else {
            // What barred us can no longer be looked at, and would be shown for ever.
            self.memory.custody.unbar();
            return Err(WaitReason::NoMajority.because("No declared member serves.").into());
        };
        let desk = self.link.open(member, access, self.timing.session_timeout).await?;
        let result = self.work(&desk, assessment, step, &brief, config).await;
        desk.close().await;
        result
    }

    async fn confirm(&mut self, brief: &Brief, config: &Membership) -> Result<(), Halt> {
        let confirmed = self.host.confirm(Some(config)).await;
        if let Err(wait @ Wait { reason: WaitReason::ApiUnavailable, .. }) = confirmed.orders {
            return Err(Halt::Failed(wait));
        }
        let holds = confirmed == *brief || Guard::FreshOrders.is_off();
        if holds && (self.host.permit().is_ok() || Guard::LastPermit.is_off()) { Ok(()) } else { Err(Halt::Overtaken) }
    }

    async fn work(
        &mut self,
        desk: &L::Desk,
        before: &Assessment,
        due: Option<&Step>,
        brief: &Brief,
        config: &Membership,
    ) -> Result<(), Halt> {
        if let Some(lease) =
            self.timing.lease_duration.filter(|&lease| desk.timeout() > lease / 2 && Guard::ShortSession.is_on())
        {
            return Err(Halt::Failed(WaitReason::Unsafe.because(format!(
                "ZooKeeper grants no session shorter than {}, so a frozen holder could outlast its Lease of {}. Raise \
                 --lease-duration to twice that, or lower minSessionTimeout.",
                show(desk.timeout()),
                show(lease)
            ))));
        }
        let charter = self.host.charter();
        let mut open = self.open_ledger(desk, before, due, brief, &charter).await?;
        let orders = brief.orders.as_ref().map_err(|_| Halt::Overtaken)?;
        if let Some(deployment) = orders.roster.deployment().filter(|deployment| deployment.pravega.is_some()) {
            let znode = desk.peek(&deployment.size_path()).await?;
            self.memory.size = Some(SizeReading::new(znode.as_deref(), deployment, now()));
        }

        let assessment = if Guard::FreshProbe.is_on() { self.probe(brief).await } else { before.clone().into() };
        let settled = settled_config(&assessment).cloned();
        settled.iter().for_each(|config| open.ledger.settle(config));
        forget_unwanted(&mut open.ledger, &assessment, &self.roster);
        self.memory.reconcile_strays(&mut open.ledger.foreign);
        tidy(self.situation(orders, &assessment), &mut open.ledger);
        open.catch_up();
        self.memory.custody.learn(open.ledger.clone(), open.locked);
        self.memory.custody.doubt();
        let decision = self.decide(brief, &assessment);

        // The probe can take a whole timeout, in which the orders may change and the Lease run out.
        self.confirm(brief, config).await?;
        let step = match &decision {
            Decision::Act(step) if step.eviction.is_none() => settled.as_ref().map(|before| (step, before)),
            // Only the eviction that was rehearsed is made. Any other has the next look for itself.
            Decision::Act(step) => due.filter(|due| due.eviction == step.eviction).map(|_| (step, &step.result)),
            Decision::Wait { .. } => None,
        };
        if let Some((step, before)) = step.filter(|_| self.takes_steps) {
            self.fence(desk).map_err(|_| Halt::Overtaken)?;
            open.ledger.begin(step, before, &charter.identity, open.at_latest());
            if Guard::WriteAhead.is_on() {
                self.save(desk, &mut open).await?;
            }
            self.send(desk, step, before, &mut open).await;
        } else if !self.memory.has_refused_steps() {
            self.retry.reset();
        }
        self.save(desk, &mut open).await
    }

    /// Passes if we may act, and if the session would expire before the Lease should we be frozen from here on.
    /// ZooKeeper rounds a session's end up to its next tick, which is at most half a timeout.
    fn fence(&self, desk: &L::Desk) -> Result<(), Wait> {
        let too_late = self.host.lease_expiry().is_some_and(|expiry| expiry <= now() + desk.timeout() * 3 / 2);
        match self.host.permit() {
            _ if Guard::LastPermit.is_off() => Ok(()),
            Ok(()) if too_late => Err(WaitReason::Standby.because("The Lease has not been renewed in time.")),
            permit => permit,
        }
    }

    /// The step is on record by now.
    async fn send(&mut self, desk: &L::Desk, step: &Step, before: &Membership, open: &mut OpenLedger) {
        let Some(entry) = open.ledger.steps.last_mut() else { return };
        self.in_flight = Some(entry.number);
        let outcome = match self.fence(desk) {
            Ok(()) => match &step.eviction {
                Some(eviction) => self.host.evict(eviction).await,
                None => desk.reconfigure(step).await,
            },
            Err(wait) => Outcome::Failed(wait),
        };
        match outcome {
            Outcome::Applied => {
                entry.conclude(Verdict::Applied, None);
                open.ledger.settle(&step.result);
                self.memory.applied(step);
                self.retry.reset();
            }
            Outcome::Stale if step.kind.evicts() => {
                entry.conclude(Verdict::Stale, Some("Not done: the pod or its claim was replaced first."));
                self.set_back(None, WaitReason::Unsettled.because("Someone else is replacing the pod."));
            }
            Outcome::Stale => {
                entry.conclude(Verdict::Stale, Some("Not done: the config changed first."));
                open.ledger.settle(before);
                self.set_back(None, WaitReason::Unsettled.because("Someone else is changing the config."));
            }
            Outcome::Failed(wait) => {
                entry.conclude(Verdict::Failed, Some(&format!("Not done: {}", wait.message)));
                open.ledger.settle(before);
                // A step that ZooKeeper refuses for its own sake must not starve the others.
                self.set_back(Some(step).filter(|_| wait.reason == WaitReason::StepFailed || step.kind.evicts()), wait);
            }
            // It stays pending, and is never sent again. The next visit settles it from the config.
            Outcome::Unknown => {
                self.set_back(None, WaitReason::Unsettled.because("The reply to the last step was lost."))
            }
        }
    }
}
