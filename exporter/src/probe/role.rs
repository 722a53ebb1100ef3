//! What a member says that it is.

/// A follower need not have a vote: see [`crate::membership::Seat`].
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display, strum::IntoStaticStr, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Leader,
    Follower,
    Observer,
    Standalone,
    ReadOnly,
}

impl Role {
    pub(super) fn parse(text: &str) -> Option<Self> {
        match text.trim() {
            "leader" => Some(Self::Leader),
            "follower" => Some(Self::Follower),
            "observer" => Some(Self::Observer),
            "standalone" => Some(Self::Standalone),
            "read-only" => Some(Self::ReadOnly),
            _ => None,
        }
    }

    /// Whether it orders writes itself.
    pub fn leads(self) -> bool {
        matches!(self, Self::Leader | Self::Standalone)
    }
}
