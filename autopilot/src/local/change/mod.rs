//! Changes to a stopped member's files. Nothing is deleted, and a crash leaves no state that the server misreads.

pub(super) mod aside;
pub(super) mod durable;
mod exclusive;
pub(super) mod rewrite;
mod set_aside;
