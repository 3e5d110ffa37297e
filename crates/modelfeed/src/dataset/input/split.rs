//! Divides a text into rows, holding one at a time.

use std::{
    io::{BufRead, BufReader},
    sync::Arc,
};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::{
    InputFile,
    open::Reader,
    record::{Cursor, Format, Origin, Record},
};
use crate::{
    dataset::error::{Error, Result},
    vision::Limits,
};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The rows of JSON Lines or of a JSON array.
pub(super) struct Splitter {
    file: Arc<InputFile>,
    input: BufReader<DecodeReaderBytes<Reader, Vec<u8>>>,
    state: State,
    cursor: Cursor,
    rows: u64,
    max_row_bytes: usize,
}

#[derive(Clone, Copy)]
enum State {
    Start,
    Lines,
    Array,
    Ended,
}

impl Splitter {
    pub fn new(reader: Reader, file: Arc<InputFile>, limits: &Limits) -> Self {
        let input = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(reader);
        let base64 = (limits.image.max_image_bytes / 3).saturating_mul(4);
        let max_row_bytes = limits.max_text_bytes.saturating_add(base64);
        Self {
            file,
            input: BufReader::with_capacity(1 << 16, input),
            state: State::Start,
            cursor: Cursor::START,
            rows: 0,
            max_row_bytes: max_row_bytes.try_into().unwrap_or(usize::MAX),
        }
    }

    fn row(&mut self) -> Result<Option<Record>> {
        let row = match self.state {
            State::Start => {
                let is_array = self.skip_space()? == Some(b'[');
                self.state = if is_array { State::Array } else { State::Lines };
                return self.row();
            }
            State::Lines => self.line()?,
            State::Array => self.element()?,
            State::Ended => return Ok(None),
        };
        match &row {
            Some(first) if self.rows == 0 && first.text.contains(&0) => {
                return Err(self
                    .refuse("it is not text; convert it to JSON Lines, a JSON array or Parquet"));
            }
            _ => self.rows += 1,
        }
        Ok(row)
    }

    fn line(&mut self) -> Result<Option<Record>> {
        while self.skip_space()?.is_some() {
            let mut record = self.begin();
            self.extend_to_line_end(&mut record)?;
            // Files that were joined with `cat` keep their marks.
            if record.text.starts_with(BYTE_ORDER_MARK) {
                record.text.drain(..BYTE_ORDER_MARK.len());
                record.start += BYTE_ORDER_MARK.len() as u64;
            }
            match record.text.trim_ascii() {
                b"" => continue,
                b"{" => _ = self.extend(&mut record, first_byte(ends_indented_object()))?,
                _ => {}
            }
            return Ok(Some(record));
        }
        Ok(None)
    }

    /// A line ends at an LF or at a lone CR. But JSON allows a CR as white space within a row, where
    /// it always stands beside punctuation that cannot end the row or start the next.
    fn extend_to_line_end(&mut self, record: &mut Record) -> Result<()> {
        loop {
            self.extend(record, |bytes| memchr::memchr2(b'\n', b'\r', bytes))?;
            let last = record.whole().ok().and_then(|text| text.last().copied());
            let next = self.extend(record, first_byte(|byte| !b" \t\r".contains(&byte)))?;
            match (last, next) {
                (_, None | Some(b'\n')) => return Ok(()),
                (Some(b'{' | b'[' | b',' | b':'), _) | (_, Some(b'}' | b']' | b',' | b':')) => {}
                _ => return Ok(()),
            }
        }
    }

    /// The cursor is at the `[` or `,` before the element, or at the `]` after the last.
    fn element(&mut self) -> Result<Option<Record>> {
        if matches!(self.skip_space()?, Some(b'[' | b',')) {
            self.skip_byte();
        }
        match self.skip_space()? {
            None => Err(self.refuse(self.cursor.refuse("the file ends inside the array"))),
            Some(b']') => {
                self.skip_byte();
                match self.skip_space()? {
                    None => Ok(None),
                    Some(_) => {
                        Err(self.refuse(self.cursor.refuse("there is more after the array")))
                    }
                }
            }
            Some(_) => {
                let mut record = self.begin();
                self.extend(&mut record, first_byte(ends_element()))?;
                // After a slip in the syntax, nobody can tell where the later rows start.
                match record.check_syntax() {
                    Ok(_) => Ok(Some(record)),
                    Err(error) => Err(self.refuse(error)),
                }
            }
        }
    }

    fn begin(&self) -> Record {
        let origin = Origin {
            row: self.rows + 1,
            line: self.cursor.line,
        };
        let format = match self.state {
            State::Array => Format::Array,
            _ => Format::Lines,
        };
        Record {
            indent: self.cursor.characters,
            start: self.cursor.bytes,
            end: self.cursor.bytes,
            ..Record::new(self.file.clone(), origin, format)
        }
    }

    fn extend(&mut self, record: &mut Record, find: impl Find) -> Result<Option<u8>> {
        let limit = self.max_row_bytes;
        let stop = self.advance(find, |bytes| {
            let room = bytes.len().min(limit - record.text.len());
            record.text.extend_from_slice(&bytes[..room]);
        })?;
        record.end = self.cursor.bytes;
        Ok(stop)
    }

    fn skip_space(&mut self) -> Result<Option<u8>> {
        self.advance(first_byte(|byte| !byte.is_ascii_whitespace()), |_| {})
    }

    /// Passes the byte that [`Self::advance`] stopped at.
    fn skip_byte(&mut self) {
        self.cursor.pass(&self.input.buffer()[..1]);
        self.input.consume(1);
    }

    /// Hands `keep` everything before the byte that `find` picks, and returns that byte.
    fn advance(&mut self, mut find: impl Find, mut keep: impl FnMut(&[u8])) -> Result<Option<u8>> {
        loop {
            let bytes = self
                .input
                .fill_buf()
                .map_err(Error::reading(&self.file.path))?;
            let (passed, rest) = bytes.split_at(find(bytes).unwrap_or(bytes.len()));
            keep(passed);
            self.cursor.pass(passed);
            let (count, stop) = (passed.len(), rest.first().copied());
            self.input.consume(count);
            if stop.is_some() || count == 0 {
                return Ok(stop);
            }
        }
    }

    fn refuse(&self, problem: impl ToString) -> Error {
        Error::input(&self.file.path, problem)
    }
}

impl Iterator for Splitter {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let row = self.row();
        if !matches!(row, Ok(Some(_))) {
            self.state = State::Ended;
        }
        row.transpose()
    }
}

/// Is shown a file piece by piece, until it gives a position in one.
trait Find: FnMut(&[u8]) -> Option<usize> {}

impl<F: FnMut(&[u8]) -> Option<usize>> Find for F {}

fn first_byte(mut stops: impl FnMut(u8) -> bool) -> impl Find {
    move |bytes: &[u8]| bytes.iter().position(|&byte| stops(byte))
}

/// Stops at the `,` or `]` after a value, or at a line's end in a string, where it cannot be.
fn ends_element() -> impl FnMut(u8) -> bool {
    let (mut depth, mut in_string, mut escaped) = (0u64, false, false);
    move |byte| {
        match byte {
            _ if escaped => escaped = false,
            b'"' => in_string = !in_string,
            b'\n' | b'\r' if in_string => return true,
            _ if in_string => escaped = byte == b'\\',
            b',' | b']' if depth == 0 => return true,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    }
}

/// Stops after the indented lines and the `}` with which `jq` goes on from a lone `{`.
fn ends_indented_object() -> impl FnMut(u8) -> bool {
    let (mut at_margin, mut closed) = (false, false);
    move |byte| {
        let stops = (closed && byte == b'\n') || (at_margin && !b" \t}".contains(&byte));
        closed |= at_margin && byte == b'}';
        at_margin = byte == b'\n';
        stops
    }
}
