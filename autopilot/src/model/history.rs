//! What a member's data shows of the history that it belongs to.
//!
//! A zxid means nothing across ensembles, since each counts from 1. The time that the leader gave a transaction is the
//! same on every member, and is kept in the logs and in each znode's `Stat`. So the pair tells histories apart.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The first epoch and the latest ones.
const KEPT_EPOCHS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Transaction {
    pub zxid: i64,
    /// By the leader's clock.
    pub millis: i64,
}

impl Transaction {
    pub fn new(zxid: i64, millis: i64) -> Self {
        Self { zxid, millis }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The first and the last transaction that is known of each epoch.
    epochs: BTreeMap<i64, [Transaction; 2]>,
    last_change: Option<Transaction>,
    /// The first zxid that only a log can have shown. Every later transaction has been noted too.
    logged_from: Option<i64>,
}

impl History {
    /// `is_change` says that it changed a znode, which opening a session does not.
    pub fn note(&mut self, transaction: Transaction, is_change: bool) {
        let [first, last] = self.epochs.entry(transaction.zxid >> 32).or_insert([transaction; 2]);
        (*first, *last) = (transaction.min(*first), transaction.max(*last));
        self.last_change = self.last_change.max(is_change.then_some(transaction));
        if !is_change {
            self.logged_from = Some(self.logged_from.map_or(transaction.zxid, |it| it.min(transaction.zxid)));
        }
        if let (true, Some(&second)) = (self.epochs.len() > KEPT_EPOCHS, self.epochs.keys().nth(1)) {
            self.epochs.remove(&second);
        }
    }

    /// `None` if no client has ever changed a znode.
    pub fn last_change(&self) -> Option<Timestamp> {
        self.last_change.map(|it| Timestamp::from_millisecond(it.millis).unwrap_or_default())
    }

    pub fn shares_a_transaction(&self, other: &Self) -> bool {
        self.transactions().any(|ours| other.transactions().contains(&ours))
    }

    /// Whether one zxid has two times, or a later zxid a time that is earlier by more than `skew`.
    pub fn contradicts(&self, other: &Self, skew_millis: i64) -> bool {
        self.transactions().cartesian_product(other.transactions()).any(|(a, b)| match (a.min(b), a.max(b)) {
            (earlier, later) if earlier.zxid == later.zxid => earlier != later,
            (earlier, later) => earlier.millis.saturating_sub(later.millis) > skew_millis,
        })
    }

    /// Whether it holds nothing from before the last change of `other`.
    pub fn began_after(&self, other: &Self) -> bool {
        other.last_change.is_some_and(|last| self.transactions().all(|it| it.millis > last.millis))
    }

    /// Whether its last change lies beyond all that `other` shows of that epoch. A snapshot shows no change that was
    /// overwritten, so `other` may still have had it.
    pub fn may_exceed(&self, other: &Self) -> bool {
        let is_shown =
            |it: Transaction| other.epochs.get(&(it.zxid >> 32)).is_some_and(|[_, last]| last.zxid >= it.zxid);
        self.last_change.is_some_and(|change| !is_shown(change))
    }

    /// Whether the logs of `other` go on to a later epoch without its last change.
    pub fn was_left_behind_by(&self, other: &Self) -> bool {
        let logged = other.logged_from.zip(other.transactions().last());
        let is_spanned = |it: Transaction| logged.is_some_and(|(first, last)| (first..last.zxid).contains(&it.zxid));
        self.may_exceed(other) && self.last_change.is_some_and(is_spanned)
    }

    fn transactions(&self) -> impl Iterator<Item = Transaction> + Clone {
        self.epochs.values().flatten().copied()
    }
}
