//! Writes one shard.

use std::io::{self, BufWriter, Seek, Write};

use encoding_core::{Batch, Dtype, Tensor};
use tempfile::NamedTempFile;

use super::{ABSENT, INDEX_SUFFIX, header::Header};

/// The room kept for the header, which is written last.
const HEADER_BYTES: usize = 4096;
/// Bounds the memory that a shard of short rows takes.
const MAX_ROWS: usize = 4096;
/// The bulk of a shard. It comes first in the file, so it can go to disk row by row.
const STREAMED: &str = "pixel_values";
/// Every tensor is padded to a multiple of this, which keeps the next one aligned.
const ALIGNMENT: usize = 8;

pub(super) struct ShardWriter {
    file: BufWriter<NamedTempFile>,
    columns: Vec<Column>,
    rows: usize,
}

/// The tensors that the rows have under one name.
struct Column {
    name: String,
    dtype: Dtype,
    rank: usize,
    bytes: usize,
    /// The values that are not yet in the file.
    held: Vec<u8>,
    index: Vec<i64>,
}

impl ShardWriter {
    pub fn new(file: NamedTempFile) -> io::Result<Self> {
        let mut file = BufWriter::new(file);
        file.write_all(&[0; HEADER_BYTES])?;
        Ok(Self {
            file,
            columns: Vec::new(),
            rows: 0,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Whether the file would stay within `max_bytes` with this row.
    pub fn has_room_for(&self, row: &Batch, max_bytes: u64) -> bool {
        let overhead = |rank: usize| (self.rows + 1) * (1 + rank) * size_of::<i64>() + ALIGNMENT;
        let stored = self
            .columns
            .iter()
            .map(|column| column.bytes + overhead(column.rank));
        let added = row.iter().map(|(name, tensor)| match self.position(name) {
            Some(_) => tensor.as_bytes().len(),
            None => tensor.as_bytes().len() + overhead(tensor.shape().len()),
        });
        let bytes = HEADER_BYTES + stored.chain(added).sum::<usize>();
        self.rows < MAX_ROWS && bytes as u64 <= max_bytes
    }

    pub fn push(&mut self, row: &Batch) -> io::Result<()> {
        for (name, tensor) in row {
            let position = self.position(name).unwrap_or_else(|| {
                self.columns.push(Column::new(name, tensor));
                self.columns.len() - 1
            });
            let (column, values) = (&mut self.columns[position], tensor.as_bytes());
            assert_eq!(
                (column.dtype, column.rank),
                (tensor.dtype(), tensor.shape().len()),
                "a processor gives {name} one type and rank"
            );
            column.mark_absent_up_to(self.rows);
            column
                .index
                .push((column.bytes / column.dtype.size()) as i64);
            column
                .index
                .extend(tensor.shape().iter().map(|&side| side as i64));
            column.bytes += values.len();
            match name {
                STREAMED => self.file.write_all(&values)?,
                _ => column.held.extend_from_slice(&values),
            }
        }
        self.rows += 1;
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<NamedTempFile> {
        let mut header = Header::default();
        self.columns.sort_by_key(|column| column.name != STREAMED);
        for mut column in self.columns {
            let padded = column.bytes.next_multiple_of(ALIGNMENT);
            let dtype = serde_json::from_value(column.dtype.to_string().to_uppercase().into())?;
            header.push(
                &column.name,
                dtype,
                vec![padded / column.dtype.size()],
                padded,
            );
            self.file.write_all(&column.held)?;
            self.file
                .write_all(&[0; ALIGNMENT][..padded - column.bytes])?;

            column.mark_absent_up_to(self.rows);
            let index: Vec<_> = column
                .index
                .iter()
                .flat_map(|entry| entry.to_le_bytes())
                .collect();
            let (name, shape) = (column.name + INDEX_SUFFIX, vec![self.rows, 1 + column.rank]);
            header.push(&name, safetensors::Dtype::I64, shape, index.len());
            self.file.write_all(&index)?;
        }
        let header = header.into_bytes(HEADER_BYTES)?;
        assert_eq!(header.len(), HEADER_BYTES, "a model has few tensors");
        self.file.rewind()?;
        self.file.write_all(&header)?;
        Ok(self.file.into_inner()?)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }
}

impl Column {
    fn new(name: &str, first: &Tensor) -> Self {
        Self {
            name: name.into(),
            dtype: first.dtype(),
            rank: first.shape().len(),
            bytes: 0,
            held: Vec::new(),
            index: Vec::new(),
        }
    }

    fn mark_absent_up_to(&mut self, row: usize) {
        self.index.resize(row * (1 + self.rank), ABSENT);
    }
}
