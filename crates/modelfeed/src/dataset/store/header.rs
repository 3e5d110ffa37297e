//! The header of a safetensors file, for reading and writing the rest of one piece by piece.

use std::io::{self, Read};

use safetensors::tensor::{Metadata, TensorInfo};

/// Far more than a shard's header needs, and little to allocate for a damaged one.
const MAX_BYTES: u64 = 1 << 20;

/// The tensors of a file, in the order of their data.
#[derive(Default)]
pub(super) struct Header {
    tensors: Vec<(String, TensorInfo)>,
    data_bytes: usize,
}

impl Header {
    pub fn push(&mut self, name: &str, dtype: safetensors::Dtype, shape: Vec<usize>, bytes: usize) {
        let data_offsets = (self.data_bytes, self.data_bytes + bytes);
        self.tensors.push((
            name.into(),
            TensorInfo {
                dtype,
                shape,
                data_offsets,
            },
        ));
        self.data_bytes += bytes;
    }

    /// Everything before the data, padded with spaces to at least `least` bytes.
    pub fn into_bytes(self, least: usize) -> io::Result<Vec<u8>> {
        let metadata = Metadata::new(None, self.tensors).map_err(io::Error::other)?;
        let mut json = serde_json::to_vec(&metadata)?;
        json.resize(
            json.len().max(least.saturating_sub(8)).next_multiple_of(8),
            b' ',
        );
        Ok([&(json.len() as u64).to_le_bytes()[..], &json].concat())
    }
}

/// The tensors of a file, and where their data starts.
pub(super) fn read(mut file: impl Read) -> io::Result<(Metadata, u64)> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let mut json = Vec::new();
    file.take(u64::from_le_bytes(length).min(MAX_BYTES))
        .read_to_end(&mut json)?;
    Ok((serde_json::from_slice(&json)?, 8 + json.len() as u64))
}
