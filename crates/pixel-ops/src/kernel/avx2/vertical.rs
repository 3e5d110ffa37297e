//! The vertical pass: 32 columns at a time, two lines a step.

use std::arch::x86_64::*;

use super::Sums;
use crate::kernel::{Lines, Window, scalar};

const RUN: usize = 32;

#[target_feature(enable = "avx2")]
pub(super) fn run<const WIDE: bool>(source: Lines, window: Window, out: &mut [u8]) {
    let Some(last) = out.len().checked_sub(RUN) else {
        return scalar::vertical(source, window, out);
    };
    let last_start = source.bytes.len().checked_sub(out.len());
    assert!(source.starts.iter().all(|&start| Some(start) <= last_start));
    let (starts, odd) = source.starts.as_chunks::<2>();
    let low = window.low[1..].as_chunks().0;
    let high = window.high[1..].as_chunks().0;

    let mut x = 0;
    loop {
        // SAFETY: `x + RUN <= out.len()`, and each line was just checked to be that long.
        let load = |start: usize| unsafe {
            _mm256_loadu_si256(source.bytes.as_ptr().add(start + x).cast())
        };
        let mut sums = Sums::<4, WIDE>::new(window);
        for ((&[above, below], low), high) in starts.iter().zip(low).zip(high) {
            sums.add(&pair_up(load(above), load(below)), low, high);
        }
        if let [start] = *odd {
            let pairs = pair_up(load(start), _mm256_setzero_si256());
            sums.add(&pairs, &low[starts.len()], &high[starts.len()]);
        }
        let samples = _mm256_packus_epi16(sums.samples(0, window), sums.samples(2, window));
        // SAFETY: `x + RUN <= out.len()`.
        unsafe { _mm256_storeu_si256(out.as_mut_ptr().add(x).cast(), samples) };
        if x == last {
            break;
        }
        // The last run overlaps the one before it instead of being short.
        x = last.min(x + RUN);
    }
}

/// Each byte of `above` beside the byte below it, as 16-bit numbers, in the order packing undoes.
#[inline]
#[target_feature(enable = "avx2")]
fn pair_up(above: __m256i, below: __m256i) -> [__m256i; 4] {
    let zero = _mm256_setzero_si256();
    let (left, right) = (
        _mm256_unpacklo_epi8(above, below),
        _mm256_unpackhi_epi8(above, below),
    );
    [
        _mm256_unpacklo_epi8(left, zero),
        _mm256_unpackhi_epi8(left, zero),
        _mm256_unpacklo_epi8(right, zero),
        _mm256_unpackhi_epi8(right, zero),
    ]
}
