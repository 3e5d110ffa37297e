//! The memory of large outputs, kept for the next call.
//!
//! The operating system clears every page that it hands out, which can take as long as computing
//! the values. So a [`Batch`](crate::Batch) that is dropped leaves its buffers of 1 MiB or more to
//! one pool for the process, and later outputs are written over them. A buffer comes out empty, so
//! safe code can read only what has been written since.
//!
//! The pool holds at most [`limit`] bytes, and frees the oldest buffers first. An output takes a
//! buffer of its own element type and at most twice its size. A child of `fork` inherits the limit
//! and starts with an empty pool.
//!
//! ```
//! use encoding_core::pool;
//!
//! pool::set_limit(0); // switches it off
//! assert_eq!(pool::held(), 0);
//! ```

mod shelf;

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::{mem, process};

use self::shelf::{Buffer, Shelf};
use crate::tensor::with_array;
use crate::{Element, Tensor};

/// The [`limit`] unless another is set: 512 MiB.
pub const DEFAULT_LIMIT: usize = 512 << 20;

/// Allocators reuse smaller blocks well by themselves.
const SMALLEST: usize = 1 << 20;

static LIMIT: AtomicUsize = AtomicUsize::new(DEFAULT_LIMIT);
static SHELF: Mutex<Shelf> = Mutex::new(Shelf::new());
/// The last process that got the lock of [`SHELF`].
static OWNER: AtomicU32 = AtomicU32::new(0);

/// The most bytes that the pool holds. Tensors in use do not count.
pub fn limit() -> usize {
    LIMIT.load(Relaxed)
}

/// Sets the [`limit`], and frees what is held beyond it. Zero switches the pool off.
pub fn set_limit(bytes: usize) {
    LIMIT.store(bytes, Relaxed);
    with_shelf(|shelf, freed| shelf.trim(limit(), freed));
}

/// The bytes that the pool holds now.
pub fn held() -> usize {
    with_shelf(|shelf, _| shelf.bytes()).unwrap_or(0)
}

/// Gives back a tensor or array that was taken out of its batch. Dropping it would free it.
pub fn recycle(tensor: impl Into<Tensor>) {
    let buffer =
        with_array!(tensor.into(), array => Buffer::new(array.into_raw_vec_and_offset().0));
    if let Some(buffer) = buffer {
        with_shelf(|shelf, freed| shelf.put(buffer, limit(), freed));
    }
}

/// An empty vector, which has room for `len` values if the pool had a buffer for them.
#[doc(hidden)]
pub fn take<T: Element>(len: usize) -> Vec<T> {
    let bytes = len.saturating_mul(size_of::<T>());
    if !(SMALLEST..=limit()).contains(&bytes) {
        return Vec::new();
    }
    let found = with_shelf(|shelf, freed| shelf.take(T::DTYPE, bytes, freed));
    found.flatten().map_or_else(Vec::new, Buffer::into_vec)
}

/// Runs `work` under the lock, if there is one to be had. Unmapping takes milliseconds, so the
/// buffers that it lists are freed afterwards.
fn with_shelf<R>(work: impl FnOnce(&mut Shelf, &mut Vec<Buffer>) -> R) -> Option<R> {
    let mut freed = Vec::new();
    let mut shelf = lock(&mut freed)?;
    Some(work(&mut shelf, &mut freed))
}

/// A process waits for the lock only once it has had it. Until then the holder may be a thread that
/// was left behind at a `fork`; such a child does without the pool.
fn lock(freed: &mut Vec<Buffer>) -> Option<MutexGuard<'static, Shelf>> {
    // Only Unix forks, and WebAssembly has no process ids.
    let process = if cfg!(unix) { process::id() } else { 0 };
    if OWNER.load(Relaxed) == process {
        return SHELF.lock().ok();
    }
    let mut shelf = SHELF.try_lock().ok()?;
    if OWNER.swap(process, Relaxed) != process {
        // These pages are shared with the parent, and copying them on write costs more than new ones.
        mem::replace(&mut *shelf, Shelf::new()).trim(0, freed);
    }
    Some(shelf)
}

#[cfg(all(test, unix))]
mod tests;
