//! A plan in parts: the tensors of its tokens, and those of each item alone.

use std::{any::Any, sync::Arc};

use encoding_core::{Batch, Tensor, ndarray::ArrayD};
use pixel_ops::Element;

use crate::{
    Key, Plan, PlannedImage, PlannedVideo, Processor,
    cache::Cache,
    error::Result,
    plan::{Item, Stack},
};

impl Plan {
    /// The tensors of [`Self::encode`] that belong to no single image or video, such as
    /// `input_ids` and `position_ids`. No pixel is read.
    pub fn encode_tokens(&self) -> Result<Batch> {
        self.fill(self.outputs().iter().filter(|it| !it.is_of_items))
    }

    /// The other tensors, for one image: those of a batch in which it is the only item.
    ///
    /// With a [cache](Processor::with_cache) they are shared with that, and never copied.
    pub fn encode_image(&self, image: &PlannedImage) -> Result<Arc<Batch>> {
        self.encode_item(&image.0)
    }

    /// As [`Self::encode_image`], for one video.
    pub fn encode_video(&self, video: &PlannedVideo) -> Result<Arc<Batch>> {
        self.encode_item(&video.0)
    }

    fn encode_item(&self, item: &Item) -> Result<Arc<Batch>> {
        let processor = &self.processor;
        processor.cancel.guard(|| match look_up(processor, item)? {
            Lookup::Hit(tensors) => Ok(tensors),
            Lookup::Miss(cache, key) => Ok(cache.keep(key, alone(processor, item)?)),
            Lookup::Uncached => Ok(alone(processor, item)?.into()),
        })
    }

    /// The tensors of each item of `stack`, if they are to be copied from the cache as values of `T`.
    pub(super) fn through_cache<T: Element>(
        &self,
        stack: &Stack,
    ) -> Result<Vec<Option<Arc<Batch>>>> {
        if self.processor.cache.is_none() || !stack.pixel_type.is::<T>() {
            return Ok(self.stacked(stack).map(|_| None).collect());
        }
        // All are looked up first, so that a chat's new items do not evict its own earlier ones.
        let jobs = self.stacked(stack).map(|item| (item, ()));
        let lookups = self.for_each_item(jobs, |item, ()| look_up(&self.processor, item))?;
        let misses = lookups.iter().filter(|it| matches!(it, Lookup::Miss(..)));
        let mut processor = self.processor.clone();
        processor.options_mut().threads = Some(self.threads_each(misses.count()));
        self.for_each_item(self.stacked(stack).zip(lookups), |item, lookup| {
            Ok(match lookup {
                Lookup::Hit(tensors) => Some(tensors),
                Lookup::Miss(cache, key) => Some(cache.keep(key, alone(&processor, item)?)),
                Lookup::Uncached => None,
            })
        })
    }
}

enum Lookup<'a> {
    Hit(Arc<Batch>),
    Miss(&'a Cache, Key),
    /// There is no cache, the item is too large for it, or it is a bare size.
    Uncached,
}

fn look_up<'a>(processor: &'a Processor, item: &Item) -> Result<Lookup<'a>> {
    if let Some(cache) = processor.cache.as_deref()
        && item.bytes <= cache.max_bytes
        && let Some(key) = item.key()?
    {
        return Ok(cache
            .get(&key)
            .map_or(Lookup::Miss(cache, key), Lookup::Hit));
    }
    Ok(Lookup::Uncached)
}

fn alone(processor: &Processor, item: &Item) -> Result<Batch> {
    let mut uncached = processor.clone();
    uncached.cache = None;
    Plan::of_item(uncached, item)?.encode()
}

/// The pixels among an item's own `tensors`, which are of `T`.
pub(super) fn pixels_in<'a, T: Element>(tensors: &'a Batch, item: &Item) -> &'a [T] {
    let array: &dyn Any = match &tensors[item.modality.vision.tensor] {
        Tensor::F32(array) => array,
        Tensor::Bf16(array) => array,
        Tensor::F16(array) => array,
        Tensor::U8(array) => array,
        other => other,
    };
    let values = (array.downcast_ref::<ArrayD<T>>()).and_then(|it| it.as_slice());
    values.expect("the key has the type, and outputs are in row-major order")
}
