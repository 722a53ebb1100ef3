//! Which members there are, and how to reach them.

mod address;
mod address_list;
pub mod config_file;
mod host;
mod name;
mod target;

pub use address::{Address, AddressError, DEFAULT_CLIENT_PORT, is_usual_peer_port};
pub use address_list::{AddressList, MAX_MEMBERS};
pub use host::Host;
pub use name::EnsembleName;
pub use target::{Dial, Origin, Target};
