//! Why a schema, a model folder or an input is refused.

use std::{fmt, io, path::PathBuf};

use encoding_core::ErrorKind;

/// Why a schema, a model folder or an input was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One record, or a table's header, cannot be used.
    #[error("{place}: {problem}")]
    Input {
        /// Where it is.
        place: Place,
        /// What is wrong with it.
        #[source]
        problem: Box<Problem>,
    },
    /// The input breaks JSON's grammar.
    #[error("line {line}, column {column}: not valid JSON: {reason}")]
    Syntax {
        /// The line, from 1.
        line: u64,
        /// The byte in that line, from 1.
        column: usize,
        /// What the parser expected, and the text it stopped at.
        reason: String,
    },
    /// No row near the top of a table names any of the schema's columns.
    #[error(
        "found no header: expected a row of column names such as {example}, separated by commas, \
         semicolons or tabs, in UTF-8 text; the input starts with {start}"
    )]
    NoHeader {
        /// One column that the schema asks for.
        example: String,
        /// The start of the input, quoted.
        start: String,
    },
    /// The input is empty, or only an empty list or a header.
    #[error("the input holds no records")]
    NoRecords,
    /// The tensors would pass [`Schema::with_max_output_bytes`](crate::Schema::with_max_output_bytes).
    #[error(
        "record {record} takes the output past its limit of {limit} bytes; \
         split the input or raise max_output_bytes"
    )]
    OutputLimit {
        /// The first record that does not fit, from 1.
        record: usize,
        /// The limit in bytes.
        limit: usize,
    },
    /// The system has no memory for the tensors.
    #[error("out of memory at record {record}; split the input")]
    OutOfMemory {
        /// The first record that does not fit, from 1.
        record: usize,
    },
    /// The reader failed.
    #[error("cannot read the input: {0}")]
    Read(#[source] io::Error),
    /// A field of a schema contradicts itself or another field.
    #[error("invalid schema: {field}: {reason}")]
    Schema {
        /// The field's name.
        field: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A model's config file cannot be read, or is not a JSON object.
    #[error("cannot read {}: {reason}", path.display())]
    ConfigFile {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        reason: String,
    },
    /// A setting in a model's config files is missing or unusable.
    #[error("{key} {reason}")]
    Setting {
        /// The setting's key.
        key: &'static str,
        /// What is wrong with it, and in which file.
        reason: String,
    },
}

impl Error {
    /// Whose fault it is. A schema describes a model, so a bad one is the model's.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Input { .. } | Self::Syntax { .. } | Self::NoHeader { .. } | Self::NoRecords => {
                ErrorKind::Request
            }
            Self::OutputLimit { .. } => ErrorKind::Limit("max_output_bytes"),
            Self::OutOfMemory { .. } | Self::Read(_) => ErrorKind::System,
            Self::Schema { .. } | Self::ConfigFile { .. } | Self::Setting { .. } => {
                ErrorKind::Model
            }
        }
    }
}

/// What is wrong with a record or a header.
///
/// A `field` is a path in a record (`weather.tmin[3]`, indexed from 0) or a table's column name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// A required key or column is absent.
    #[error("{field} is missing{}", misspelt(near_miss))]
    Missing {
        /// The absent field.
        field: String,
        /// An unknown name in the input that resembles it.
        near_miss: Option<String>,
    },
    /// A key or column comes twice, so either value could be meant.
    #[error("{field} is given twice")]
    Duplicate {
        /// The repeated field.
        field: String,
    },
    /// A series is too short or too long.
    #[error("{field}: expected {expected} values, got {found}")]
    Length {
        /// The series.
        field: String,
        /// The schema's length.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A value has the wrong type, or is not among those allowed.
    #[error("{field}: expected {expected}, got {found}{}", suggestion(near_miss))]
    Value {
        /// The field.
        field: String,
        /// What the schema allows.
        expected: String,
        /// What came.
        found: String,
        /// An allowed label that resembles what came.
        near_miss: Option<String>,
    },
    /// Something else stands where a record should.
    #[error("expected a JSON object or a string that holds one, got {found}")]
    NotARecord {
        /// What came.
        found: String,
    },
    /// A table numbers more steps than a series has, or numbers them both from 0 and from 1.
    #[error(
        "{first} and {last} cannot both be columns: expected {length} for each variable, \
         all numbered 0 to {} or all 1 to {length}", length - 1
    )]
    Numbering {
        /// The column that shows where the numbering starts.
        first: String,
        /// The column past the end.
        last: String,
        /// The schema's length.
        length: usize,
    },
    /// A row does not line up with the header.
    #[error("expected {expected} cells like the header, got {found}, starting with {start}")]
    RowWidth {
        /// The header's cells.
        expected: usize,
        /// The row's cells.
        found: usize,
        /// The first of them, quoted.
        start: String,
    },
    /// A quoted cell holds what looks like whole rows.
    #[error("the cell that starts {start} takes in the rows below it; close its quotation mark")]
    OpenQuote {
        /// The start of the cell, quoted.
        start: String,
    },
    /// A row is labelled as a total or an average of the others.
    #[error("{label} marks a summary row; remove it, or change the label if it is a record")]
    SummaryRow {
        /// The label, quoted.
        label: String,
    },
    /// Nothing in a table shows whether the mark in a number like `1,234` is a decimal mark.
    #[error(
        "{field}: {found} is ambiguous, as its mark may separate decimals or thousands; save \
         the table without thousands separators, or give a number another count of decimals"
    )]
    AmbiguousNumber {
        /// The column.
        field: String,
        /// The cell, quoted.
        found: String,
    },
    /// One number in a table reads as having a decimal point, another a decimal comma.
    #[error(
        "{field}: {found} is ambiguous beside {other} on line {other_line}; \
         save the table with one decimal mark and without thousands separators"
    )]
    MixedDecimalMarks {
        /// The column.
        field: String,
        /// The cell, quoted.
        found: String,
        /// An earlier cell with the other mark, quoted.
        other: String,
        /// The earlier cell's line.
        other_line: u64,
    },
}

/// A position in the input. Both numbers count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The record; `None` for a table's header.
    pub record: Option<usize>,
    /// The line on which it starts; `None` for typed values.
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.record {
            Some(record) => write!(f, "record {record}")?,
            None => f.write_str("header")?,
        }
        self.line.map_or(Ok(()), |line| write!(f, " (line {line})"))
    }
}

impl Problem {
    pub(crate) fn at(self, place: Place) -> Error {
        let problem = Box::new(self);
        Error::Input { place, problem }
    }

    #[cold]
    pub(crate) fn value(field: String, expected: &str, found: impl fmt::Display) -> Self {
        Self::Value {
            field,
            expected: expected.to_owned(),
            found: found.to_string(),
            near_miss: None,
        }
    }
}

fn misspelt(near_miss: &Option<String>) -> String {
    let ask = |name| format!("; is {name:?} a misspelling of it?");
    near_miss.as_ref().map(ask).unwrap_or_default()
}

fn suggestion(near_miss: &Option<String>) -> String {
    let ask = |name| format!("; did you mean {name:?}?");
    near_miss.as_ref().map(ask).unwrap_or_default()
}

/// Quotes the start of some input for a message, with anything unprintable escaped.
pub(crate) fn quote(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 32;
    let text = text.as_ref();
    let start = String::from_utf8_lossy(&text[..text.len().min(4 * SHOWN)]);
    let shown: String = start.chars().take(SHOWN).collect();
    let more = if shown.len() < start.len() { "..." } else { "" };
    let garbled = shown.contains(['\0', char::REPLACEMENT_CHARACTER]);
    let cause = if garbled { " (not UTF-8 text)" } else { "" };
    format!("{shown:?}{more}{cause}")
}
