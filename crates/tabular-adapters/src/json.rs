//! JSON and JSON Lines, read through a window that slides over the input.
//!
//! The parser needs a record in one piece but the input may be huge, so the outermost list is
//! stepped through here. A record that the window cuts short is read again once there is more.

use std::io::Read;

use crate::{
    Error,
    cursor::{Fault, explain, parser},
    error::quote,
    record,
    rows::Rows,
};

/// How much is read at a time: many records, yet small enough to stay in the cache.
const CHUNK_BYTES: usize = 256 << 10;

/// A fault this near the window's end may come from a cut token, such as `-Infin` or `\ud83d\ud`.
const CUT_TOKEN_BYTES: usize = 16;

pub(crate) fn read(input: &mut dyn Read, rows: &mut Rows) -> Result<(), Error> {
    Window::new(input, CHUNK_BYTES).read_all(rows)
}

struct Window<'a> {
    input: &'a mut dyn Read,
    chunk_bytes: usize,
    exhausted: bool,
    buffer: Vec<u8>,
    /// The first unread byte of `buffer`, which is at `line` and `column` of the input.
    start: usize,
    line: u64,
    column: usize,
}

impl<'a> Window<'a> {
    fn new(input: &'a mut dyn Read, chunk_bytes: usize) -> Self {
        Self {
            input,
            chunk_bytes,
            exhausted: false,
            buffer: Vec::new(),
            start: 0,
            line: 1,
            column: 1,
        }
    }

    fn read_all(mut self, rows: &mut Rows) -> Result<(), Error> {
        while self.peek()?.is_some() {
            if self.eat(b'[')? {
                self.read_list(rows)?;
            } else {
                self.read_record(rows)?;
            }
        }
        Ok(())
    }

    fn read_list(&mut self, rows: &mut Rows) -> Result<(), Error> {
        if self.eat(b']')? {
            return Ok(());
        }
        loop {
            self.read_record(rows)?;
            if self.eat(b']')? {
                return Ok(());
            }
            if !self.eat(b',')? {
                return Err(self.syntax(match self.rest() {
                    [] => "the list of records is not closed".to_owned(),
                    rest => format!("expected `,` or `]` at {}", quote(rest)),
                }));
            }
            if self.peek()? == Some(b']') {
                return Err(self.syntax("trailing comma".to_owned()));
            }
        }
    }

    fn read_record(&mut self, rows: &mut Rows) -> Result<(), Error> {
        self.peek()?;
        let place = rows.place(Some(self.line));
        loop {
            let mut json = parser(self.rest());
            let outcome = record::read(&mut json, rows.schema, &mut rows.next);
            let stop = match &outcome {
                Err(Fault::Syntax(error)) => error.index.min(self.rest().len()),
                _ => json.current_index(),
            };
            match outcome {
                Ok(()) => {
                    self.advance(stop);
                    return rows.push(place);
                }
                Err(_) if !self.exhausted && stop + CUT_TOKEN_BYTES >= self.rest().len() => {
                    self.refill()?
                }
                Err(Fault::Refused(problem)) => return Err(problem.at(place)),
                Err(Fault::Syntax(error)) => {
                    let reason = explain(&error, self.rest());
                    self.advance(stop);
                    return Err(self.syntax(format!("{reason}, in {place}")));
                }
            }
        }
    }

    /// Moves past white space and returns the next byte.
    fn peek(&mut self) -> Result<Option<u8>, Error> {
        loop {
            self.advance(self.rest().len() - self.rest().trim_ascii_start().len());
            if self.exhausted || !self.rest().is_empty() {
                return Ok(self.rest().first().copied());
            }
            self.refill()?;
        }
    }

    /// Moves past `byte` if it comes next.
    fn eat(&mut self, byte: u8) -> Result<bool, Error> {
        let found = self.peek()? == Some(byte);
        self.advance(usize::from(found));
        Ok(found)
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    fn advance(&mut self, bytes: usize) {
        let passed = &self.buffer[self.start..][..bytes];
        match memchr::memrchr(b'\n', passed) {
            Some(last) => {
                self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
                self.column = bytes - last;
            }
            None => self.column += bytes,
        }
        self.start += bytes;
    }

    /// At least doubles the unread part, so that a huge record is read only a few times over.
    fn refill(&mut self) -> Result<(), Error> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let wanted = self.chunk_bytes.max(self.buffer.len());
        let got = self.input.take(wanted as u64).read_to_end(&mut self.buffer);
        self.exhausted = got.map_err(Error::Read)? < wanted;
        Ok(())
    }

    fn syntax(&self, reason: String) -> Error {
        Error::Syntax {
            line: self.line,
            column: self.column,
            reason,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Field, Schema};

    #[test]
    fn where_the_window_ends_changes_nothing() {
        let cutoff = Field::integer("cutoff", [28]).with_default(28);
        let schema = Schema::new([Field::series("days", ["é"], 4), cutoff]).unwrap();
        let json = r#"[ {"note": ["a long text with \ud83c\udf3d and 🌽 in it", -Infinity, false],
            "cutoff": 2.8e1, "days": {"\u00e9": [-1.25e-3, null, NaN, "1234.5678901234567890123"]}},
            "{\"days\": {\"é\": [1, 2, 3, 10000000000000000000000000000000000000000000e-9]}}" ]
            {"cutoff": null, "days": {"é": [5, 6, 7, 8]}}"#;
        let read = |chunk_bytes| {
            let mut rows = Rows::new(&schema).unwrap();
            Window::new(&mut json.as_bytes(), chunk_bytes)
                .read_all(&mut rows)
                .unwrap();
            let encoded = rows.finish().unwrap();
            let days = encoded
                .batch
                .array::<f32>("days")
                .unwrap()
                .mapv(f32::to_bits);
            (days, encoded.notices)
        };
        let whole = read(CHUNK_BYTES);
        assert_eq!(whole.0.shape(), [3, 4, 1]);
        for chunk_bytes in 1..=json.len() {
            assert_eq!(read(chunk_bytes), whole, "chunks of {chunk_bytes}");
        }
    }
}
