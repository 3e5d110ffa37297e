//! The horizontal pass, on a strip of 16 rows turned on its side.
//!
//! With a row in each lane, a tap is the same for the whole vector, so no lane is wasted at any
//! scale and no sum runs across lanes. Each source pixel is turned once and then read by every
//! window that covers it. For each 16 outputs:
//!
//! ```text
//! packed rows ─ turn ─▶ ring of column pairs ─ weigh ─▶ 16 columns ─ turn back ─▶ planes
//! ```

use std::arch::x86_64::*;

use super::{QUAD, Quads, Rows, Sums};
use crate::Error;
use crate::buffer::filled;
use crate::kernel::{STRIP, Strip, Taps, Window};

/// An even source column and the next one. Each 32-bit lane holds one channel of one row of both.
///
/// ```text
/// vector:  red   red    green  green  blue  blue
/// rows:    0..8  8..16  0..8   8..16  0..8  8..16
/// ```
#[derive(Clone, Copy)]
pub(in crate::kernel) struct ColumnPair([__m256i; 6]);

impl ColumnPair {
    /// A ring in which any run of `columns` fits, once it is widened to whole quads.
    pub fn ring(columns: usize) -> Result<Vec<Self>, Error> {
        // SAFETY: any bits are a valid vector.
        let zero = unsafe { std::mem::zeroed() };
        filled(Self(zero), (columns / 2 + QUAD).next_power_of_two())
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn run<const WIDE: bool>(
    source: Strip,
    taps: &Taps,
    ring: &mut [ColumnPair],
    out: &mut [u8],
    pitch: usize,
) {
    let mask = ring.len() / 2 - 1;
    let mut quads = Quads::new(source);
    let mut columns = [[_mm256_setzero_si256(); STRIP]; 3];

    for first in (0..taps.len()).step_by(STRIP) {
        let outputs = first..taps.len().min(first + STRIP);
        for quad in quads.advance(taps.sources(outputs.clone())) {
            turn(quads.rows(quad), &mut ring.as_chunks_mut().0[quad & mask]);
        }
        for (column, x) in outputs.enumerate() {
            [columns[0][column], columns[1][column], columns[2][column]] =
                weigh::<WIDE>(taps.window(x), ring);
        }
        for (channel, columns) in columns.iter().enumerate() {
            turn_back(columns, &mut out[channel * pitch + first..], 3 * pitch);
        }
    }
}

/// Makes two column pairs of four packed pixels of each row.
#[inline]
#[target_feature(enable = "avx2")]
fn turn(source: Rows, pairs: &mut [ColumnPair; 2]) {
    // Each channel's pixels in the order 0 2 1 3, so that even bytes are one pair and odd the other.
    let by_channel = _mm_setr_epi8(0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11, -1, -1, -1, -1);
    let by_channel = _mm256_broadcastsi128_si256(by_channel);
    for half in 0..2 {
        let rows = |row: usize| {
            let both =
                _mm256_setr_m128i(source.load(8 * half + row), source.load(8 * half + row + 4));
            _mm256_shuffle_epi8(both, by_channel)
        };
        let (a, b, c, d) = (rows(0), rows(1), rows(2), rows(3));
        let (ab, cd) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
        let channels = [
            _mm256_unpacklo_epi64(ab, cd),
            _mm256_unpackhi_epi64(ab, cd),
            _mm256_unpacklo_epi64(_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)),
        ];
        for (channel, bytes) in channels.into_iter().enumerate() {
            pairs[0].0[2 * channel + half] = _mm256_and_si256(bytes, _mm256_set1_epi16(0xff));
            pairs[1].0[2 * channel + half] = _mm256_srli_epi16::<8>(bytes);
        }
    }
}

/// One output column: for each channel, 16-bit samples of rows 0..4, 8..12, 4..8 and 12..16.
#[inline]
#[target_feature(enable = "avx2")]
fn weigh<const WIDE: bool>(window: Window, ring: &[ColumnPair]) -> [__m256i; 3] {
    // A window that starts on an odd column takes the zero before its first tap.
    let skip = 1 - window.start % 2;
    let low = window.low[skip..].as_chunks().0;
    let high = window.high[skip..].as_chunks().0;
    let mut sums = Sums::<6, WIDE>::new(window);
    for (step, (low, high)) in low.iter().zip(high).enumerate() {
        sums.add(
            &ring[(window.start / 2 + step) & (ring.len() - 1)].0,
            low,
            high,
        );
    }
    [
        sums.samples(0, window),
        sums.samples(2, window),
        sums.samples(4, window),
    ]
}

/// Writes 16 columns of one channel as 16 bytes in each of 16 rows, `stride` apart.
#[inline]
#[target_feature(enable = "avx2")]
fn turn_back(columns: &[__m256i; STRIP], out: &mut [u8], stride: usize) {
    let mut bytes = [_mm256_setzero_si256(); 8];
    for (i, bytes) in bytes.iter_mut().enumerate() {
        *bytes = _mm256_packus_epi16(columns[2 * i], columns[2 * i + 1]);
    }
    // Number the 128 bytes of the low lanes, or of the high ones, with seven bits. Interleaving the
    // two halves rotates those bits by one, so four rounds swap the column's four with the row's three.
    for _ in 0..4 {
        let before = bytes;
        for i in 0..4 {
            bytes[2 * i] = _mm256_unpacklo_epi8(before[i], before[i + 4]);
            bytes[2 * i + 1] = _mm256_unpackhi_epi8(before[i], before[i + 4]);
        }
    }
    assert!(stride <= out.len().saturating_sub(16) / (STRIP - 1) && out.len() >= 16);
    for (bytes, row) in bytes.into_iter().zip([0, 1, 2, 3, 8, 9, 10, 11]) {
        // SAFETY: 16 bytes of row 15, the last one written, were just checked to lie in `out`.
        unsafe {
            let low = out.as_mut_ptr().add(row * stride);
            _mm256_storeu2_m128i(low.add(4 * stride).cast(), low.cast(), bytes);
        }
    }
}
