//! Getting a lost quorum back. The proposal is a pure function of what the members hold; [`carry_out`] takes its steps
//! through a [`Site`], and only after a person has approved it.

mod carry_out;
mod config;
mod loss;
mod member;
mod proposal;
mod record;
mod resume;
mod sides;
mod site;
mod step;
mod steps;
mod way;

pub use carry_out::{Recovered, carry_out};
pub use member::{Condition, ConfigForm, Declared, Disk, Member, State};
pub use proposal::{Proposal, propose};
pub use record::{RECORD_FORMAT, Record};
pub use resume::{latest_record, unfinished};
pub use sides::{Side, sides};
pub use site::{Change, Changed, Comparison, Conclusion, Site, inspect_all};
pub use step::Preparation;
#[cfg(feature = "switches")]
pub use {step::Step, way::Way};
