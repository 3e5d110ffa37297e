//! A [`Batch`] in the safetensors format.

use std::cmp::Reverse;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use safetensors::{SafeTensorError, SafeTensors};

use crate::safetensors_header::{Header, from_stored};
use crate::{Batch, BatchError, Tensor, output};

/// The header key that the format keeps for itself.
const METADATA_KEY: &str = "__metadata__";

impl Batch {
    /// Writes a safetensors file, whole or not at all: the bytes go to a temporary file, which then
    /// takes the place and the permissions of any file at `path`.
    ///
    /// A symbolic link is followed, and stays a link. A pipe or a device gets the bytes as they
    /// come. A file that can be written but not replaced, as in a read-only folder, is overwritten
    /// once the bytes are complete.
    ///
    /// # Errors
    /// If the file cannot be written. One that was to be replaced is then untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), BatchError> {
        let path = path.as_ref();
        let written = output::write(path, |file| self.write_safetensors(file));
        written.map_err(|cause| BatchError::Write {
            path: path.to_owned(),
            cause,
        })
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
        let mut header = Header::default();
        for &(name, tensor) in &tensors {
            header.push(name, tensor.dtype(), tensor.shape());
        }

        let mut out = BufWriter::new(out);
        out.write_all(&header.into_bytes(0)?)?;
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
    /// If the data is damaged, or has an element type that is not a [`Dtype`](crate::Dtype).
    pub fn from_safetensors(bytes: &[u8]) -> Result<Self, BatchError> {
        let stored = SafeTensors::deserialize(bytes).map_err(|error| BatchError::Malformed {
            reason: match error {
                SafeTensorError::HeaderTooSmall | SafeTensorError::InvalidHeaderLength => {
                    "it is cut short in its header".into()
                }
                SafeTensorError::MetadataIncompleteBuffer => {
                    "it is cut short, or longer than its header says".into()
                }
                other => other.to_string(),
            },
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
