//! Transposing a block of bytes.

use std::arch::aarch64::*;

use super::{LANES, load, store};

#[target_feature(enable = "neon")]
pub(super) fn run(from: &[u8], stride: usize, out: &mut [u8], pitch: usize) {
    let mut rows = [vdupq_n_u8(0); LANES];
    for (row, bytes) in rows.iter_mut().enumerate() {
        *bytes = load(&from[row * stride..].as_chunks().0[0]);
    }
    for (column, bytes) in transpose(rows).into_iter().enumerate() {
        store(bytes, &mut out[column * pitch..]);
    }
}

/// Number the 256 bytes with eight bits. Interleaving the two halves rotates those bits by one, so
/// four rounds swap the row's four with the column's four.
#[inline]
#[target_feature(enable = "neon")]
pub(super) fn transpose(mut bytes: [uint8x16_t; LANES]) -> [uint8x16_t; LANES] {
    for _ in 0..4 {
        let before = bytes;
        for i in 0..8 {
            bytes[2 * i] = vzip1q_u8(before[i], before[i + 8]);
            bytes[2 * i + 1] = vzip2q_u8(before[i], before[i + 8]);
        }
    }
    bytes
}
