//! Rows of JSON that travel apart from their file, as between the machines of a cluster.

use std::{io, path::Path, sync::Arc};

use super::{Format, InputFile, Origin, Record, open::rows_in};
use crate::{
    Request,
    dataset::{
        RowError,
        error::{Error, Result},
    },
    vision::Limits,
};

/// The place and the text of each row in the `bytes` of a file of JSON Lines or JSON.
pub fn split_rows(path: &Path, bytes: Vec<u8>) -> Result<Vec<(Origin, Vec<u8>)>> {
    let file = Arc::new(InputFile {
        path: path.into(),
        ..InputFile::default()
    });
    // The whole file is in memory already, so no row is cut.
    let mut limits = Limits::default();
    limits.max_text_bytes = u64::MAX;
    let text = |record: Result<Record>| match record? {
        record if matches!(record.format, Format::Lines | Format::Array) => {
            Ok((record.origin, record.text))
        }
        _ => Err(Error::input(path, "it is Parquet, not JSON")),
    };
    let rows = rows_in(Box::new(io::Cursor::new(bytes)), &file, &limits)?;
    rows.map(text).collect()
}

/// The request for such a text, which starts on this `line` of its file.
pub fn request_from_text(text: Vec<u8>, line: u64) -> Result<Request, RowError> {
    let record = Record::new(Arc::default(), Origin { row: 1, line }, Format::Lines);
    record.with_text(text).request()
}
