//! One snapshot, read as the server reads it at start, without keeping its tree.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use adler2::Adler32;

use super::log::{USUAL_LIMIT, number_at, pass};
use super::snappy;
use crate::layers::model::Transaction;

/// What follows each checksum: the string `/`.
const SEAL_END: &[u8] = b"\0\0\0\x01/";
const SEAL: usize = 8 + SEAL_END.len();
/// A znode's ACL number and its `Stat`.
const ZNODE_FIELDS: usize = 8 + 60;

/// What the server makes of a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snapshot {
    Intact {
        longest_field: u64,
    },
    /// It does not count as a snapshot. That is how one looks whose writing was cut off.
    Incomplete,
    /// It counts, and the server tries the one before it.
    Corrupt,
    /// The server exits on it, with no try of another: a path or an ACL list is null.
    Fatal,
}

/// The quick look by which the server decides which files count. The file's name gives the compression.
pub fn looks_complete(input: &mut (impl Read + Seek), name: &str) -> io::Result<bool> {
    let length = input.seek(SeekFrom::End(0))?;
    let (offset, expected) = match extension(name).as_str() {
        "gz" => (0, &b"\x1f\x8b"[..]),
        "snappy" => (0, snappy::MAGIC),
        _ if length < 10 => return Ok(false),
        _ => (length - SEAL_END.len() as u64, SEAL_END),
    };
    let mut found = Vec::new();
    input.seek(SeekFrom::Start(offset))?;
    input.take(expected.len() as u64).read_to_end(&mut found)?;
    input.rewind()?;
    Ok(found == expected)
}

/// Calls `each` with the creation and the last change of every znode of a client. An error is the disk's.
pub fn read(mut input: impl Read + Seek, name: &str, each: impl FnMut([Transaction; 2])) -> io::Result<Snapshot> {
    if !looks_complete(&mut input, name)? {
        return Ok(Snapshot::Incomplete);
    }
    let load = || {
        let input: Box<dyn Read> = match extension(name).as_str() {
            "gz" => Box::new(flate2::read::GzDecoder::new(input)),
            "snappy" => Box::new(snappy::Decoder::new(input)?),
            _ => Box::new(input),
        };
        Archive { input: BufReader::with_capacity(1 << 16, input), sum: Adler32::new(), longest_field: 0 }.load(each)
    };
    load().or_else(|error| if error.raw_os_error().is_some() { Err(error) } else { Ok(Snapshot::Corrupt) })
}

fn extension(name: &str) -> String {
    name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase()
}

struct Archive<R> {
    input: R,
    sum: Adler32,
    longest_field: u64,
}

impl<R: BufRead> Archive<R> {
    fn load(mut self, mut each: impl FnMut([Transaction; 2])) -> io::Result<Snapshot> {
        if !self.bytes::<16>()?.starts_with(b"ZKSN") {
            return Ok(Snapshot::Corrupt);
        }
        let sessions = self.int()?;
        self.skip(12 * u64::try_from(sessions).unwrap_or(0))?;
        for _ in 0..self.int()? {
            self.skip(8)?;
            let entries = self.int()?;
            if entries == -1 {
                return Ok(self.fatal_unless(false));
            }
            for _ in 0..entries {
                self.skip(4)?;
                self.field(None)?;
                self.field(None)?;
            }
        }
        // Parents come before their children. The server gives up at an orphan, and never reaches a null after it.
        let (mut path, mut previous, mut has_orphan) = (Vec::new(), Vec::new(), false);
        loop {
            let is_null = !self.field(Some(&mut path))?;
            if path == b"/" {
                break;
            }
            self.field(None)?;
            let fields = self.bytes::<ZNODE_FIELDS>()?;
            if is_null {
                return Ok(self.fatal_unless(has_orphan));
            }
            if !matches!(path.strip_prefix(b"/zookeeper"), Some([] | [b'/', ..])) && !path.is_empty() {
                let [czxid, mzxid, ctime, mtime] = [8, 16, 24, 32].map(|at| number_at(&fields, at).unwrap_or_default());
                each([Transaction::new(czxid, ctime), Transaction::new(mzxid, mtime)]);
            }
            previous.push(b'/');
            has_orphan |=
                path.iter().rposition(|&byte| byte == b'/').is_some_and(|end| !previous.starts_with(&path[..=end]));
            std::mem::swap(&mut path, &mut previous);
        }
        let mut rest = Vec::new();
        match self.input.by_ref().take(256).read_to_end(&mut rest) {
            Err(error) if error.raw_os_error().is_some() => Err(error),
            _ if is_sealed(self.sum, &rest) => Ok(Snapshot::Intact { longest_field: self.longest_field }),
            _ => Ok(Snapshot::Corrupt),
        }
    }

    fn fatal_unless(&self, has_given_up: bool) -> Snapshot {
        if has_given_up || self.longest_field > USUAL_LIMIT { Snapshot::Corrupt } else { Snapshot::Fatal }
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes)?;
        self.sum.write_slice(&bytes);
        Ok(bytes)
    }

    fn int(&mut self) -> io::Result<i32> {
        self.bytes().map(i32::from_be_bytes)
    }

    fn skip(&mut self, length: u64) -> io::Result<()> {
        let is_whole = pass(&mut self.input, length, |chunk| self.sum.write_slice(chunk))?;
        if is_whole { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    /// A string or a buffer, which is copied into `kept` unless it is very long. Returns false for null.
    fn field(&mut self, mut kept: Option<&mut Vec<u8>>) -> io::Result<bool> {
        kept.iter_mut().for_each(|kept| kept.clear());
        let length = match self.int()? {
            -1 => return Ok(false),
            length => u64::try_from(length).map_err(|_| io::ErrorKind::InvalidData)?,
        };
        self.longest_field = self.longest_field.max(length);
        match kept.filter(|_| length <= USUAL_LIMIT) {
            Some(kept) => {
                kept.resize(length as usize, 0);
                self.input.read_exact(kept)?;
                self.sum.write_slice(kept);
            }
            None => self.skip(length)?,
        }
        Ok(true)
    }
}

/// The tree ends in a checksum of all before it. So do the digest (from 3.6) and the last zxid (from 3.9), where the
/// file has them.
fn is_sealed(sum: Adler32, rest: &[u8]) -> bool {
    let is_seal_at = |offset: usize| {
        let (Some(seal), mut sum) = (rest.get(offset..offset + SEAL), sum) else { return false };
        sum.write_slice(&rest[..offset]);
        seal.starts_with(&u64::from(sum.checksum()).to_be_bytes())
    };
    let ends_well = |offset: usize| rest.len() < offset + 8 || is_seal_at(offset + 8);
    // A digest has a zxid, a version and a number, which was a string in its first version.
    let with_digest = (16..=32).any(|length| is_seal_at(SEAL + length) && ends_well(2 * SEAL + length));
    is_seal_at(0) && (rest.len() < SEAL + 20 || with_digest || is_seal_at(SEAL + 8))
}
