//! Gathers series into their families.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::ptr;
use std::sync::Arc;

use foldhash::fast::RandomState;
use tokio::sync::Semaphore;
use tokio::task::{coop, yield_now};
use tokio::time::timeout;

use super::encoder::{Encoder, push_label};
use super::{Family, Format, Kind};
use crate::assess::Verdict;
use crate::process::budget::Claim;
use crate::web::{LONGEST_WAIT, RESPONSES};

/// A family, its place in the map, and its first series.
const FAMILY_BYTES: usize = 192;

/// The replies of an ensemble that has more take milliseconds to translate, and much memory meanwhile.
const LONG_REPLIES_BYTES: usize = 256 << 10;
/// One such ensemble at a time, so that a crowd of scrapers cannot take every thread from the probes.
static LONG_WORK: Semaphore = Semaphore::const_new(1);

/// The labels that say whose series it is: the ensemble's, and perhaps a member's.
#[derive(Clone, Debug, Default)]
pub struct Scope(pub(super) Arc<str>);

impl Scope {
    pub fn ensemble(name: &str) -> Self {
        Self::default().with("ensemble", name)
    }

    pub fn with(&self, label: &'static str, value: &(impl ToString + ?Sized)) -> Self {
        let mut text = self.0.to_string();
        push_label(&mut text, label, &value.to_string());
        Self(text.into())
    }
}

/// The series of one scrape. Nothing outlives it, so a member that leaves takes its series along.
#[derive(Debug, Default)]
pub struct Exposition {
    families: Vec<(Family, Vec<Series>)>,
    /// Each family's place in `families`.
    places: HashMap<Cow<'static, str>, usize, RandomState>,
    /// That of the last series' family.
    place: usize,
    /// Each with the position of its ensemble.
    scopes: Vec<(usize, Scope)>,
    position: usize,
    /// The own labels of the series that have any, a line for each that differs.
    labels: String,
    /// Where each line starts, by its hash.
    lines: HashMap<u64, u32, RandomState>,
    bytes: usize,
    claim: Option<Claim>,
    is_refused: bool,
}

/// A fleet has a million of these.
#[derive(Clone, Copy, Debug)]
pub(super) struct Series {
    pub scope: u32,
    /// Where its own labels start.
    pub labels: u32,
    pub value: f64,
}

impl Exposition {
    /// For a listener, which answers 503 if this outgrows the memory that responses share.
    pub fn bounded() -> Self {
        Self { claim: Some(RESPONSES.claim(0)), ..Self::default() }
    }

    /// Lets `record` add the series of the ensemble that has this verdict. Ensembles may come in any order, and are
    /// encoded in that of their positions.
    pub async fn add_ensemble(&mut self, position: usize, verdict: &Verdict, record: impl FnOnce(&mut Self)) {
        let replies = verdict.members.iter().filter_map(|member| Some(member.mntr()?.text.len()));
        let mut turn = None;
        if !self.is_refused && replies.sum::<usize>() > LONG_REPLIES_BYTES {
            turn = timeout(LONGEST_WAIT, LONG_WORK.acquire()).await.ok();
            self.is_refused = turn.is_none();
            // Where there is only one thread, the probes go first.
            yield_now().await;
        }
        if !self.is_refused {
            self.position = position;
            record(self);
            self.position = usize::MAX;
        }
        drop(turn);
        coop::consume_budget().await;
    }

    /// `labels` are the values of the family's own labels, in its order.
    pub fn add(&mut self, family: &Family, scope: &Scope, labels: &[&str], value: impl Into<f64>) {
        self.add_series(family, scope, labels, value.into());
    }

    pub(super) fn add_series(&mut self, family: &Family, scope: &Scope, values: &[impl AsRef<str>], value: f64) {
        debug_assert_eq!(values.len(), family.labels.len(), "labels of {}", family.name);
        // OpenMetrics forbids such a counter, and a strict parser would refuse the whole scrape for it.
        if self.is_refused || (family.kind == Kind::Counter && (value.is_nan() || value < 0.0)) {
            return;
        }
        if self.scopes.last().is_none_or(|(_, last)| !Arc::ptr_eq(&last.0, &scope.0)) {
            self.scopes.push((self.position, scope.clone()));
            self.bytes += 2 * size_of::<(usize, Scope)>() + scope.0.len();
        }
        let labels = if values.is_empty() { Series::NO_LABELS } else { self.line_of(family.labels, values) };
        self.place = self.place_of(family);
        self.families[self.place].1.push(Series { scope: self.scopes.len() as u32 - 1, labels, value });
        self.bytes += size_of::<Series>();
        if self.claim.as_mut().is_some_and(|claim| !claim.grow_to(self.bytes + self.labels.len())) {
            *self = Self { is_refused: true, ..Self::default() };
        }
    }

    /// The ensembles of a fleet have much the same labels.
    fn line_of(&mut self, names: &[&str], values: &[impl AsRef<str>]) -> u32 {
        let start = self.labels.len();
        names.iter().zip(values).for_each(|(name, it)| push_label(&mut self.labels, name, it.as_ref()));
        self.labels.push('\n');
        let line = &self.labels[start..];
        let first = *self.lines.entry(self.lines.hasher().hash_one(line)).or_insert(start as u32);
        if self.labels[first as usize..start].starts_with(line) {
            self.labels.truncate(start);
            return first;
        }
        self.bytes += 2 * size_of::<(u64, u32)>();
        start as u32
    }

    fn place_of(&mut self, family: &Family) -> usize {
        // Each member has much the same families in the same order, under the very same names.
        let is_same =
            |place: &usize| self.families.get(*place).is_some_and(|(it, _)| ptr::eq(&*it.name, &*family.name));
        if let Some(place) = [self.place, self.place + 1].into_iter().find(is_same) {
            return place;
        }
        *self.places.entry(family.name.clone()).or_insert_with(|| {
            self.bytes += FAMILY_BYTES + if let Cow::Owned(name) = &family.name { 2 * name.len() } else { 0 };
            self.families.push((family.clone(), Vec::with_capacity(3)));
            self.families.len() - 1
        })
    }

    /// Whether series are missing, for lack of memory or of time.
    pub(crate) fn is_refused(&self) -> bool {
        self.is_refused
    }

    pub(super) fn retain(&mut self, wanted: impl Fn(&Family) -> bool) {
        self.families.iter_mut().filter(|(family, _)| !wanted(family)).for_each(|(_, all)| all.clear());
    }

    pub fn series(&self) -> usize {
        self.families.iter().map(|(_, series)| series.len()).sum()
    }

    pub fn encode(self, format: Format) -> String {
        self.encoder(format).collect()
    }

    pub(crate) fn encoder(self, format: Format) -> Encoder {
        let Self { mut families, scopes, labels, claim, .. } = self;
        families.sort_unstable_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        if !scopes.is_sorted_by_key(|(position, _)| position) {
            families.iter_mut().for_each(|(_, all)| all.sort_by_key(|series| scopes[series.scope as usize].0));
        }
        let scopes = scopes.into_iter().map(|(_, scope)| scope).collect();
        Encoder { format, families, scopes, labels, next: Some((0, 0)), _claim: claim }
    }
}

impl Series {
    pub const NO_LABELS: u32 = u32::MAX;
}
