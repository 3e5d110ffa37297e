//! Carries a plan out. Each output value is written once, straight into its final place.

mod companions;
mod deep_patches;
mod parts;
mod pixels;
mod places;
mod preview;
mod tokens;

use encoding_core::{
    Batch, Dtype, Tensor,
    half::{bf16, f16},
    ndarray::ArrayD,
    pool,
};
use pixel_ops::{Blank, Element};

use crate::{
    Output, PixelType, Plan, Processor, Request,
    error::{Error, Result},
    memory::reserve,
    plan::{Content, Stack},
};

impl Processor {
    /// The tensors for `requests`, one padded row each.
    pub fn encode(&self, requests: &[Request]) -> Result<Batch> {
        self.plan(requests)?.encode()
    }
}

impl Plan {
    /// Decodes the images and videos, and returns all tensors. Large ones reuse memory from the [`pool`].
    pub fn encode(&self) -> Result<Batch> {
        self.fill(self.outputs().iter())
    }

    /// Writes `pixel_values` into the caller's buffer, and returns the other tensors.
    ///
    /// The buffer must have as many values as [`Self::pixel_shape`] says. Its type counts, not
    /// [`Options::dtype`](crate::Options::dtype). Every value is overwritten; after an error, some may be.
    pub fn encode_into<T: Element>(&self, pixel_values: &mut [T]) -> Result<Batch> {
        let own = self.pixels();
        let (found, expected) = (pixel_values.len(), own.map_or(0, |(it, _)| it.len()));
        if found != expected {
            return Err(Error::BufferLength { found, expected });
        }
        let is_other = |output: &&Output| own.is_none_or(|(it, _)| it.name() != output.name());
        let others = self.fill(self.outputs().iter().filter(is_other))?;
        if let Some((_, stack)) = own {
            self.write_pixels(stack, pixel_values.into())?;
        }
        Ok(others)
    }

    fn fill<'a>(&self, outputs: impl Iterator<Item = &'a Output>) -> Result<Batch> {
        self.check_pad_token()?;
        let mut batch = Batch::new();
        for output in outputs {
            self.processor.cancel.check()?;
            batch.insert(output.name(), self.tensor(output)?);
        }
        Ok(batch)
    }

    fn tensor(&self, output: &Output) -> Result<Tensor> {
        Ok(match &output.content {
            Content::PerToken(what) => match shaped(output, self.token_values(output, *what)?) {
                values if output.dtype() == Dtype::I32 => values.mapv(|it| it as i32).into(),
                values => values.into(),
            },
            Content::Pixels(stack) => match stack.pixel_type {
                PixelType::F32 => self.pixel_values::<f32>(output, stack)?.into(),
                PixelType::Bf16 => self.pixel_values::<bf16>(output, stack)?.into(),
                PixelType::F16 => self.pixel_values::<f16>(output, stack)?.into(),
                PixelType::U8 => self.pixel_values::<u8>(output, stack)?.into(),
            },
            Content::Companion(what, stack) => self.companion(output, *what, stack)?,
            Content::Known(tensor) => tensor.clone(),
        })
    }

    fn pixel_values<T>(&self, output: &Output, stack: &Stack) -> Result<ArrayD<T>>
    where
        T: Element + encoding_core::Element,
    {
        let (len, bytes) = (output.len(), output.bytes());
        let write = |out: Blank<T>| self.write_pixels(stack, out);
        let values = pixel_ops::written_over(pool::take(len), len, write)
            .map_err(|_| Error::OutOfMemory { bytes })?;
        Ok(shaped(output, values?))
    }
}

/// An empty vector that the values of `output` can be pushed to.
fn room_for(output: &Output) -> Result<Vec<i64>> {
    match pool::take(output.len()) {
        recycled if recycled.capacity() >= output.len() => Ok(recycled),
        _ => reserve(output.len()),
    }
}

fn shaped<T>(output: &Output, values: Vec<T>) -> ArrayD<T> {
    ArrayD::from_shape_vec(output.shape(), values)
        .expect("the plan gives both the shape and the length")
}
