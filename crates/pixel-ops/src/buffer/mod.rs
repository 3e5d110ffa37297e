//! Allocation that can fail, and that leaves large buffers to the kernel's zero pages.
#![allow(unsafe_code)]

pub(crate) mod blank;

use std::alloc::{Layout, alloc_zeroed};

pub use self::blank::{Blank, written, written_over};
use crate::{Element, Error};

/// A buffer of `len` zeros.
///
/// Unlike `vec!`, a failed allocation is an error. A large buffer takes no memory until it is
/// written, and on Linux asks for huge pages, which makes the first write several times faster.
pub fn zeroed<T: Element>(len: usize) -> Result<Vec<T>, Error> {
    let layout = Layout::array::<T>(len).map_err(|_| out_of_memory::<T>(len))?;
    if layout.size() == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: the layout's size is not zero.
    let start = unsafe { alloc_zeroed(layout) };
    if start.is_null() {
        return Err(out_of_memory::<T>(len));
    }
    #[cfg(all(target_os = "linux", not(miri)))]
    advise_huge_pages(start, layout.size());
    // SAFETY: the global allocator gave `start` for exactly `len` values of `T`, and all bits zero
    // is a value of each type that implements the sealed `Element`.
    Ok(unsafe { Vec::from_raw_parts(start.cast(), len, len) })
}

/// A buffer of `len` values that the caller is going to overwrite, every one.
///
/// It is [`zeroed`]: safe code can read a `Vec`, so one must never hold what the process kept in
/// that memory before.
pub fn uncleared<T: Element>(len: usize) -> Result<Vec<T>, Error> {
    zeroed(len)
}

/// An empty vector with room for `len` values.
pub(crate) fn with_room<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut values = Vec::new();
    match values.try_reserve_exact(len) {
        Ok(()) => Ok(values),
        Err(_) => Err(out_of_memory::<T>(len)),
    }
}

/// A vector of `len` copies of `value`.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>, Error> {
    let mut values = with_room(len)?;
    values.resize(len, value);
    Ok(values)
}

#[cfg(feature = "decode")]
pub(crate) fn copied(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut copy = with_room(bytes.len())?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

fn out_of_memory<T>(len: usize) -> Error {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    Error::OutOfMemory { bytes }
}

/// Asks for huge pages wherever a whole one lies inside the allocation. A refusal only costs time.
#[cfg(all(target_os = "linux", not(miri)))]
fn advise_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = start.align_offset(HUGE_PAGE);
    let whole = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole > 0 {
        // SAFETY: the range lies inside the allocation, and this advice changes no contents.
        unsafe { libc::madvise(start.add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
    }
}
