//! What the autopilot does with real pods. `make test-cluster` runs these; see docs/contributing.md.

mod bitnami;
mod disruption;
mod guard;
mod pravega;
mod rebuild;
mod recover;
mod recovery;
mod restart;
mod rolling;
mod scale;
mod sources;
// Scenarios start in the order of their names, and these need the cluster to themselves.
mod whole_install;
