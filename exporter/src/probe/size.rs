//! How much of members' replies is held.

use super::{ProbeError, Reason};
use crate::process::budget::{Budget, Claim};

/// `mntr` keeps lines for every top-level znode that ever existed; 10,000 lines are about half a mebibyte.
pub(super) const MAX_MNTR_BYTES: usize = 16 << 20;
pub(super) const MAX_OTHER_BYTES: usize = 256 << 10;

/// A line takes up to 200 bytes while it is translated, however short it is.
pub(super) const MAX_LINES: usize = 200_000;

/// Of replies that are being read, or that a verdict holds. An ordinary `mntr` is under 20 KiB.
pub(super) static REPLIES: Budget = Budget::new(64 << 10, 64 << 20);

pub(super) fn over_limit(limit: usize, unit: &str) -> ProbeError {
    ProbeError::new(Reason::TooLarge, format!("the reply is over the limit of {limit} {unit}"))
}

pub(super) fn over_budget() -> ProbeError {
    let shared = REPLIES.mebibytes();
    ProbeError::new(
        Reason::TooLarge,
        format!("the reply does not fit in the {shared} MiB that all large replies share"),
    )
}

pub(super) fn admit(length: usize, limit: usize, claim: &mut Claim) -> Result<(), ProbeError> {
    if length > limit {
        return Err(over_limit(limit, "bytes"));
    }
    claim.grow_to(length).then_some(()).ok_or_else(over_budget)
}

/// The limit holds for the text too, where three bytes replace each one that is not UTF-8.
pub(super) fn into_text(reply: Vec<u8>, limit: usize, claim: &mut Claim) -> Result<String, ProbeError> {
    if reply.len() > MAX_LINES && memchr::memchr_iter(b'\n', &reply).count() > MAX_LINES {
        return Err(over_limit(MAX_LINES, "lines"));
    }
    let mut text = String::from_utf8(reply).or_else(|bad| {
        let replaced = |invalid: &[u8]| if invalid.is_empty() { 0 } else { char::REPLACEMENT_CHARACTER.len_utf8() };
        let mut length = 0;
        for chunk in bad.as_bytes().utf8_chunks() {
            length += chunk.valid().len() + replaced(chunk.invalid());
            if length > limit {
                return Err(over_limit(limit, "bytes, once what is not UTF-8 is replaced"));
            }
        }
        admit(length, limit, claim).map(|()| String::from_utf8_lossy(bad.as_bytes()).into_owned())
    })?;
    text.shrink_to_fit();
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(reply: &[u8], limit: usize) -> Result<String, String> {
        into_text(reply.to_vec(), limit, &mut REPLIES.claim(0)).map_err(|error| error.detail)
    }

    #[test]
    fn a_stray_byte_is_replaced_and_counts_as_its_replacement() {
        assert_eq!(text(b"caf\xe9", 6).unwrap(), "caf\u{fffd}");
        assert!(text(b"caf\xe9", 5).unwrap_err().contains("not UTF-8"));
    }

    #[test]
    fn too_many_lines_are_refused_however_short() {
        assert!(text(&b"a\n".repeat(MAX_LINES), MAX_MNTR_BYTES).is_ok());
        assert!(text(&b"a\n".repeat(MAX_LINES + 1), MAX_MNTR_BYTES).unwrap_err().contains("200000 lines"));
    }
}
