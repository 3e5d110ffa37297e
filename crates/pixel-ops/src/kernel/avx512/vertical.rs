//! The vertical pass: 64 columns at a time, two lines a step.

use std::arch::x86_64::*;

use super::{LANES, pack};
use crate::kernel::{Lines, Window};

/// `out` is at least [`LANES`] long. The high halves of the taps only count if `WIDE`.
#[target_feature(enable = "avx512bw,avx512vnni")]
pub(super) fn run<const WIDE: bool>(source: Lines, window: Window, out: &mut [u8]) {
    let last_start = source.bytes.len().checked_sub(out.len());
    assert!(out.len() >= LANES && source.starts.iter().all(|&start| Some(start) <= last_start));
    let (starts, odd) = source.starts.as_chunks::<2>();
    let low = window.low[1..].as_chunks().0;
    let high = window.high[1..].as_chunks().0;
    let (last, bits) = (out.len() - LANES, _mm512_set1_epi32(window.bits as i32));

    // The last run overlaps the one before it instead of being short.
    for run in 0..out.len().div_ceil(LANES) {
        let x = last.min(run * LANES);
        // SAFETY: `x + LANES <= out.len()`, and each line was just checked to be that long.
        let load = |start: usize| unsafe {
            _mm512_loadu_si512(source.bytes.as_ptr().add(start + x).cast())
        };
        let mut sums = [_mm512_set1_epi32(window.half()); 4];
        let mut carries = [_mm512_setzero_si512(); 4];
        let mut add = |above, below, low, high| {
            for (i, pair) in pair_up(above, below).into_iter().enumerate() {
                sums[i] = _mm512_dpwssd_epi32(sums[i], pair, broadcast(low));
                if WIDE {
                    carries[i] = _mm512_dpwssd_epi32(carries[i], pair, broadcast(high));
                }
            }
        };
        for ((&[above, below], low), high) in starts.iter().zip(low).zip(high) {
            add(load(above), load(below), low, high);
        }
        if let [start] = *odd {
            let step = starts.len();
            add(load(start), _mm512_setzero_si512(), &low[step], &high[step]);
        }
        let finish = |i: usize| {
            let sum = _mm512_add_epi32(sums[i], _mm512_slli_epi32::<16>(carries[i]));
            _mm512_srav_epi32(sum, bits)
        };
        let samples = pack([finish(0), finish(1), finish(2), finish(3)]);
        // SAFETY: `x + LANES <= out.len()`.
        unsafe { _mm512_storeu_si512(out.as_mut_ptr().add(x).cast(), samples) };
    }
}

/// Two neighbouring taps in every 32-bit lane.
#[inline]
#[target_feature(enable = "avx512f")]
fn broadcast(pair: &[i16; 2]) -> __m512i {
    // SAFETY: the pair is four readable bytes.
    _mm512_set1_epi32(unsafe { pair.as_ptr().cast::<i32>().read_unaligned() })
}

/// Each byte of `above` beside the byte below it, as 16-bit numbers, in the order packing undoes.
#[inline]
#[target_feature(enable = "avx512bw")]
fn pair_up(above: __m512i, below: __m512i) -> [__m512i; 4] {
    let zero = _mm512_setzero_si512();
    let (left, right) = (
        _mm512_unpacklo_epi8(above, below),
        _mm512_unpackhi_epi8(above, below),
    );
    [
        _mm512_unpacklo_epi8(left, zero),
        _mm512_unpackhi_epi8(left, zero),
        _mm512_unpacklo_epi8(right, zero),
        _mm512_unpackhi_epi8(right, zero),
    ]
}
