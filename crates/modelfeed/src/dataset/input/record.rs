//! One row's text, and its place in the file.

use std::{fmt, sync::Arc};

use serde::de::IgnoredAny;

use super::{InputFile, request_from_row};
use crate::{
    Request,
    dataset::RowError,
    vision::{self, bindings::parse_json},
};

/// Where a row stands in its file. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Its number among the rows, refused ones included.
    pub row: u64,
    /// The line on which it starts, or 0 in Parquet, which has no lines.
    pub line: u64,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "row {}", self.row),
            line => write!(f, "row {} (line {line})", self.row),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(in crate::dataset) enum Format {
    Lines,
    Array,
    #[cfg(feature = "parquet")]
    Table,
}

/// A row that is not yet parsed.
pub(in crate::dataset) struct Record {
    pub file: Arc<InputFile>,
    pub origin: Origin,
    pub format: Format,
    /// The characters before it on its line.
    pub indent: u64,
    /// The bytes of UTF-8 before it in the file.
    pub start: u64,
    /// The bytes up to its end.
    pub end: u64,
    /// Cut short at the limit on a row's length.
    pub text: Vec<u8>,
    /// Where the file on disk has that very text, if it has.
    pub place: Option<u64>,
    /// About how much had been read with it: of the file on disk, and of all files from 0 to 1.
    pub file_bytes_read: u64,
    pub share_read: Option<f64>,
    /// The rows that it was made from, and its index among them.
    #[cfg(feature = "parquet")]
    pub table: Option<(Arc<super::table::Slab>, usize)>,
}

impl Record {
    pub fn new(file: Arc<InputFile>, origin: Origin, format: Format) -> Self {
        Self {
            file,
            origin,
            format,
            indent: 0,
            start: 0,
            end: 0,
            text: Vec::new(),
            place: None,
            file_bytes_read: 0,
            share_read: None,
            #[cfg(feature = "parquet")]
            table: None,
        }
    }

    pub fn with_text(self, text: Vec<u8>) -> Self {
        let end = self.start + text.len() as u64;
        Self { end, text, ..self }
    }

    pub fn request(&self) -> Result<Request, RowError> {
        let mut request = match self.format {
            Format::Lines | Format::Array => request_from_row(self.json()?)?,
            #[cfg(feature = "parquet")]
            Format::Table => super::table::request(&self.text).map_err(RowError::of_reading)?,
        };
        request.start_paths_at(&self.file.media_folder);
        Ok(request)
    }

    /// Finds a slip in its syntax.
    pub(super) fn check_syntax(&self) -> Result<(), RowError> {
        match serde_json::from_slice(self.whole()?) {
            Ok(IgnoredAny) => Ok(()),
            // It may be no more than a `NaN`.
            Err(_) => match self.json() {
                Err(slip @ RowError::Json { .. }) => Err(slip),
                _ => Ok(()),
            },
        }
    }

    fn json(&self) -> Result<serde_json::Value, RowError> {
        parse_json(self.whole()?).map_err(|error| match error {
            vision::Error::Json(cause) => self.explain(&cause),
            other => RowError::of_reading(other),
        })
    }

    pub(super) fn whole(&self) -> Result<&[u8], RowError> {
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
            returns: 0,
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
    /// The CRs just passed. Each ends a line, unless an LF follows and ends one for them all.
    returns: u64,
}

impl Cursor {
    pub const START: Self = Self {
        line: 1,
        characters: 0,
        bytes: 0,
        returns: 0,
    };

    pub fn pass(&mut self, bytes: &[u8]) {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let returns = if end == start { self.returns } else { 0 };
            (self.line, self.returns) = match bytes[end] {
                b'\r' => (self.line + 1, returns + 1),
                _ => (self.line + 1 - returns, 0),
            };
            (self.characters, start) = (0, end + 1);
        }
        let last_line = &bytes[start..];
        if !last_line.is_empty() {
            self.returns = 0;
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
