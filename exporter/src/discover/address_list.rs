//! A list of members, as people write it.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::de;

use super::{Address, AddressError};

/// The most members of one ensemble that are probed.
pub const MAX_MEMBERS: usize = 128;

/// One or more distinct addresses. Any ZooKeeper connect string is accepted; its chroot is ignored.
#[derive(Clone, Debug, Eq)]
pub struct AddressList {
    addresses: Vec<Address>,
    spellings: Vec<String>,
}

impl AddressList {
    /// Joins several entries, each of which may be a connect string.
    pub fn from_entries<'a>(entries: impl IntoIterator<Item = &'a str>) -> Result<Self, AddressError> {
        let (mut addresses, mut spellings) = (Vec::new(), Vec::new());
        for entry in entries {
            for text in split(entry)? {
                let address = text.parse()?;
                if addresses.contains(&address) {
                    return Err(AddressError::new(text, "it is listed twice; list each member once"));
                }
                if addresses.len() == MAX_MEMBERS {
                    return Err(AddressError::new(text, format!("an ensemble may list at most {MAX_MEMBERS} members")));
                }
                addresses.push(address);
                spellings.push(text.to_owned());
            }
        }
        if addresses.is_empty() {
            return Err(AddressError::new("", "the list is empty; write host[:port],host[:port],..."));
        }
        Ok(Self { addresses, spellings })
    }

    /// How `address` was written, if it is in the list.
    pub fn spelling(&self, address: &Address) -> Option<&str> {
        self.addresses.iter().zip(&self.spellings).find(|(listed, _)| *listed == address).map(|(_, text)| text.as_str())
    }
}

impl PartialEq for AddressList {
    fn eq(&self, other: &Self) -> bool {
        self.addresses == other.addresses
    }
}

fn split(connect_string: &str) -> Result<Vec<&str>, AddressError> {
    let separator = |c: char| c == ',' || c.is_whitespace();
    let mut items: Vec<_> = connect_string.split(separator).filter(|item| !item.is_empty()).collect();
    let last = items.len().saturating_sub(1);
    for (index, item) in items.iter_mut().enumerate() {
        match item.split_once('/') {
            Some(_) if item.contains("://") => {}
            Some((address, _chroot)) if index == last => *item = address,
            Some(_) => return Err(AddressError::new(item, "a chroot may only follow the last member")),
            None => {}
        }
    }
    Ok(items)
}

impl FromStr for AddressList {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Self::from_entries([text])
    }
}

impl Deref for AddressList {
    type Target = [Address];

    fn deref(&self) -> &[Address] {
        &self.addresses
    }
}

impl<'de> de::Deserialize<'de> for AddressList {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StringOrList)
    }
}

struct StringOrList;

impl<'de> de::Visitor<'de> for StringOrList {
    type Value = AddressList;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("members as a list or as one string, each written host[:port]")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<AddressList, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<AddressList, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = items.next_element::<String>()? {
            entries.push(entry);
        }
        AddressList::from_entries(entries.iter().map(String::as_str)).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connect_string_may_have_a_chroot_spaces_and_a_trailing_comma() {
        let plain: AddressList = "a:2181,b:2182".parse().unwrap();
        for text in ["a,b:2182/kafka/prod", " a , b:2182 ", "a,b:2182,", "a b:2182", "a,\nb:2182/kafka,"] {
            assert_eq!(text.parse::<AddressList>().unwrap(), plain, "{text}");
        }
    }

    #[test]
    fn a_wrong_list_is_refused_with_its_cause() {
        let many = (0..=MAX_MEMBERS).map(|n| format!("zk{n},")).collect::<String>();
        for (text, cause) in [
            (" ,", "empty"),
            ("a,A:2181", "listed twice"),
            ("a/kafka,b/kafka", "chroot"),
            ("tcp://a:2181", "URL"),
            (&many, "at most 128"),
        ] {
            let error = text.parse::<AddressList>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
