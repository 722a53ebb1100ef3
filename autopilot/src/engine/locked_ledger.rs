//! The ledger during a session: claiming it, locking it and writing it back.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::context::{Context, now};
use super::platform::Platform;
use super::zookeeper::{OtherLock, ZkClient, ZkSession};
use crate::layers::journal::{Adopt, Entry, LOCK_PATH, Ledger, Ownership, StepOutcome, ownership};
use crate::layers::model::{Check, Wait, require, wait_reasons};
use crate::layers::track::Tracker;

wait_reasons! {
    /// Another autopilot holds the lock in ZooKeeper.
    pub LOCKED: Pending = "locked";
    /// `/zk-autopilot/lock` belongs to no session, or has been held for far too long.
    pub LOCK_STUCK: Blocked = "lock_stuck";
}

/// The history id of a new ledger.
pub fn new_history(client: &mut impl ZkClient) -> String {
    format!("{:016x}{:016x}", client.random(), client.random())
}

/// Why a session ended early.
pub(super) enum Halt {
    /// What it was for no longer holds, for this cause.
    Overtaken(&'static str),
    /// The ensemble is not ours, or a person must free its lock.
    Blocked(Wait),
    Failed(Wait),
}

pub(super) const LEASE_LOST: Halt = Halt::Overtaken("the Lease is not renewed in time");
const NO_LEDGER: Halt = Halt::Overtaken("the ledger is gone each time");

impl From<Wait> for Halt {
    fn from(wait: Wait) -> Self {
        Self::Failed(wait)
    }
}

pub(super) struct LockedLedger {
    pub ledger: Ledger,
    stored: Ledger,
    version: i32,
    /// ZooKeeper's time, and ours, at one instant under the lock.
    pub locked: (Timestamp, Instant),
    /// How long the lock took, and so how far ZooKeeper's time may be ahead of `locked`.
    slack: Duration,
}

impl LockedLedger {
    /// Reads the ledger under the lock, making it or taking it over if we may. `claim` says whether the ensemble that
    /// answers is surely the real one.
    pub async fn open<Z: ZkClient>(
        context: &mut Context<impl Platform, Z>,
        session: &Z::Session,
        claim: Result<(), Wait>,
    ) -> Result<Self, Halt> {
        let Context { platform, client, tracker: Tracker { ledger: cache, .. }, .. } = context;
        let (owner, known, newcomer) =
            (&platform.owner(), cache.expected_history().map(str::to_owned), cache.is_newcomer());
        let read = async |now| {
            let stored = session.read().await?;
            let ledger = stored.as_ref().map(|(bytes, _)| Ledger::decode(bytes)).transpose().map_err(Halt::Blocked)?;
            let found = ownership(ledger.as_ref(), owner, known.as_deref(), newcomer, now).map_err(Halt::Blocked)?;
            Ok::<_, Halt>((found, ledger.zip(stored.map(|(_, version)| version))))
        };
        // One whose ensemble it is not does not even take the lock.
        let (found, before) = read(None).await?;
        cache.unblock();
        // Also a ledger in our own name may be on an impostor, if a freeze came between our probe and our making it.
        if !Check::ClaimMajority.passes(found == Ownership::Held && known.is_some()) {
            claim?;
        }
        if found == Ownership::Vacant {
            platform.may_act().map_err(|_| LEASE_LOST)?;
            session.create(Ledger::new(owner, new_history(client)).encode()).await?;
            // Whichever history is there now, ours or a rival's, is the one to expect.
            cache.expect_new_history();
            return Err(NO_LEDGER);
        }
        let asked = now();
        let lock = session.lock(&owner.identity).await?;
        if lock.is_none()
            && let Some(OtherLock { id, is_stuck: true }) = session.read_lock().await?
        {
            let problem =
                format!("{LOCK_PATH} is held by no session that is at work, so it will not go by itself. To remove it");
            // A resource has room for one token, so that for a hand-over covers the lock too.
            if !before.is_some_and(|(ledger, _)| owner.adopt == Some(Adopt::Token(ledger.adopt_token()))) {
                owner.require_adoption(&format!("lock-{id:x}"), LOCK_STUCK, &problem).map_err(Halt::Blocked)?;
            }
            session.delete_lock().await?;
            return Err(Halt::Overtaken("a lock that is removed comes back"));
        }
        require(Check::Lock, lock.is_some(), || LOCKED.because("Another autopilot is at work on the ensemble."))?;
        let locked = (lock.unwrap_or_else(|| client.wall_time()), now());
        context.lockouts = 0;
        let (found, Some((mut stored, mut version))) = read(Some(locked.0)).await? else { return Err(NO_LEDGER) };
        let mut ledger = stored.clone();
        if found == Ownership::Transferable {
            ledger.transfer_to(owner, locked.0);
        }
        // A roll removes a ledger that nobody owns, and by then we must not have come to expect its history id.
        if stored.owner.is_empty() {
            (version, stored) = (session.write(ledger.encode(), version).await?, ledger.clone());
        }
        context.unrecorded.iter().for_each(|entry| ledger.amend(entry));
        Ok(Self { ledger, stored, version, locked, slack: locked.1 - asked })
    }

    /// A step that was dated by the lock would seem older than it is by a whole probe, and cut its cooldown short.
    pub fn catch_up(&mut self) {
        let ((theirs, then), now) = (self.locked, now());
        self.locked = (theirs.checked_add(now - then).unwrap_or(theirs), now);
    }

    /// The latest that ZooKeeper's time can have been at `locked`.
    pub fn at_latest(&self) -> Timestamp {
        self.locked.0.checked_add(self.slack).unwrap_or(self.locked.0)
    }

    /// Writes the ledger if it has changed. What is not written is not believed.
    pub async fn save<Z: ZkClient>(
        &mut self,
        context: &mut Context<impl Platform, Z>,
        session: &Z::Session,
    ) -> Result<(), Halt> {
        if self.ledger != self.stored {
            context.tracker.ledger.invalidate();
            self.version = session.write(self.ledger.encode(), self.version).await?;
            self.stored = self.ledger.clone();
        }
        context.tracker.ledger.learn(self.ledger.clone(), self.locked);
        context.tracker.ledger.confirm();
        context.unrecorded.clear();
        let concluded =
            |entry: &&Entry| Some(entry.number) == context.in_flight && entry.outcome != StepOutcome::Pending;
        let own = self.ledger.steps.iter().find(concluded);
        context.in_flight.take_if(|_| own.is_some());
        context.publish(|report| {
            own.into_iter().for_each(|entry| report.record(entry));
            report.take_in(&self.ledger, self.locked.0);
        });
        Ok(())
    }
}
