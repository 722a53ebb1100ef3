//! The name of an ensemble.

use std::fmt;
use std::str::FromStr;

/// What the `ensemble` label holds: any printable text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct EnsembleName(String);

impl EnsembleName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for EnsembleName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.trim().is_empty() || name.len() > 253 || name.chars().any(char::is_control) {
            return Err(format!("ensemble name {name:?}: use 1 to 253 bytes of printable text"));
        }
        Ok(Self(name))
    }
}

impl FromStr for EnsembleName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.to_owned().try_into()
    }
}

impl fmt::Display for EnsembleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
