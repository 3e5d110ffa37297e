//! Copying with non-temporal stores, which do not first fetch the memory that they overwrite.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use crate::Element;
use crate::buffer::blank::copy;

/// Copies `values` to `out`, which is as long.
///
/// # Safety
///
/// This thread must run a store fence before anything else touches `out`.
#[target_feature(enable = "avx2")]
pub(super) unsafe fn run<T: Element>(values: &[T], out: &mut [MaybeUninit<T>]) {
    const WORD: usize = size_of::<i32>();
    const VECTOR: usize = size_of::<__m256i>();
    let (len, misalignment) = (size_of_val(values), out.as_ptr().addr() % VECTOR);
    if out.len() != values.len() || !(len | misalignment).is_multiple_of(WORD) {
        return copy(values, out);
    }
    let (from, to) = (values.as_ptr(), out.as_mut_ptr());
    // The ends bypass the cache too: a cache line that gets both kinds of store is very slow.
    let mut at = 0;
    while at < len {
        // SAFETY: both slices have `len` bytes, and no element has padding. Each store is aligned
        // and ends within them, since `at`, `len` and `misalignment` are whole words.
        unsafe {
            let (from, to) = (from.byte_add(at), to.byte_add(at));
            if (misalignment + at).is_multiple_of(VECTOR) && at + VECTOR <= len {
                _mm256_stream_si256(to.cast(), _mm256_loadu_si256(from.cast()));
                at += VECTOR;
            } else {
                _mm_stream_si32(to.cast(), from.cast::<i32>().read_unaligned());
                at += WORD;
            }
        }
    }
}
