//! Carries a plan out. Each output value is written once, straight into its final place.

mod pixels;
mod preview;
mod tokens;

use encoding_core::{
    Batch,
    half::{bf16, f16},
    ndarray::ArrayD,
};
use pixel_ops::Element;

use crate::{
    PixelType, Plan,
    error::{Error, Result},
    plan::Stack,
};

impl Plan {
    /// Decodes the images and returns all tensors.
    pub fn encode(&self) -> Result<Batch> {
        let mut batch = self.token_tensors()?;
        if let Some(stack) = &self.stack {
            match self.processor.pixel_type() {
                PixelType::F32 => batch.insert("pixel_values", self.pixel_values::<f32>(stack)?),
                PixelType::Bf16 => batch.insert("pixel_values", self.pixel_values::<bf16>(stack)?),
                PixelType::F16 => batch.insert("pixel_values", self.pixel_values::<f16>(stack)?),
                PixelType::U8 => batch.insert("pixel_values", self.pixel_values::<u8>(stack)?),
            };
        }
        self.describe_pixels(batch)
    }

    /// Writes `pixel_values` into the caller's buffer, and returns the other tensors.
    ///
    /// The buffer must have as many values as [`Self::pixel_shape`] says. Its type counts, not
    /// [`Options::dtype`](crate::Options::dtype). Every value is overwritten; after an error, some may be.
    pub fn encode_into<T: Element>(&self, pixel_values: &mut [T]) -> Result<Batch> {
        let expected = self
            .stack
            .as_ref()
            .map_or(0, |stack| stack.values() as usize);
        if pixel_values.len() != expected {
            return Err(Error::BufferLength {
                found: pixel_values.len(),
                expected,
            });
        }
        if let Some(stack) = &self.stack {
            self.write_pixels(stack, pixel_values)?;
        }
        self.describe_pixels(self.token_tensors()?)
    }

    fn pixel_values<T: Element>(&self, stack: &Stack) -> Result<ArrayD<T>> {
        let bytes = stack.values().saturating_mul(size_of::<T>() as u64);
        let mut values = pixel_ops::uncleared(stack.values() as usize)
            .map_err(|_| Error::OutOfMemory { bytes })?;
        self.write_pixels(stack, &mut values)?;
        Ok(shaped(&stack.shape(), values))
    }

    fn describe_pixels(&self, mut batch: Batch) -> Result<Batch> {
        let Some(stack) = &self.stack else {
            return Ok(batch);
        };
        let vision = &self.processor.model.vision;
        if vision.stacking.has_mask() {
            let mut mask = reserve(stack.values() as usize / 3)?;
            for place in stack.places() {
                mask.resize(place.start / 3, 0i64);
                mask.resize(place.end / 3, 1);
            }
            mask.resize(stack.values() as usize / 3, 0);
            let mut shape = stack.shape();
            shape.remove(2);
            batch.insert("pixel_attention_mask", shaped(&shape, mask));
        }
        vision
            .family
            .describe(&self.images().collect::<Vec<_>>(), &mut batch);
        Ok(batch)
    }
}

/// An empty vector with room for `len` values.
pub(crate) fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    values
        .try_reserve_exact(len)
        .map_err(|_| Error::OutOfMemory { bytes })?;
    Ok(values)
}

fn shaped<T>(shape: &[usize], values: Vec<T>) -> ArrayD<T> {
    ArrayD::from_shape_vec(shape, values).expect("the plan gives both the shape and the length")
}
