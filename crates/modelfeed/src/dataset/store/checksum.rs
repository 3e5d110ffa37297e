//! The checksum of a shard: the CRC-32 of the whole file, as zlib computes it.
//!
//! A shard's header is known last. Unlike a SHA-256, the CRCs of a file's parts can be combined, so
//! the writer never reads a shard back.

use std::{
    fmt,
    io::{self, BufReader, Read},
    num::ParseIntError,
};

use flate2::{Crc, CrcWriter};
use serde::{Deserialize, Serialize};

/// The index has it as eight hexadecimal digits, as other tools print it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Checksum(u32);

impl Checksum {
    pub fn of(file: impl Read) -> io::Result<Self> {
        let mut sink = CrcWriter::new(io::sink());
        io::copy(&mut BufReader::with_capacity(1 << 18, file), &mut sink)?;
        Ok(sink.crc().into())
    }
}

impl From<&Crc> for Checksum {
    fn from(crc: &Crc) -> Self {
        Self(crc.sum())
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl From<Checksum> for String {
    fn from(checksum: Checksum) -> Self {
        checksum.to_string()
    }
}

impl TryFrom<String> for Checksum {
    type Error = ParseIntError;

    fn try_from(digits: String) -> Result<Self, ParseIntError> {
        u32::from_str_radix(&digits, 16).map(Self)
    }
}
