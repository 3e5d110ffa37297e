//! Transposing a block of bytes.

use std::arch::x86_64::*;

use crate::kernel::BLOCK;

#[target_feature(enable = "avx2")]
pub(super) fn run(from: &[u8], stride: usize, out: &mut [u8], pitch: usize) {
    let fits = |len: usize, step: usize| len >= BLOCK && step <= (len - BLOCK) / (BLOCK - 1);
    assert!(fits(from.len(), stride) && fits(out.len(), pitch));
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
