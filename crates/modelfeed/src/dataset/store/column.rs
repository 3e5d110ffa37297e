//! The tensors that the rows of a shard have under one name, without their values.

use std::io::{self, Write};

use encoding_core::{Dtype, Tensor, safetensors_header::Header};

use super::{ABSENT, INDEX_SUFFIX};

/// The values are padded to a multiple of this, which keeps the next tensor aligned.
const ALIGNMENT: usize = 8;
/// The most that a column's two entries in the header take besides its name, with 20 digits to
/// each number.
const ENTRY_BYTES: usize = 256;

pub(super) struct Column {
    pub name: String,
    dtype: Dtype,
    rank: usize,
    value_bytes: usize,
    header_bytes: usize,
    index: Vec<i64>,
}

impl Column {
    /// An empty column for tensors like `first`.
    pub fn new(name: &str, first: &Tensor) -> Self {
        Self {
            name: name.into(),
            dtype: first.dtype(),
            rank: first.shape().len(),
            value_bytes: 0,
            header_bytes: ENTRY_BYTES + 2 * serde_json::Value::from(name).to_string().len(),
            index: Vec::new(),
        }
    }

    /// A column has one element type and one rank.
    pub fn takes(&self, tensor: &Tensor) -> bool {
        (self.dtype, self.rank) == (tensor.dtype(), tensor.shape().len())
    }

    pub fn push(&mut self, row: usize, tensor: &Tensor) {
        self.mark_absent_up_to(row);
        let start = self.value_bytes / self.dtype.size();
        self.index.push(start as i64);
        self.index
            .extend(tensor.shape().iter().map(|&side| side as i64));
        self.value_bytes += tensor.byte_len();
    }

    /// An upper bound on its share of the header.
    pub fn header_bytes(&self) -> usize {
        self.header_bytes
    }

    /// An upper bound on its values so far and its index, in a shard of `rows` rows.
    pub fn data_bytes(&self, rows: usize) -> usize {
        self.value_bytes + ALIGNMENT + rows * (1 + self.rank) * size_of::<i64>()
    }

    pub fn describe(&self, rows: usize, header: &mut Header) {
        let values = self.padded_bytes() / self.dtype.size();
        header.push(&self.name, self.dtype, &[values]);
        let index = format!("{}{INDEX_SUFFIX}", self.name);
        header.push(index, Dtype::I64, &[rows, 1 + self.rank]);
    }

    /// Writes what follows the values: their padding, then the index.
    pub fn write_end(&mut self, rows: usize, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&[0; ALIGNMENT][..self.padded_bytes() - self.value_bytes])?;
        self.mark_absent_up_to(rows);
        let mut entries = self.index.iter();
        entries.try_for_each(|entry| out.write_all(&entry.to_le_bytes()))
    }

    fn padded_bytes(&self) -> usize {
        self.value_bytes.next_multiple_of(ALIGNMENT)
    }

    fn mark_absent_up_to(&mut self, row: usize) {
        self.index.resize(row * (1 + self.rank), ABSENT);
    }
}
