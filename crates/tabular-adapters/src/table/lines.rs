//! A table's rows, each with the line that an editor shows it on.

use std::io::{self, Chain, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};

use crate::Error;

pub(super) struct Table<R>(Reader<LineFeeds<Chain<R, &'static [u8]>>>);

impl<R: Read> Table<R> {
    pub fn new(input: R, separator: u8) -> Self {
        let input = LineFeeds {
            input: input.chain(&b"\n"[..]),
            after_return: false,
        };
        let mut builder = ReaderBuilder::new();
        builder
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(64 << 10);
        Self(builder.from_reader(input))
    }

    /// Reads a row into `cells` and returns the line on which it starts.
    pub fn next_row(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, Error> {
        let before = self.0.position().line();
        if !self
            .0
            .read_byte_record(cells)
            .map_err(|error| Error::Read(error.into()))?
        {
            return Ok(None);
        }
        // Counted back from the row's end, because `before` lies above any blank lines.
        let lines = 1 + memchr::memchr_iter(b'\n', cells.as_slice()).count() as u64;
        Ok(Some(
            before.max(self.0.position().line().saturating_sub(lines)),
        ))
    }
}

/// Turns CRLF and CR into LF. The `csv` crate splits rows at all three, but counts lines well
/// only with LF.
struct LineFeeds<R> {
    input: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let filled = self.input.read(buffer)?;
            let (mut from, mut kept) = (0, 0);
            while from < filled {
                if std::mem::take(&mut self.after_return) && buffer[from] == b'\n' {
                    from += 1;
                }
                let next_return = memchr::memchr(b'\r', &buffer[from..filled]);
                let run = next_return.map_or(filled - from, |at| at + 1);
                buffer.copy_within(from..from + run, kept);
                (from, kept) = (from + run, kept + run);
                if next_return.is_some() {
                    buffer[kept - 1] = b'\n';
                    self.after_return = true;
                }
            }
            // Returning 0 would end the input, so a lone dropped LF means reading on.
            if kept > 0 || filled == 0 {
                return Ok(kept);
            }
        }
    }
}
