//! The ledger during a visit: claiming it, locking it and writing it back.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use zk_exporter::assess::Assessment;

use super::visit::Halt;
use super::{Brief, Host, Pilot, now};
use crate::act::{Desk, Link};
use crate::ledger::{Charter, Entry, Ledger, Title, Verdict, judge};
use crate::plan::{Step, WaitReason, may_claim};
use crate::switch::Guard;

/// The ledger, while we hold the lock.
pub(super) struct OpenLedger {
    pub ledger: Ledger,
    stored: Ledger,
    version: i32,
    /// ZooKeeper's time, and ours, at one instant under the lock.
    pub locked: (Timestamp, Instant),
    /// How long the lock took, and so how far ZooKeeper's time may be ahead of `locked`.
    slack: Duration,
}

impl OpenLedger {
    /// A step that was dated by the lock would seem older than it is by a whole probe, and cut its cooldown short.
    pub fn catch_up(&mut self) {
        let ((theirs, then), now) = (self.locked, now());
        self.locked = (theirs.checked_add(now - then).unwrap_or(theirs), now);
    }

    /// The latest that ZooKeeper's time can have been at `locked`.
    pub fn at_latest(&self) -> Timestamp {
        self.locked.0.checked_add(self.slack).unwrap_or(self.locked.0)
    }
}

impl<H: Host, L: Link> Pilot<H, L> {
    /// Reads the ledger under the lock, making it or taking it over if we may.
    pub(super) async fn open_ledger(
        &mut self,
        desk: &L::Desk,
        seen: &Assessment,
        due: Option<&Step>,
        brief: &Brief,
        charter: &Charter,
    ) -> Result<OpenLedger, Halt> {
        let known = self.memory.custody.expected_history().map(str::to_owned);
        let newcomer = self.memory.custody.is_newcomer();
        let read = async |now| {
            let stored = desk.read().await?;
            let ledger = stored.as_ref().map(|(bytes, _)| Ledger::decode(bytes)).transpose().map_err(Halt::Barred)?;
            let title = judge(ledger.as_ref(), charter, known.as_deref(), newcomer, now).map_err(Halt::Barred)?;
            Ok::<_, Halt>((title, ledger.zip(stored.map(|(_, version)| version))))
        };
        // One whose ensemble it is not does not even take the lock.
        let (title, _) = read(None).await?;
        self.memory.custody.unbar();
        let roster = &brief.orders.as_ref().map_err(|_| Halt::Overtaken)?.roster;
        // Also a ledger in our own name may be on an impostor, if a freeze came between our look and our making it.
        if (title != Title::Held || known.is_none()) && Guard::ClaimMajority.is_on() {
            may_claim(seen, roster, due)?;
        }
        if title == Title::Vacant {
            self.host.permit().map_err(|_| Halt::Overtaken)?;
            let history = format!("{:016x}{:016x}", self.link.random(), self.link.random());
            desk.create(Ledger::new(charter, history).encode()).await?;
            // Whichever history is there now, ours or a rival's, is the one to expect.
            self.memory.custody.expect_new_history();
            return Err(Halt::Overtaken);
        }

        let busy = || WaitReason::Locked.because("Another autopilot is at work on the ensemble.");
        let asked = now();
        let lock = desk.lock(&charter.identity).await?.or_else(|| Guard::Lock.is_off().then(|| self.link.wall_time()));
        let locked = (lock.ok_or_else(busy)?, now());
        self.lockouts = 0;
        let (title, Some((stored, version))) = read(Some(locked.0)).await? else { return Err(Halt::Overtaken) };
        let mut ledger = stored.clone();
        if title == Title::Transferable {
            ledger.hand_to(charter, locked.0);
        }
        Ok(OpenLedger { ledger, stored, version, locked, slack: locked.1 - asked })
    }

    /// Writes the ledger if it has changed. What is not written is not believed.
    pub(super) async fn save(&mut self, desk: &L::Desk, open: &mut OpenLedger) -> Result<(), Halt> {
        if open.ledger != open.stored {
            self.memory.custody.doubt();
            open.version = desk.write(open.ledger.encode(), open.version).await?;
            open.stored = open.ledger.clone();
        }
        self.memory.custody.learn(open.ledger.clone(), open.locked);
        self.memory.custody.trust();

        let concluded = |entry: &&Entry| Some(entry.number) == self.in_flight && entry.outcome != Verdict::Pending;
        let own = open.ledger.steps.iter().find(concluded);
        self.in_flight.take_if(|_| own.is_some());
        self.publish(|report| {
            own.into_iter().for_each(|entry| report.record(entry));
            report.take_in(&open.ledger, open.locked.0);
        });
        Ok(())
    }
}
