//! The simulation, and the tests of the simulation itself. `make simulate` runs it; see docs/contributing.md.

mod checks;
mod fidelity;
mod recovery;
mod seeds;
