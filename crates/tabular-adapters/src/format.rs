//! The kinds of input file.

use std::{io::Read, path::Path};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// How records are written down.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// JSON or JSON Lines: records, or lists of records, one after another.
    #[default]
    Json,
    /// CSV or TSV with a row for each record. The header shows which separator is in use.
    Table,
}

impl Format {
    /// The format that a file's extension stands for, in any letter case.
    ///
    /// `.txt` is a table, because spreadsheets save tab-separated text under that name.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_ascii_lowercase().to_str()? {
            "json" | "jsonl" | "ndjson" => Some(Self::Json),
            "csv" | "tsv" | "tab" | "txt" => Some(Self::Table),
            _ => None,
        }
    }
}

/// Drops a byte-order mark, and converts the text if the mark is that of UTF-16.
pub(crate) fn utf8(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input)
}
