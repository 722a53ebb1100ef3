//! The admission webhook behind `spec.disruptionGuard`.
//!
//! The API server calls it for every StatefulSet's pods, so a frozen replica delays each of their deletions by 15 s.

mod case;
mod certificate;
mod ensemble;
mod health;
mod refusals;
mod review;
mod routing;
mod server;

pub use certificate::CertificateSource;
pub use ensemble::Guard;
#[cfg(feature = "switches")]
pub use review::{Answer, Request};
pub use routing::Guards;
pub use server::Webhook;
