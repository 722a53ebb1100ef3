//! The field `status.timeline`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Kept as text, since a controller holds thousands and a tree of JSON takes several times the memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub struct StoredTimeline(Option<Box<str>>);

impl StoredTimeline {
    pub fn is_absent(&self) -> bool {
        self.0.is_none()
    }

    pub fn json(&self) -> Value {
        self.0.as_ref().and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

impl From<Value> for StoredTimeline {
    fn from(json: Value) -> Self {
        Self((!json.is_null()).then(|| json.to_string().as_str().into()))
    }
}

impl From<StoredTimeline> for Value {
    fn from(stored: StoredTimeline) -> Self {
        stored.json()
    }
}
