//! What the SIMD backends share: the scalar arithmetic in a form for vectors, and their loops.
#![allow(unsafe_code)]

use std::array;

use crate::block::{Block, BlockRow, SIDE};

/// A pass of the IDCT as a matrix. Outputs `n` and `7 - n` are the sum and the difference of
/// `EVEN[n]` times the inputs 0, 2, 4 and 6, and `ODD[n]` times the inputs 1, 3, 5 and 7.
pub(super) const EVEN: [[i16; 4]; 4] = [
    [8192, 10703, 8192, 4433],
    [8192, 4433, -8192, -10704],
    [8192, -4433, -8192, 10704],
    [8192, -10703, 8192, -4433],
];
pub(super) const ODD: [[i16; 4]; 4] = [
    [11363, 9633, 6437, 2260],
    [9633, -2259, -11362, -6436],
    [6437, -11362, 2261, 9633],
    [2260, -6436, 9633, -11363],
];

/// The matrix equals the scalar pass unless a sum wraps there, which takes an input this large.
/// The first pass enlarges a line's largest value, so only its outputs need watching.
pub(super) const TOO_LARGE: i16 = 1 << 14;

/// The colour factors, in 15 fractional bits. Red and blue are less 1. Red is rounded, which
/// changes no result.
pub(super) const RED_BY_RED: i16 = 13173;
pub(super) const GREEN_BY_BLUE: i16 = -11277;
pub(super) const GREEN_BY_RED: i16 = -23401;
pub(super) const BLUE_BY_BLUE: i16 = 25297;

/// Two blocks side by side.
pub(super) type Lines = [[u8; 2 * SIDE]; SIDE];

/// Writes what `transform` makes of each two blocks. A last one alone is paired with itself.
#[inline(always)]
pub(super) fn for_pairs(
    mut blocks: BlockRow,
    out: &mut [u8],
    stride: usize,
    mut transform: impl FnMut(&Block, &Block) -> Lines,
) {
    // Lines of one length need one bounds check.
    let pairs = (out.len() - (SIDE - 1) * stride) / (2 * SIDE);
    let mut lines = out.chunks_mut(stride);
    let mut lines: [_; SIDE] = array::from_fn(|_| {
        let line = lines.next().expect("there is room for a block");
        &mut line.as_chunks_mut().0[..pairs]
    });
    for at in 0..pairs {
        let Some(left) = blocks.next() else { return };
        let samples = transform(left, blocks.next().unwrap_or(left));
        for (line, samples) in lines.iter_mut().zip(samples) {
            line[at] = samples;
        }
    }
}

/// Fills a row of RGB with what `convert` makes of the pixels from each `x` on.
#[inline(always)]
pub(super) fn for_pixels<const BYTES: usize>(
    out: &mut [u8],
    convert: impl Fn(usize) -> [u8; BYTES],
) {
    for (index, out) in out.chunks_mut(BYTES).enumerate() {
        #[cfg(target_arch = "x86_64")]
        prefetch::<BYTES>(out);
        let pixels = convert(index * (BYTES / 3));
        match out.first_chunk_mut() {
            Some(whole) => *whole = pixels,
            None => out.copy_from_slice(&{ pixels }[..out.len()]),
        }
    }
}

/// Asks for `BYTES` some way past the start of `out`, which in a whole image are not in the cache.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch<const BYTES: usize>(out: &[u8]) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    for line in (0..BYTES).step_by(64) {
        // SAFETY: every x86-64 CPU has SSE, and a prefetch may name any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(out.as_ptr().wrapping_add(2048 + line).cast()) };
    }
}

/// The `N` bytes of `line` from `at` on, which its slack allows for.
#[inline(always)]
pub(super) fn bytes_at<const N: usize>(line: &[u8], at: usize) -> [u8; N] {
    *line[at..].first_chunk().expect("a line ends in slack")
}

/// Where byte `at` of packed RGB is in its channel, if that has each 16 pixels as 8 even ones and
/// then 8 odd ones.
#[cfg(target_arch = "x86_64")]
pub(super) const fn dealt(at: usize) -> usize {
    let pixel = at / 3;
    pixel / 16 * 16 + pixel % 2 * 8 + pixel % 16 / 2
}

/// Types of which any bits are a value, and which have no padding.
pub(super) trait Plain: Copy {}

impl Plain for u8 {}
impl Plain for i16 {}
impl Plain for u16 {}
impl Plain for i32 {}
impl<T: Plain, const N: usize> Plain for [T; N] {}

/// The same bits as another type of the same size.
#[inline(always)]
pub(super) const fn cast<A: Plain, B: Plain>(value: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>()) };
    // SAFETY: the sizes are equal, `A` has no padding, and any bits are a `B`. The trait is only
    // implemented in this folder, for integers, vectors of them, and arrays of those.
    unsafe { std::mem::transmute_copy(&value) }
}
