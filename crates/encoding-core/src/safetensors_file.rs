//! A [`Batch`] in the safetensors format.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use safetensors::SafeTensors;

use crate::safetensors_header::{Header, from_stored};
use crate::{Batch, BatchError, Tensor};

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
