//! Named tensors: what a model's `forward` takes.

use std::ops::Index;
use std::path::PathBuf;
use std::{fmt, io, iter, mem, slice, vec};

use ndarray::ArrayViewD;

use crate::{Dtype, Element, ErrorKind, Tensor, pool};

/// Named tensors, in the order in which they were inserted.
///
/// Two batches are equal if they have the same tensors under the same names, in any order.
/// Dropping one leaves the memory of its large tensors to the [`pool`].
///
/// ```
/// use encoding_core::{Batch, ndarray::{Array4, array}};
///
/// let mut batch = Batch::new();
/// batch.insert("input_ids", array![[101_i64, 7592, 102]]);
/// batch.insert("pixel_values", Array4::<f32>::zeros((1, 3, 224, 224)));
///
/// assert_eq!(batch.array::<i64>("input_ids")?[[0, 1]], 7592);
/// assert_eq!(batch.to_string(), "\
/// input_ids     [1, 3]            i64
/// pixel_values  [1, 3, 224, 224]  f32");
/// # Ok::<(), encoding_core::BatchError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Batch {
    tensors: Vec<(String, Tensor)>,
}

/// Why a [`Batch`] could not be looked into, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BatchError {
    /// No tensor has this name.
    #[error("there is no tensor named {name:?}; the batch has {present:?}")]
    Missing {
        /// The name asked for.
        name: String,
        /// The names that the batch has.
        present: Vec<String>,
    },
    /// The tensor has another element type than the one asked for.
    #[error("tensor {name:?} holds {actual}, not {requested}")]
    WrongDtype {
        /// The tensor's name.
        name: String,
        /// The element type asked for.
        requested: Dtype,
        /// The element type that it has.
        actual: Dtype,
    },
    /// The file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        #[source]
        cause: io::Error,
    },
    /// The file could not be written. Whatever was at the path before is still there.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        #[source]
        cause: io::Error,
    },
    /// The bytes are not in the safetensors format.
    #[error("not valid safetensors data: {reason}")]
    Malformed {
        /// What is wrong with them.
        reason: String,
    },
    /// A stored tensor has an element type that is not a [`Dtype`].
    #[error("tensor {name:?} has the unsupported element type {dtype}")]
    UnsupportedDtype {
        /// The tensor's name.
        name: String,
        /// The element type, as safetensors names it.
        dtype: String,
    },
}

impl BatchError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Missing { .. } | Self::WrongDtype { .. } | Self::UnsupportedDtype { .. } => {
                ErrorKind::Option
            }
            Self::Read { .. } | Self::Write { .. } | Self::Malformed { .. } => ErrorKind::System,
        }
    }
}

impl Batch {
    /// A batch with no tensors.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a tensor at the end, or puts it in the place of the one that has this name and
    /// returns that one.
    pub fn insert(&mut self, name: impl Into<String>, tensor: impl Into<Tensor>) -> Option<Tensor> {
        let (name, tensor) = (name.into(), tensor.into());
        match self.position(&name) {
            Some(index) => Some(mem::replace(&mut self.tensors[index].1, tensor)),
            None => {
                self.tensors.push((name, tensor));
                None
            }
        }
    }

    /// The tensor with this name.
    pub fn get(&self, name: &str) -> Option<&Tensor> {
        self.position(name).map(|index| &self.tensors[index].1)
    }

    /// Takes out the tensor with this name. The others keep their order.
    pub fn remove(&mut self, name: &str) -> Option<Tensor> {
        self.position(name)
            .map(|index| self.tensors.remove(index).1)
    }

    /// A typed view of the tensor with this name.
    ///
    /// # Errors
    /// If there is no such tensor, or its elements are not `T`.
    pub fn array<T: Element>(&self, name: &str) -> Result<ArrayViewD<'_, T>, BatchError> {
        let tensor = self.get(name).ok_or_else(|| self.missing(name))?;
        tensor.view().ok_or_else(|| BatchError::WrongDtype {
            name: name.to_owned(),
            requested: T::DTYPE,
            actual: tensor.dtype(),
        })
    }

    /// The names and tensors, in order.
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// The number of tensors.
    pub fn len(&self) -> usize {
        self.tensors.len()
    }

    /// Whether there are no tensors.
    pub fn is_empty(&self) -> bool {
        self.tensors.is_empty()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.tensors.iter().position(|(known, _)| known == name)
    }

    fn missing(&self, name: &str) -> BatchError {
        BatchError::Missing {
            name: name.to_owned(),
            present: self.iter().map(|(name, _)| name.to_owned()).collect(),
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        for (_, tensor) in self.tensors.drain(..) {
            pool::recycle(tensor);
        }
    }
}

impl PartialEq for Batch {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self
                .iter()
                .all(|(name, ours)| other.get(name) == Some(ours))
    }
}

impl Index<&str> for Batch {
    type Output = Tensor;

    /// # Panics
    /// If there is no tensor with this name.
    #[track_caller]
    fn index(&self, name: &str) -> &Tensor {
        match self.get(name) {
            Some(tensor) => tensor,
            None => panic!("{}", self.missing(name)),
        }
    }
}

impl IntoIterator for Batch {
    type Item = (String, Tensor);
    type IntoIter = vec::IntoIter<Self::Item>;

    fn into_iter(mut self) -> Self::IntoIter {
        mem::take(&mut self.tensors).into_iter()
    }
}

impl<'a> IntoIterator for &'a Batch {
    type Item = (&'a str, &'a Tensor);
    type IntoIter =
        iter::Map<slice::Iter<'a, (String, Tensor)>, fn(&'a (String, Tensor)) -> Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.tensors.iter().map(|(name, tensor)| (name, tensor))
    }
}

impl<N: Into<String>, T: Into<Tensor>> Extend<(N, T)> for Batch {
    fn extend<I: IntoIterator<Item = (N, T)>>(&mut self, tensors: I) {
        for (name, tensor) in tensors {
            self.insert(name, tensor);
        }
    }
}

impl<N: Into<String>, T: Into<Tensor>> FromIterator<(N, T)> for Batch {
    fn from_iter<I: IntoIterator<Item = (N, T)>>(tensors: I) -> Self {
        let mut batch = Self::new();
        batch.extend(tensors);
        batch
    }
}

/// An aligned table of names, shapes and element types, with no newline after the last row.
impl fmt::Display for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: Vec<_> = self
            .iter()
            .map(|(name, tensor)| (name, format!("{:?}", tensor.shape()), tensor.dtype()))
            .collect();
        let name_width = rows.iter().map(|row| row.0.chars().count()).max();
        let shape_width = rows.iter().map(|row| row.1.len()).max();
        let (name_width, shape_width) = name_width.zip(shape_width).unwrap_or_default();
        for (index, (name, shape, dtype)) in rows.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            write!(f, "{name:name_width$}  {shape:shape_width$}  {dtype}")?;
        }
        Ok(())
    }
}
