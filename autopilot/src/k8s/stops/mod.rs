//! `status.stops`: the record that every stop of a member's pod takes. Any replica may take it, by the resource's
//! version, and the holder of the Lease clears it.

mod keeper;
mod observer;
mod staleness;
mod view;

pub use keeper::keep_stops;
pub use observer::Observer;
pub use view::View;
