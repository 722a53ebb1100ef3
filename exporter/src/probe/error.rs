//! Why a member gave no usable reply.

use std::fmt;

/// The `reason` label of `zookeeper_member_probe_error`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display, strum::IntoStaticStr, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Dns,
    /// There is no pod, or it has no IP address.
    NoAddress,
    /// The config shows it to be a quorum or election port, so it is not dialled.
    PeerPort,
    Refused,
    Unreachable,
    Timeout,
    Tls,
    /// Closed without a reply, as a server at `maxClientCnxns` does.
    Empty,
    NotWhitelisted,
    NotServing,
    Malformed,
    TooLarge,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ProbeError {
    pub reason: Reason,
    /// Printable: whatever it quotes from a server is escaped.
    pub detail: String,
}

impl ProbeError {
    /// [`Reason`] was released and cannot grow, so this wording is all that marks the case.
    pub(super) const OUTDATED_CERTIFICATE: &str = "the server's certificate has expired, or is not valid yet";

    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }

    pub(super) fn closed() -> Self {
        Self::new(Reason::Empty, "closed without a reply, as a server at maxClientCnxns does")
    }

    pub(super) fn unexpected(reply: &str) -> Self {
        let start: String = reply.chars().take(40).collect();
        Self::new(Reason::Malformed, format!("the reply is not ZooKeeper's: {start:?}"))
    }

    pub(crate) fn is_outdated_certificate(&self) -> bool {
        self.reason == Reason::Tls && self.detail.ends_with(Self::OUTDATED_CERTIFICATE)
    }

    /// Whether the failure itself shows that a ZooKeeper server is running there.
    pub fn is_from_zookeeper(&self) -> bool {
        matches!(self.reason, Reason::NotWhitelisted | Reason::NotServing)
    }
}

impl fmt::Display for ProbeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}
