//! The latest rows of an image, in a buffer that is reused a strip at a time.

use std::borrow::Cow;
use std::ops::Range;

use super::feed::Demand;
use crate::Error;
use crate::buffer::filled;
use crate::kernel::{STRIP, Strip};

/// Row `y` is in slot `y % slots`. Strips start at multiples of [`STRIP`], so none wraps around.
pub(super) struct Ring<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    slots: usize,
    /// The first row that has yet to come.
    pub end: usize,
}

impl<'a> Ring<'a> {
    /// An empty ring for an image of `height`, which goes on with the strip of the first row wanted.
    /// A run of rows within the demand's reach is all there if it ends in the latest strip.
    pub fn new(stride: usize, height: usize, demand: Demand) -> Result<Self, Error> {
        let slots = (demand.reach + STRIP - 1).next_multiple_of(STRIP);
        let bytes = filled(0, slots.min(height).saturating_mul(stride))?;
        Ok(Self::over(bytes, stride, demand.first_row))
    }

    /// The same over a whole image, whose rows only have to be counted in.
    pub fn over(bytes: impl Into<Cow<'a, [u8]>>, stride: usize, first_row: usize) -> Self {
        let bytes = bytes.into();
        Self {
            slots: bytes.len() / stride,
            bytes,
            stride,
            end: first_row - first_row % STRIP,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where each of `rows` starts.
    pub fn starts(&self, rows: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let (first, slots, stride) = (rows.start % self.slots, self.slots, self.stride);
        let wrapped = move |slot| if slot < slots { slot } else { slot - slots };
        (first..first + rows.len()).map(move |slot| wrapped(slot) * stride)
    }

    /// `rows`, which are the start of one strip.
    pub fn strip(&self, rows: Range<usize>) -> Strip<'_> {
        Strip {
            bytes: &self.bytes[rows.start % self.slots * self.stride..],
            stride: self.stride,
            height: rows.len(),
        }
    }

    /// The slots of the next `count` rows, which stay within a strip.
    pub fn room(&mut self, count: usize) -> &mut [u8] {
        &mut self.bytes.to_mut()[self.end % self.slots * self.stride..][..count * self.stride]
    }
}
