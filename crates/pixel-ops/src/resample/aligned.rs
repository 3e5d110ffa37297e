//! Working memory whose place among cache lines and pages is not left to chance.

use std::ops::{Deref, DerefMut};

use crate::buffer::filled;
use crate::{Element, Error};

const PAGE: usize = 4096;

/// A buffer of zeros at first.
pub(super) struct Aligned<T> {
    values: Vec<T>,
    start: usize,
}

impl<T: Element> Aligned<T> {
    /// Starts at a multiple of `alignment` bytes.
    pub fn new(len: usize, alignment: usize) -> Result<Self, Error> {
        let mut values = filled(T::default(), len.saturating_add(alignment / size_of::<T>()))?;
        let start = values.as_ptr().addr().wrapping_neg() % alignment / size_of::<T>();
        values.truncate(start + len);
        Ok(Self { values, start })
    }

    /// Lies within one page if it fits. Among non-temporal stores, a store that spans two pages
    /// costs as much as hundreds of others.
    pub fn within_page(len: usize) -> Result<Self, Error> {
        let bytes = len.saturating_mul(size_of::<T>());
        Self::new(len, bytes.min(PAGE).next_power_of_two())
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..]
    }
}
