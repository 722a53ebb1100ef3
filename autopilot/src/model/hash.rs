//! A short name for some texts, which is the same in every process and release.

use std::hash::Hasher;

use itertools::Itertools;

pub fn hash_of<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(parts.into_iter().join("\0").as_bytes());
    format!("{:016x}", hasher.finish())
}
