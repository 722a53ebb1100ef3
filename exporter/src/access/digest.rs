//! Credentials for ZooKeeper's `digest` scheme.

use std::fmt;

use crate::process::text_file;

/// `user:password`. It never shows in `Debug` output or in an error.
#[derive(Clone, PartialEq, Eq)]
pub struct Digest(String);

impl Digest {
    pub fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        let hint = "it must hold one line, user:password";
        let text = text_file::decode(bytes).map_err(|_| hint)?;
        let text = text.trim_end_matches('\n');
        match text.split_once(':') {
            Some((user, _)) if !user.is_empty() && !text.contains('\n') => Ok(Self(text.to_owned())),
            _ => Err(hint),
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Digest(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_editor_adds_is_not_part_of_the_password() {
        assert_eq!(Digest::parse("\u{feff}super:a: b \r\n".as_bytes()).unwrap().as_bytes(), b"super:a: b ");
    }

    #[test]
    fn the_secret_shows_nowhere() {
        assert!(!format!("{:?}", Digest::parse(b"super:hunter2")).contains("hunter2"));
        assert_eq!(Digest::parse(b"hunter2").unwrap_err(), "it must hold one line, user:password");
    }
}
