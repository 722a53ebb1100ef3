//! Bounds the memory that peers can make this process hold.
//!
//! Each kind of holding has a budget. An ordinary one is too small to draw on it, so large ones crowd out only each
//! other. Nothing waits for a budget, since holders that each wait for more would wait for ever.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};

use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Incoming};

#[derive(Debug)]
pub struct Budget {
    allowance: usize,
    shared: usize,
    held: AtomicUsize,
}

/// A part of a budget, which is given back when this is dropped.
#[derive(Debug)]
pub(crate) struct Claim {
    budget: &'static Budget,
    held: usize,
}

/// Why a body was not read to its end.
#[derive(Debug)]
#[non_exhaustive]
pub enum BodyError {
    OverLimit,
    OverBudget,
    Broken(Box<dyn Error + Send + Sync>),
}

impl Budget {
    /// Each holder has `allowance` bytes to itself, and all together have `shared` more.
    pub const fn new(allowance: usize, shared: usize) -> Self {
        Self { allowance, shared, held: AtomicUsize::new(0) }
    }

    pub(crate) fn mebibytes(&self) -> usize {
        self.shared >> 20
    }

    /// For bytes that are held already, so it is never refused.
    pub(crate) fn claim(&'static self, bytes: usize) -> Claim {
        let held = bytes.saturating_sub(self.allowance);
        self.held.fetch_add(held, Ordering::Relaxed);
        Claim { budget: self, held }
    }

    /// Claims what has arrived, and not what was announced. The claim lasts as long as the result.
    pub async fn read(&'static self, mut body: Incoming, limit: usize) -> Result<Bytes, BodyError> {
        if body.size_hint().lower() > limit as u64 {
            return Err(BodyError::OverLimit);
        }
        let (mut bytes, mut claim) = (Vec::new(), self.claim(0));
        while let Some(frame) = body.frame().await {
            let data = frame.map_err(|error| BodyError::Broken(error.into()))?.into_data().unwrap_or_default();
            match bytes.len() + data.len() {
                length if length > limit => return Err(BodyError::OverLimit),
                length if !claim.grow_to(length) => return Err(BodyError::OverBudget),
                _ => bytes.extend_from_slice(&data),
            }
        }
        Ok(claim.attach(bytes))
    }
}

impl Claim {
    /// Whether the holder may have that many bytes in all.
    #[must_use]
    pub fn grow_to(&mut self, bytes: usize) -> bool {
        let Budget { allowance, shared, held } = self.budget;
        let more = bytes.saturating_sub(allowance + self.held);
        let add = |all: usize| Some(all + more).filter(|all| all <= shared);
        let is_granted = more == 0 || held.try_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok();
        self.held += if is_granted { more } else { 0 };
        is_granted
    }

    /// Keeps the claim until the last copy of the result is dropped.
    pub fn attach(self, bytes: Vec<u8>) -> Bytes {
        struct Claimed(Vec<u8>, #[expect(dead_code, reason = "it is only dropped")] Claim);
        impl AsRef<[u8]> for Claimed {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        Bytes::from_owner(Claimed(bytes, self))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.budget.held.fetch_sub(self.held, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_holders_crowd_out_only_each_other_and_only_while_they_hold() {
        static BUDGET: Budget = Budget::new(10, 100);
        let (mut large, mut other) = (BUDGET.claim(0), BUDGET.claim(0));
        assert!(!large.grow_to(111) && large.grow_to(60) && large.grow_to(110));
        assert!(other.grow_to(10) && !other.grow_to(11));
        let bytes = large.attach(vec![0; 110]);
        assert!(!other.grow_to(11));
        drop(bytes);
        assert!(other.grow_to(110));
    }
}
