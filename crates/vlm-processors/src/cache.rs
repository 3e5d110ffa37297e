//! The tensors of recent images and videos, by their keys.

use std::{
    fmt, process,
    sync::{Arc, Mutex, MutexGuard},
};

use encoding_core::{Batch, Element, Tensor, ndarray::ArrayD};
use lru::LruCache;

use crate::Key;

/// What the cache of a [`Processor`](crate::Processor) holds, and how it has served.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// The images and videos that were found in it.
    pub hits: u64,
    /// Those that were not.
    pub misses: u64,
    /// Those that it holds.
    pub items: usize,
    /// The bytes of their tensors.
    pub bytes: u64,
}

pub(crate) struct Cache {
    pub max_bytes: u64,
    /// The process that made it.
    owner: u32,
    contents: Mutex<Contents>,
}

struct Contents {
    items: LruCache<Key, Arc<Batch>>,
    stats: CacheStats,
}

impl Cache {
    pub fn new(max_bytes: u64) -> Self {
        Self {
            max_bytes,
            owner: process::id(),
            contents: Mutex::new(Contents {
                items: LruCache::unbounded(),
                stats: CacheStats::default(),
            }),
        }
    }

    pub fn get(&self, key: &Key) -> Option<Arc<Batch>> {
        let Contents { items, stats } = &mut *self.lock()?;
        let found = items.get(key).cloned();
        stats.hits += u64::from(found.is_some());
        stats.misses += u64::from(found.is_none());
        found
    }

    /// Keeps `tensors` if they can fit, in the place of those that were used longest ago.
    pub fn keep(&self, key: Key, tensors: Batch) -> Arc<Batch> {
        let bytes = size(&tensors);
        if bytes > self.max_bytes {
            return tensors.into();
        }
        let trimmed = tensors.into_iter().map(|(name, it)| (name, trimmed(it)));
        let tensors = Arc::new(Batch::from_iter(trimmed));
        // These are freed once the lock is.
        let mut evicted = Vec::new();
        if let Some(mut contents) = self.lock() {
            let Contents { items, stats } = &mut *contents;
            evicted.extend(items.put(key, tensors.clone()));
            stats.bytes = stats.bytes + bytes - evicted.first().map_or(0, |it| size(it));
            while stats.bytes > self.max_bytes
                && let Some((_, oldest)) = items.pop_lru()
            {
                stats.bytes -= size(&oldest);
                evicted.push(oldest);
            }
            stats.items = items.len();
        }
        tensors
    }

    pub fn stats(&self) -> CacheStats {
        self.lock().map(|it| it.stats).unwrap_or_default()
    }

    /// A child of `fork` may have inherited the lock from a thread that it does not have, so it
    /// does without the cache rather than wait.
    fn lock(&self) -> Option<MutexGuard<'_, Contents>> {
        match process::id() == self.owner {
            true => self.contents.lock().ok(),
            false => self.contents.try_lock().ok(),
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cache({:?} of {} bytes)", self.stats(), self.max_bytes)
    }
}

fn size(tensors: &Batch) -> u64 {
    tensors.iter().map(|(_, it)| it.byte_len() as u64).sum()
}

/// Memory from the pool may be twice what a tensor needs, which the bound would not count.
fn trimmed(tensor: Tensor) -> Tensor {
    fn trim<T: Element>(array: ArrayD<T>) -> Tensor {
        let shape = array.raw_dim();
        let (mut values, _) = array.into_raw_vec_and_offset();
        values.shrink_to_fit();
        let array = ArrayD::from_shape_vec(shape, values);
        array.expect("outputs are in row-major order").into()
    }
    match tensor {
        Tensor::U8(array) => trim(array),
        Tensor::I64(array) => trim(array),
        Tensor::F16(array) => trim(array),
        Tensor::Bf16(array) => trim(array),
        Tensor::F32(array) => trim(array),
        never_pooled => never_pooled,
    }
}
