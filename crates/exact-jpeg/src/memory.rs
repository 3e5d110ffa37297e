//! Allocation whose failure is an error.

use crate::error::{Error, Result};

/// A vector of `len` copies of `value`.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    values
        .try_reserve_exact(len)
        .map_err(|_| Error::OutOfMemory { bytes })?;
    values.resize(len, value);
    Ok(values)
}

/// An array of copies of `value` that never passes through the stack.
pub(crate) fn boxed<T: Clone, const N: usize>(value: T) -> Result<Box<[T; N]>> {
    let array = filled(value, N)?.try_into().ok();
    Ok(array.expect("the vector has the array's length"))
}
