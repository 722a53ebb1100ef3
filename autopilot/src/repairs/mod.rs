//! One file for each repair. docs/contributing.md says how to add one.

mod repair;

pub use repair::{Needs, Repair, Settle};

macro_rules! repairs {
    ($($name:ident,)+) => {
        $(pub mod $name;)+
        pub static REPAIRS: &[&Repair] = &[$(&$name::REPAIR),+];
    };
}

// The planner asks them in this order. Votes are given before any is taken, so the tolerance never dips on the way.
repairs! {
    complete_promotion,
    start,
    hung,
    hung_approved,
    recommit,
    readmit,
    add,
    promote,
    relocate,
    rebuild,
    config,
    rebuild_unapproved,
    remove,
    demote,
    drain,
    dismiss,
    restart,
    left_alone,
}
