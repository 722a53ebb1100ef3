//! The admission webhook behind `spec.disruptionGuard`.

mod case;
mod certificate;
mod ensemble;
mod health;
mod review;
mod routing;
mod server;

pub use certificate::CertificateSource;
pub use ensemble::Guard;
#[cfg(feature = "switches")]
pub use review::{Answer, Request};
pub use routing::Guards;
pub use server::Webhook;
