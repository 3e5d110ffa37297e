//! Which buffers are kept, and which one an output gets.

use std::any::Any;

use super::SMALLEST;
use crate::{Dtype, Element};

/// How many times an output's size its buffer may be.
const SLACK: usize = 2;

/// An empty `Vec` of any element type.
pub(super) struct Buffer {
    dtype: Dtype,
    bytes: usize,
    values: Box<dyn Any + Send>,
}

impl Buffer {
    /// `None` if it is too small to keep.
    pub fn new<T: Element>(mut values: Vec<T>) -> Option<Self> {
        values.clear();
        let bytes = values.capacity() * size_of::<T>();
        (bytes >= SMALLEST).then(|| Self {
            dtype: T::DTYPE,
            bytes,
            values: Box::new(values),
        })
    }

    pub fn into_vec<T: Element>(self) -> Vec<T> {
        *self.values.downcast().expect("a dtype has one Rust type")
    }
}

/// The buffers that are held. Each method moves those that it gives up to `freed`.
pub(super) struct Shelf {
    /// The oldest first.
    buffers: Vec<Buffer>,
    /// The element types that were asked for. No other is kept, so a program that only loads or
    /// builds batches holds nothing.
    wanted: Vec<Dtype>,
}

impl Shelf {
    pub const fn new() -> Self {
        Self {
            buffers: Vec::new(),
            wanted: Vec::new(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.buffers.iter().map(|buffer| buffer.bytes).sum()
    }

    /// The smallest buffer that suits an output of `bytes`.
    pub fn take(&mut self, dtype: Dtype, bytes: usize, freed: &mut Vec<Buffer>) -> Option<Buffer> {
        if !self.wanted.contains(&dtype) {
            self.wanted.push(dtype);
        }
        let suits = |room: usize, bytes: usize| bytes <= room && room.div_ceil(SLACK) <= bytes;
        let of_dtype = || {
            // The newest wins a tie, being the likeliest to be in a cache.
            let newest_first = self.buffers.iter().enumerate().rev();
            newest_first.filter(|(_, buffer)| buffer.dtype == dtype)
        };
        let fitting = of_dtype().filter(|(_, buffer)| suits(buffer.bytes, bytes));
        if let Some((index, _)) = fitting.min_by_key(|(_, buffer)| buffer.bytes) {
            return Some(self.buffers.remove(index));
        }
        // The caller's new buffer replaces a slightly smaller one, or growing outputs would pile up.
        let outgrown = of_dtype().filter(|(_, buffer)| suits(bytes, buffer.bytes));
        if let Some((index, _)) = outgrown.max_by_key(|(_, buffer)| buffer.bytes) {
            freed.push(self.buffers.remove(index));
        }
        None
    }

    pub fn put(&mut self, buffer: Buffer, limit: usize, freed: &mut Vec<Buffer>) {
        match limit.checked_sub(buffer.bytes) {
            Some(rest) if self.wanted.contains(&buffer.dtype) => {
                self.trim(rest, freed);
                self.buffers.push(buffer);
            }
            _ => freed.push(buffer),
        }
    }

    /// Gives up the oldest buffers until at most `limit` bytes are left.
    pub fn trim(&mut self, limit: usize, freed: &mut Vec<Buffer>) {
        while self.bytes() > limit {
            freed.push(self.buffers.remove(0));
        }
    }
}
