//! One transaction log, read as the server reads it at start, in constant memory.
//!
//! After a header of 16 bytes, each record is a checksum, a length, that many bytes and a `B`. Zeros pad the file.

use std::io::{self, BufRead, Read};

use adler2::Adler32;

use crate::layers::model::Transaction;

/// The longest record or znode that a server reads unless `jute.maxbuffer` is raised.
pub const USUAL_LIMIT: u64 = 2 * 0xf_ffff;
/// No `jute.maxbuffer` is expected above this.
const PLAUSIBLE_LIMIT: u64 = 256 << 20;
const FILE_HEADER: u64 = 16;
/// A transaction begins with its session, cxid, zxid, time and type.
const TRANSACTION_HEADER: u64 = 32;
/// A multi goes on with the number of its operations, and the type of the first.
const MULTI_HEADER: u64 = TRANSACTION_HEADER + 8;
const MULTI: i32 = 14;

/// Why the reading of a log ended. Each number is the offset of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// At the padding, or at the end of the file.
    Clean,
    /// The file has no bytes.
    Empty,
    /// At an incomplete last record, as a crash leaves it. The server goes on with the next log.
    Torn(u64),
    /// The same, but more was written after that record, and the server does not read it.
    Interrupted(u64),
    /// At an incomplete record that is too long for the usual limit. Whether the server exits depends on its flags.
    TornAndLong(u64),
    /// The server exits on this one and on those below.
    BadHeader,
    BadLength(u64),
    BadChecksum(u64),
}

#[derive(Debug)]
pub struct Log {
    pub end: End,
    pub longest_record: u64,
}

/// Calls `each` with every intact record, and its type. An error is the disk's.
pub fn read(mut input: impl BufRead, mut each: impl FnMut(Transaction, i32)) -> io::Result<Log> {
    let (mut log, mut bytes) = (Log { end: End::Empty, longest_record: 0 }, Vec::new());
    match take(&mut input, FILE_HEADER, &mut bytes)? {
        [] => return Ok(log),
        header if header.len() as u64 == FILE_HEADER && header.starts_with(b"ZKLG") => {}
        _ => return Ok(Log { end: End::BadHeader, ..log }),
    }
    let (mut offset, mut last) = (FILE_HEADER, None);
    log.end = loop {
        let prefix = take(&mut input, 12, &mut bytes)?;
        let (checksum, length) = (number_at(prefix, 0), prefix.last_chunk().map(|it| i32::from_be_bytes(*it)));
        let Some(length) = length.filter(|&length| prefix.len() == 12 && length != 0) else {
            let is_padding = prefix.iter().all(|&byte| byte == 0);
            break match is_all_zeros(&mut input)? {
                true if is_padding => End::Clean,
                true => End::Torn(offset),
                false => End::Interrupted(offset),
            };
        };
        let Ok(length) = u64::try_from(length) else { break End::BadLength(offset) };

        let mut sum = Adler32::new();
        let header = take(&mut input, length.min(MULTI_HEADER), &mut bytes)?;
        let zxid = number_at(header, 12).filter(|_| header.len() as u64 >= TRANSACTION_HEADER);
        let (millis, kind) = (number_at(header, 20), kind_of(header));
        sum.write_slice(header);
        pass(&mut input, length.saturating_sub(MULTI_HEADER), |chunk| sum.write_slice(chunk))?;
        if take(&mut input, 1, &mut bytes)? != b"B" {
            let follows = zxid.is_some_and(|zxid| last.is_none_or(|last| !is_gap(last, zxid) && zxid > last));
            break match length {
                ..=USUAL_LIMIT if is_all_zeros(&mut input)? => End::Torn(offset),
                ..=USUAL_LIMIT => End::Interrupted(offset),
                _ if length <= PLAUSIBLE_LIMIT && follows => End::TornAndLong(offset),
                _ => End::BadLength(offset),
            };
        }
        if checksum != Some(sum.checksum().into()) {
            break End::BadChecksum(offset);
        }
        let Some(zxid) = zxid else { break End::Interrupted(offset) };
        each(Transaction::new(zxid, millis.unwrap_or_default()), kind.unwrap_or_default());
        (offset, last, log.longest_record) = (offset + 13 + length, Some(zxid), log.longest_record.max(length));
    };
    Ok(log)
}

/// A multi of one operation has that one's type, so that a canary counts as no change.
fn kind_of(header: &[u8]) -> Option<i32> {
    let int = |offset: usize| header.get(offset..)?.first_chunk().map(|it| i32::from_be_bytes(*it));
    if (int(28), int(32)) == (Some(MULTI), Some(1)) { int(36) } else { int(28) }
}

/// By how many a transaction of this type changes the number of znodes, at a guess. `None` if it changes no znode.
pub fn growth_by(kind: i32) -> Option<i64> {
    match kind {
        // create, create2, createContainer, createTTL and multi
        1 | 15 | 19 | 21 | MULTI => Some(1),
        // delete and deleteContainer
        2 | 20 => Some(-1),
        // setData and setACL
        5 | 7 => Some(0),
        _ => None,
    }
}

/// Whether transactions are missing between the two. Each epoch counts from 1.
pub fn is_gap(last: i64, next: i64) -> bool {
    next > last.saturating_add(1) && (next >> 32 == last >> 32 || next & 0xffff_ffff > 1)
}

/// Gives `each` the next `length` bytes in pieces, and returns whether there were as many.
pub fn pass(input: &mut impl BufRead, mut length: u64, mut each: impl FnMut(&[u8])) -> io::Result<bool> {
    while length > 0 {
        let buffer = input.fill_buf()?;
        let count = buffer.len().min(usize::try_from(length).unwrap_or(usize::MAX));
        if count == 0 {
            return Ok(false);
        }
        each(&buffer[..count]);
        input.consume(count);
        length -= count as u64;
    }
    Ok(true)
}

/// Shorter than `length` at the end of the file.
fn take<'a>(input: &mut impl Read, length: u64, bytes: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
    bytes.clear();
    input.take(length).read_to_end(bytes)?;
    Ok(bytes)
}

pub fn number_at(bytes: &[u8], offset: usize) -> Option<i64> {
    bytes.get(offset..)?.first_chunk().map(|number| i64::from_be_bytes(*number))
}

fn is_all_zeros(input: &mut impl BufRead) -> io::Result<bool> {
    static ZEROS: [u8; 4096] = [0; 4096];
    let mut is_zero = true;
    while is_zero && pass(input, ZEROS.len() as u64, |chunk| is_zero &= ZEROS.starts_with(chunk))? {}
    Ok(is_zero)
}
