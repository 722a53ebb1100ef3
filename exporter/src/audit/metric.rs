//! An audit as metrics.

use super::Audit;
use crate::metrics::{Exposition, Family, Scope};

static RISK: Family = Family::gauge(
    "zookeeper_ensemble_risk",
    &["kind"],
    "1 while the ensemble has this risk, 0 where it was checked and not found, and absent where it could not be seen.",
);

pub(crate) static FAMILIES: &[&Family] = &[&RISK];

pub(crate) fn record(out: &mut Exposition, scope: &Scope, audit: &Audit) {
    audit.risks.iter().for_each(|risk| out.add(&RISK, scope, &[risk.kind], 1));
    audit.absent.iter().for_each(|kind| out.add(&RISK, scope, &[kind], 0));
}
