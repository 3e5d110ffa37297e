//! The header of a safetensors file, for those who read or write the rest piece by piece.
//!
//! ```text
//! | header length: u64 | JSON header, padded with spaces to 8 bytes | tensor | tensor | ...
//! ```

use std::io::{self, Read};
use std::ops::Range;

use safetensors::tensor::{Metadata, TensorInfo};

use crate::Dtype;

/// The longest header that the `safetensors` library reads.
const MAX_JSON_BYTES: u64 = 100_000_000;
const LENGTH_BYTES: usize = size_of::<u64>();

/// The tensors of a file, in the order of their data.
#[derive(Debug, Default)]
pub struct Header {
    entries: Vec<Entry>,
    data_bytes: usize,
}

/// What a header says of one tensor.
#[derive(Debug)]
pub struct Entry {
    /// Its name.
    pub name: String,
    /// Its element type.
    pub dtype: Dtype,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// Its place, counted from the end of the header.
    pub bytes: Range<usize>,
}

impl Header {
    /// Reads a header, and says where the data starts. Tensors whose element type is not a
    /// [`Dtype`] are left out.
    ///
    /// # Errors
    /// `InvalidData` or `UnexpectedEof` if the header is damaged, or else the error of `file`.
    pub fn read(mut file: impl Read) -> io::Result<(Self, u64)> {
        let mut length = [0; LENGTH_BYTES];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        check_length(length)?;
        let mut json = Vec::new();
        if (file.take(length).read_to_end(&mut json)? as u64) < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let metadata: Metadata = serde_json::from_slice(&json)?;
        let entries = metadata.offset_keys().into_iter().filter_map(|name| {
            let info = metadata.info(&name)?;
            Some(Entry {
                name,
                dtype: from_stored(info.dtype)?,
                shape: info.shape.clone(),
                bytes: info.data_offsets.0..info.data_offsets.1,
            })
        });
        let header = Self {
            entries: entries.collect(),
            data_bytes: metadata.data_len(),
        };
        Ok((header, LENGTH_BYTES as u64 + length))
    }

    /// Adds a tensor whose data follows that of the others.
    pub fn push(&mut self, name: impl Into<String>, dtype: Dtype, shape: &[usize]) {
        let start = self.data_bytes;
        self.data_bytes += shape.iter().product::<usize>() * dtype.size();
        self.entries.push(Entry {
            name: name.into(),
            dtype,
            shape: shape.into(),
            bytes: start..self.data_bytes,
        });
    }

    /// The tensors.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The tensor with this name.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// The length of all that follows the header.
    pub fn data_bytes(&self) -> usize {
        self.data_bytes
    }

    /// Everything before the data, padded to at least `least` bytes.
    ///
    /// # Errors
    /// If the header is longer than the format allows.
    pub fn into_bytes(self, least: usize) -> io::Result<Vec<u8>> {
        let entries = self.entries.into_iter().map(|entry| {
            let info = TensorInfo {
                dtype: to_stored(entry.dtype),
                shape: entry.shape,
                data_offsets: (entry.bytes.start, entry.bytes.end),
            };
            (entry.name, info)
        });
        let metadata = Metadata::new(None, entries.collect()).map_err(io::Error::other)?;
        let mut json = serde_json::to_vec(&metadata)?;
        let length = json.len().max(least.saturating_sub(LENGTH_BYTES));
        json.resize(length.next_multiple_of(8), b' ');
        let length = json.len() as u64;
        check_length(length)?;
        Ok([&length.to_le_bytes()[..], &json].concat())
    }
}

fn check_length(length: u64) -> io::Result<()> {
    if length > MAX_JSON_BYTES {
        let message = format!("a header of {length} bytes is more than safetensors allows");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(())
}

fn to_stored(dtype: Dtype) -> safetensors::Dtype {
    match dtype {
        Dtype::U8 => safetensors::Dtype::U8,
        Dtype::I32 => safetensors::Dtype::I32,
        Dtype::I64 => safetensors::Dtype::I64,
        Dtype::Bool => safetensors::Dtype::BOOL,
        Dtype::F16 => safetensors::Dtype::F16,
        Dtype::Bf16 => safetensors::Dtype::BF16,
        Dtype::F32 => safetensors::Dtype::F32,
    }
}

pub(crate) fn from_stored(stored: safetensors::Dtype) -> Option<Dtype> {
    use Dtype::{Bf16, Bool, F16, F32, I32, I64, U8};
    [U8, I32, I64, Bool, F16, Bf16, F32]
        .into_iter()
        .find(|&dtype| to_stored(dtype) == stored)
}
