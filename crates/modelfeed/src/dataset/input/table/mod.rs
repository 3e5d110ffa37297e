//! Parquet files, a few rows at a time.
//!
//! A row becomes a record like any other: JSON, in which a tag stands for each binary value. Those
//! values follow the JSON after a zero byte, so an image is never turned into base64.

mod read;
mod write;

use std::{
    cell::Cell,
    fmt::Display,
    fs::File,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Once},
};

use arrow_array::RecordBatch;
use parquet::{
    arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder},
    file::metadata::{KeyValue, ParquetMetaData, ParquetStatisticsPolicy::SkipAll},
};

pub(super) use self::read::request;
use super::{Format, InputFile, Origin, Record, open::Rows};
use crate::dataset::error::{Error, Result};

/// The key of a tag. It is made of Unicode noncharacters.
const BYTES: &str = "\u{fdee}bytes\u{fdef}";

const BYTES_PER_BATCH: i64 = 1 << 20;
const MAX_ROWS_PER_BATCH: i64 = 64;

/// Rows that were read together.
pub(in crate::dataset) struct Slab {
    pub rows: RecordBatch,
    /// The file's own, in which `datasets` notes which columns are images.
    pub notes: Arc<[KeyValue]>,
}

pub(super) fn rows(data: File, file: Arc<InputFile>) -> Result<Rows> {
    // Without the writer's Arrow schema, each of Parquet's types has one type of array.
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        // Statistics would be held for every row group.
        .with_column_stats_policy(SkipAll)
        .with_encoding_stats_policy(SkipAll)
        .with_size_stats_policy(SkipAll);
    let builder = guarded(&file, 0, || {
        ParquetRecordBatchReaderBuilder::try_new_with_options(data, options)
    })?;
    let (about, batch_rows) = (
        builder.metadata().file_metadata(),
        batch_rows(builder.metadata()),
    );
    let bytes_per_row = file.bytes.unwrap_or(0) as f64 / about.num_rows().max(1) as f64;
    let notes = Arc::from_iter(about.key_value_metadata().into_iter().flatten().cloned());
    let mut batches = guarded(&file, 0, || builder.with_batch_size(batch_rows).build())?;

    let (mut slab, mut next, mut row) = (None::<Arc<Slab>>, 0, 0);
    let mut record = move || -> Result<Option<Record>> {
        let slab = loop {
            match &slab {
                Some(slab) if next < slab.rows.num_rows() => break slab,
                _ => {}
            }
            let Some(rows) = guarded(&file, row, || batches.next().transpose())? else {
                return Ok(None);
            };
            let notes = Arc::clone(&notes);
            (slab, next) = (Some(Arc::new(Slab { rows, notes })), 0);
        };
        let index = next;
        (next, row) = (next + 1, row + 1);
        let read = (row as f64 * bytes_per_row) as u64;
        Ok(Some(Record {
            end: read,
            file_bytes_read: read,
            text: write::record(&slab.rows, index),
            table: Some((slab.clone(), index)),
            ..Record::new(file.clone(), Origin { row, line: 0 }, Format::Table)
        }))
    };
    Ok(Box::new(std::iter::from_fn(move || record().transpose())))
}

/// A row may hold a video.
fn batch_rows(about: &ParquetMetaData) -> usize {
    let groups = about.row_groups().iter();
    let row_bytes = groups.map(|group| group.total_byte_size() / group.num_rows().max(1));
    let rows = BYTES_PER_BATCH / row_bytes.fold(1, i64::max);
    rows.clamp(1, MAX_ROWS_PER_BATCH) as usize
}

/// A step of the `parquet` crate, after so many `rows`.
fn guarded<T, E: Display>(
    file: &InputFile,
    rows: u64,
    step: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let refuse = |why: &dyn Display| {
        let place = match rows {
            0 => String::new(),
            rows => format!(" after row {rows}"),
        };
        let problem =
            format!("it is damaged, cut short or an unknown kind of Parquet{place}: {why}");
        Error::input(&file.path, problem)
    };
    match without_panic(step) {
        Some(result) => result.map_err(|error| refuse(&error)),
        None => Err(refuse(&"a page contradicts itself")),
    }
}

/// That crate panics on some damaged files. The hook of the process still gets all other panics.
fn without_panic<T>(step: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let others = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_EXPECTED.get() {
                others(panic);
            }
        }));
    });
    IS_EXPECTED.set(cfg!(panic = "unwind"));
    let result = panic::catch_unwind(AssertUnwindSafe(step));
    IS_EXPECTED.set(false);
    result.ok()
}
