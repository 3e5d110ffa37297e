//! Moving small blocks of bytes.

use std::arch::x86_64::*;

use crate::kernel::BLOCK;

/// Whether `rows` rows of a block, `step` apart, lie within `len` bytes.
#[inline]
fn fits(rows: usize, step: usize, len: usize) -> bool {
    let last = rows.saturating_sub(1).saturating_mul(step);
    last.saturating_add(BLOCK) <= len
}

#[target_feature(enable = "avx2")]
pub(super) fn gather(from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
    assert!(fits(side, stride, from.len()) && fits(side, side, out.len()));
    for row in 0..side {
        // SAFETY: the last row was just checked to lie in both. The next one overwrites the excess.
        unsafe {
            let bytes = _mm_loadu_si128(from.as_ptr().add(row * stride).cast());
            _mm_storeu_si128(out.as_mut_ptr().add(row * side).cast(), bytes);
        }
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn transpose(from: &[u8], stride: usize, out: &mut [u8], pitch: usize) {
    assert!(fits(BLOCK, stride, from.len()) && fits(BLOCK, pitch, out.len()));
    let mut bytes = [_mm256_setzero_si256(); 8];
    for (row, bytes) in bytes.iter_mut().enumerate() {
        // SAFETY: row 15, the last one read, was just checked to lie in `from`.
        *bytes = unsafe {
            let upper = from.as_ptr().add(row * stride);
            _mm256_loadu2_m128i(upper.add(8 * stride).cast(), upper.cast())
        };
    }
    // Number the 128 bytes of the low lanes, or of the high ones, with seven bits. Interleaving the
    // two halves rotates those bits by one, so three rounds put the column's four before the row's.
    for _ in 0..3 {
        let before = bytes;
        for i in 0..4 {
            bytes[2 * i] = _mm256_unpacklo_epi8(before[i], before[i + 4]);
            bytes[2 * i + 1] = _mm256_unpackhi_epi8(before[i], before[i + 4]);
        }
    }
    for (pair, halves) in bytes.into_iter().enumerate() {
        let columns = _mm256_permute4x64_epi64::<0b11_01_10_00>(halves);
        // SAFETY: row 15, the last one written, was just checked to lie in `out`.
        unsafe {
            let first = out.as_mut_ptr().add(2 * pair * pitch);
            let second = first.add(pitch);
            _mm_storeu_si128(first.cast(), _mm256_castsi256_si128(columns));
            _mm_storeu_si128(second.cast(), _mm256_extracti128_si256::<1>(columns));
        }
    }
}
