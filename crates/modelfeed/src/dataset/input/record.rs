//! One row's text, and its place in the file.

use std::fmt;

use serde::de::IgnoredAny;

use super::request_from_row;
use crate::{
    Request,
    dataset::RowError,
    vision::{self, bindings::parse_json},
};

/// Where a row stands in the input. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Its number among the rows, refused ones included.
    pub row: u64,
    /// The line on which it starts.
    pub line: u64,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {} (line {})", self.row, self.line)
    }
}

/// A row that is not yet parsed.
pub(in crate::dataset) struct Record {
    pub origin: Origin,
    /// The characters before it on its line.
    pub indent: u64,
    /// The bytes before it in the file.
    pub start: u64,
    /// The bytes up to its end.
    pub end: u64,
    /// Cut short at the limit on a row's length.
    pub text: Vec<u8>,
}

impl Record {
    pub fn request(&self) -> Result<Request, RowError> {
        let row = parse_json(self.whole()?).map_err(|error| match error {
            vision::Error::Json(cause) => self.explain(&cause),
            other => RowError::of_reading(other),
        });
        request_from_row(row?)
    }

    /// Finds a slip in its syntax.
    pub(super) fn check_syntax(&self) -> Result<(), RowError> {
        let parsed = serde_json::from_slice(self.whole()?);
        parsed
            .map(|IgnoredAny| ())
            .map_err(|error| self.explain(&error))
    }

    fn whole(&self) -> Result<&[u8], RowError> {
        let (bytes, limit) = (self.end - self.start, self.text.len() as u64);
        if bytes > limit {
            return Err(RowError::TooLong { bytes, limit });
        }
        Ok(self.text.trim_ascii_end())
    }

    /// The parser counts bytes in the row, and an editor counts characters in the file.
    fn explain(&self, error: &serde_json::Error) -> RowError {
        let (offset, problem) = match str::from_utf8(&self.text) {
            Err(error) => (error.valid_up_to() + 1, "the text is not UTF-8".into()),
            Ok(text) => {
                let lines = text.split_inclusive('\n');
                let earlier = lines.take(error.line().saturating_sub(1));
                let place = format!(" at line {} column {}", error.line(), error.column());
                (
                    earlier.map(str::len).sum::<usize>() + error.column(),
                    error.to_string().replace(&place, ""),
                )
            }
        };
        let mut cursor = Cursor {
            line: self.origin.line,
            characters: self.indent,
            bytes: self.start,
        };
        cursor.pass(&self.text[..offset.saturating_sub(1).min(self.text.len())]);
        cursor.refuse(problem)
    }
}

/// A place in the file.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub line: u64,
    /// Those passed on this line.
    pub characters: u64,
    /// Those passed in all.
    pub bytes: u64,
}

impl Cursor {
    pub const START: Self = Self {
        line: 1,
        characters: 0,
        bytes: 0,
    };

    pub fn pass(&mut self, bytes: &[u8]) {
        let mut last_line = bytes;
        for end in memchr::memchr_iter(b'\n', bytes) {
            (self.line, self.characters) = (self.line + 1, 0);
            last_line = &bytes[end + 1..];
        }
        let starts_character = |byte: &&u8| !(0x80..0xc0).contains(*byte);
        self.characters += last_line.iter().filter(starts_character).count() as u64;
        self.bytes += bytes.len() as u64;
    }

    /// Blames the next character.
    pub fn refuse(self, problem: impl Into<String>) -> RowError {
        RowError::Json {
            line: self.line,
            column: self.characters + 1,
            problem: problem.into(),
        }
    }
}
