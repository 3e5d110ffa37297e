//! A [`Batch`] in the safetensors format.
//!
//! ```text
//! | header length: u64 | JSON header, padded with spaces to 8 bytes | tensor | tensor | ...
//! ```

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use safetensors::SafeTensors;
use safetensors::tensor::{Metadata, TensorInfo};

use crate::{Batch, BatchError, Dtype, Tensor};

/// The header key that the format keeps for itself.
const METADATA_KEY: &str = "__metadata__";

impl Batch {
    /// Writes a safetensors file, whole or not at all: the bytes go to a temporary file beside
    /// `path`, which is then renamed.
    ///
    /// # Errors
    /// If the file cannot be written. Whatever was at `path` is then untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), BatchError> {
        let path = path.as_ref();
        self.replace_file(path).map_err(|cause| BatchError::Write {
            path: path.to_owned(),
            cause,
        })
    }

    fn replace_file(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        // Opening the file ourselves gives it ordinary permissions, not a temporary file's 0600.
        let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        self.write_safetensors(file.as_file_mut())?;
        file.persist(path)?;
        Ok(())
    }

    /// Streams the batch in the safetensors format, with no second copy of the data in memory.
    ///
    /// The same batch always gives the same bytes. Tensors with wider elements come first, which
    /// leaves each one aligned for a reader that maps the file; ties keep the batch's order.
    ///
    /// # Errors
    /// If `out` fails, or a tensor is named `__metadata__`, which the format reserves.
    pub fn write_safetensors(&self, out: impl Write) -> io::Result<()> {
        if self.get(METADATA_KEY).is_some() {
            let message = format!("safetensors reserves the tensor name {METADATA_KEY}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let mut tensors: Vec<_> = self.iter().collect();
        tensors.sort_by_key(|(_, tensor)| Reverse(tensor.dtype().size()));
        let header = header(&tensors)?;

        let mut out = BufWriter::new(out);
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        for (_, tensor) in tensors {
            tensor.write_bytes(&mut out)?;
        }
        out.flush()
    }

    /// Reads a safetensors file.
    ///
    /// # Errors
    /// If the file cannot be read, and as [`from_safetensors`](Self::from_safetensors).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, BatchError> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|cause| BatchError::Read {
            path: path.to_owned(),
            cause,
        })?;
        Self::from_safetensors(&bytes)
    }

    /// Reads safetensors data. The tensors come in the order in which they are stored.
    ///
    /// # Errors
    /// If the data is damaged, or has an element type that is not a [`Dtype`].
    pub fn from_safetensors(bytes: &[u8]) -> Result<Self, BatchError> {
        let stored = SafeTensors::deserialize(bytes).map_err(|error| BatchError::Malformed {
            reason: error.to_string(),
        })?;
        let mut views: Vec<_> = stored.iter().collect();
        views.sort_by_key(|(name, view)| {
            (
                view.data().as_ptr_range().end,
                view.data().is_empty(),
                *name,
            )
        });

        let tensors = views.into_iter().map(|(name, view)| {
            let dtype = from_stored(view.dtype()).ok_or_else(|| BatchError::UnsupportedDtype {
                name: name.to_owned(),
                dtype: view.dtype().to_string(),
            })?;
            let shape = view.shape();
            match Tensor::from_bytes(dtype, shape, view.data()) {
                Some(tensor) => Ok((name, tensor)),
                None => Err(BatchError::Malformed {
                    reason: format!("{name:?} does not hold {dtype} values of shape {shape:?}"),
                }),
            }
        });
        tensors.collect()
    }
}

fn header(tensors: &[(&str, &Tensor)]) -> io::Result<Vec<u8>> {
    let mut end = 0;
    let entries = tensors.iter().map(|&(name, tensor)| {
        let start = end;
        end += tensor.byte_len();
        let info = TensorInfo {
            dtype: to_stored(tensor.dtype()),
            shape: tensor.shape().to_vec(),
            data_offsets: (start, end),
        };
        (name.to_owned(), info)
    });
    let metadata = Metadata::new(None, entries.collect()).map_err(io::Error::other)?;
    let mut header = serde_json::to_vec(&metadata)?;
    header.resize(header.len().next_multiple_of(8), b' ');
    Ok(header)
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

fn from_stored(stored: safetensors::Dtype) -> Option<Dtype> {
    use Dtype::{Bf16, Bool, F16, F32, I32, I64, U8};
    [U8, I32, I64, Bool, F16, Bf16, F32]
        .into_iter()
        .find(|&dtype| to_stored(dtype) == stored)
}
