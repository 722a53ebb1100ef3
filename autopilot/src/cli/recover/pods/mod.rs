//! Members in pods. The controller gets no right for this: all of it is done with the person's own credentials.

mod objects;
mod open;
mod readers;
mod rights;
mod site;
mod volumes;

pub use open::{Options, recover_pods};
