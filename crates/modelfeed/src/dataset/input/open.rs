//! Tells a file's format by its first bytes, and reads it as that.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use flate2::read::MultiGzDecoder;

use super::{InputFile, Record, split::Splitter};
use crate::{
    dataset::error::{Error, Result},
    vision::Limits,
};

const GZIP: &[u8] = b"\x1f\x8b";
const PARQUET: &[u8] = b"PAR1";
const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) type Reader = Box<dyn Read + Send>;
pub(in crate::dataset) type Rows = Box<dyn Iterator<Item = Result<Record>> + Send>;

/// The rows of one file. There may be none.
pub(super) fn rows_of(file: &Arc<InputFile>, limits: &Limits) -> Result<Rows> {
    let reader: Reader = match file.is_stdin {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(&file.path).map_err(Error::reading(&file.path))?),
    };
    rows_in(reader, file, limits)
}

/// The same, given the file's bytes.
pub(super) fn rows_in(reader: Reader, file: &Arc<InputFile>, limits: &Limits) -> Result<Rows> {
    let (failed, count) = (Error::reading(&file.path), Arc::new(AtomicU64::new(0)));
    let (mut head, mut reader) = peek(Counted(reader, count.clone())).map_err(&failed)?;
    let is_in_place = file.bytes.is_some() && !head.starts_with(GZIP);
    if head.starts_with(GZIP) {
        (head, reader) = peek(Gzip(MultiGzDecoder::new(reader))).map_err(&failed)?;
    }
    if head == PARQUET {
        return table(reader, file, is_in_place);
    }
    let is_utf16 = matches!(head[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let mark = UTF8_MARK.len() as u64 * u64::from(head.starts_with(UTF8_MARK));
    let placed = move |record: Record| Record {
        file_bytes_read: count.load(Relaxed),
        place: (is_in_place && !is_utf16).then_some(mark + record.start),
        ..record
    };
    let rows = Splitter::new(reader, file.clone(), limits);
    Ok(Box::new(rows.map(move |record| record.map(&placed))))
}

/// The first four bytes, and a reader that gives them again.
fn peek(mut reader: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Reader)> {
    let mut head = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

/// Parquet says at its end where its rows are, so a stream goes to a temporary file first.
#[cfg(feature = "parquet")]
fn table(mut reader: Reader, file: &Arc<InputFile>, is_in_place: bool) -> Result<Rows> {
    let mut open = || match is_in_place {
        true => File::open(&file.path),
        false => {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut reader, &mut copy).map(|_| copy)
        }
    };
    super::table::rows(open().map_err(Error::reading(&file.path))?, file.clone())
}

#[cfg(not(feature = "parquet"))]
fn table(_: Reader, file: &Arc<InputFile>, _: bool) -> Result<Rows> {
    let problem = "it is not text but Parquet, which needs the feature parquet";
    Err(Error::input(&file.path, problem))
}

/// Unpacks gzip, with errors that say so.
struct Gzip(MultiGzDecoder<Reader>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let fault = match error.kind() {
                io::ErrorKind::UnexpectedEof => "cut short",
                io::ErrorKind::InvalidInput => "damaged",
                _ => return error,
            };
            io::Error::new(error.kind(), format!("its gzip data is {fault}: {error}"))
        })
    }
}

/// A reader that tells how many bytes it has given.
struct Counted(Reader, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}
