//! Reading the pieces of a file that its boxes point at.

use std::io::{self, BufRead, Seek, SeekFrom};
use std::ops::Range;

use crate::decode::Fault;
use crate::zeroed;

/// The ranges of a file that together hold an item or a frame.
#[derive(Clone, Default)]
pub(in crate::decode::avif) struct Extents(pub Vec<Range<u64>>);

impl Extents {
    pub fn one(range: Range<u64>) -> Self {
        Self(vec![range])
    }

    pub fn len(&self) -> u64 {
        let lens = self.0.iter().map(|range| range.end - range.start);
        lens.fold(0, u64::saturating_add)
    }
}

pub(in crate::decode::avif) struct File<R> {
    reader: R,
    position: u64,
    pub len: u64,
}

impl<R: BufRead + Seek> File<R> {
    pub fn new(mut reader: R) -> io::Result<Self> {
        let len = reader.seek(SeekFrom::End(0))?;
        Ok(Self {
            reader,
            position: len,
            len,
        })
    }

    /// Reads the first `most` bytes of `extents`, all of which must be in the file.
    ///
    /// Extents may overlap, so the length of the file is no bound on the memory that this takes.
    pub fn read(&mut self, extents: &Extents, most: u64) -> Result<Vec<u8>, Fault> {
        if extents.0.iter().any(|range| range.end > self.len) {
            return Err(Fault::Truncated);
        }
        let mut bytes = zeroed(extents.len().min(most).try_into().unwrap_or(usize::MAX))?;
        let mut unfilled = &mut bytes[..];
        for range in &extents.0 {
            if unfilled.is_empty() {
                break;
            }
            let len = (range.end - range.start).min(unfilled.len() as u64);
            let piece;
            (piece, unfilled) = unfilled.split_at_mut(len as usize);
            // A relative seek keeps the reader's buffer.
            let distance = range.start as i64 - self.position as i64;
            self.reader.seek_relative(distance)?;
            self.reader.read_exact(piece)?;
            self.position = range.start + len;
        }
        Ok(bytes)
    }
}
