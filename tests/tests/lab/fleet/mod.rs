//! What someone who runs many ensembles does from day to day.

mod argo;
mod cause;
mod leave;
mod maintain;
mod onboard;
mod pause;
mod replace;
mod trust;

const QUICK: &str = "policy: {stableFor: 500ms, cooldown: 200ms}";
