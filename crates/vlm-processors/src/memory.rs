//! Allocation whose failure is an error.

use crate::error::{Error, Result};

/// An empty vector with room for `len` values.
pub(crate) fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    values
        .try_reserve_exact(len)
        .map_err(|_| Error::OutOfMemory { bytes })?;
    Ok(values)
}
