//! A copy in Parquet.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
};

use parquet::{
    arrow::{ArrowWriter, arrow_writer::ArrowWriterOptions},
    basic::Compression,
    file::properties::WriterProperties,
};

use super::copy::RowWriter;
use crate::dataset::input::{Record, table::Slab};

/// A row group stays in memory until it is full.
const ROW_GROUP_BYTES: usize = 64 << 20;

/// It has the columns and the notes of the file that `first` is from.
pub(super) fn writer(out: BufWriter<File>, first: &Slab) -> io::Result<Box<dyn RowWriter>> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(Some(first.notes.to_vec()));
    let options = ArrowWriterOptions::new()
        .with_properties(properties.build())
        .with_skip_arrow_metadata(true);
    let writer = ArrowWriter::try_new_with_options(out, first.rows.schema(), options)?;
    Ok(Box::new(writer))
}

impl RowWriter for ArrowWriter<BufWriter<File>> {
    fn push(&mut self, record: &Record) -> io::Result<()> {
        let (slab, index) = record.table.as_ref().expect("a file has one format");
        self.write(&slab.rows.slice(*index, 1))?;
        if self.in_progress_size() >= ROW_GROUP_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.into_inner()?.flush()
    }
}
