//! The IDCT of a block in eight vectors, with a line in each lane.

use std::arch::aarch64::*;

use crate::block::{Block, BlockRow, Quantisers, SIDE, ZIGZAG};
use crate::kernel::scalar::{FIRST_SHIFT, SECOND_SHIFT};
use crate::kernel::simd::{EVEN, ODD, TOO_LARGE, cast, for_pairs};

type Vectors = [int16x8_t; SIDE];

/// For each row, where its bytes are in a block.
const ROWS: [uint8x16_t; SIDE] = cast::<[u8; 128], _>(table!(
    |at| (2 * ZIGZAG[at / 16][at % 16 / 2] + at % 2) as u8
));

#[target_feature(enable = "neon")]
pub(super) fn run(
    blocks: BlockRow,
    quantisers: &Quantisers,
    out: &mut [u8],
    stride: usize,
) -> bool {
    let quantisers = rows(cast(*quantisers));
    let mut sizes = vdupq_n_s16(0);
    for_pairs(blocks, out, stride, |left, right| {
        let left = transform(left, &quantisers, &mut sizes);
        let right = transform(right, &quantisers, &mut sizes);
        let mut lines = [[0; _]; _];
        for (row, line) in lines.iter_mut().enumerate() {
            *line = cast(vqmovun_high_s16(vqmovun_s16(left[row]), right[row]));
        }
        lines
    });
    vmaxvq_s16(sizes) < TOO_LARGE
}

/// Undoes the zigzag.
#[inline]
#[target_feature(enable = "neon")]
fn rows(block: Block) -> Vectors {
    let [low, high]: [uint8x16x4_t; 2] = cast(block);
    let mut rows = ROWS;
    for row in &mut rows {
        *row = vqtbx4q_u8(vqtbl4q_u8(low, *row), high, vsubq_u8(*row, vdupq_n_u8(64)));
    }
    cast(rows)
}

/// A block's rows, not yet clamped. `sizes` keeps the largest magnitudes between the passes.
#[inline]
#[target_feature(enable = "neon")]
fn transform(block: &Block, quantisers: &Vectors, sizes: &mut int16x8_t) -> Vectors {
    let mut rows = rows(*block);
    for (row, quantisers) in rows.iter_mut().zip(quantisers) {
        *row = vmulq_s16(*row, *quantisers);
    }
    let rows = pass::<FIRST_SHIFT>(rows, 0);
    for row in rows {
        *sizes = vmaxq_s16(*sizes, vqabsq_s16(row));
    }
    transposed(pass::<SECOND_SHIFT>(transposed(rows), 128))
}

#[inline]
#[target_feature(enable = "neon")]
fn pass<const SHIFT: i32>(inputs: Vectors, level: i32) -> Vectors {
    let mix = |start: i32, first: usize, factors: [i16; 4]| {
        let (mut low, mut high) = (vdupq_n_s32(start), vdupq_n_s32(start));
        for (at, factor) in factors.into_iter().enumerate() {
            low = vmlal_n_s16(low, vget_low_s16(inputs[first + 2 * at]), factor);
            high = vmlal_high_n_s16(high, inputs[first + 2 * at], factor);
        }
        (low, high)
    };
    let narrowed = |low, high| {
        vqmovn_high_s32(
            vqmovn_s32(vshrq_n_s32::<SHIFT>(low)),
            vshrq_n_s32::<SHIFT>(high),
        )
    };
    let mut outputs = inputs;
    for at in 0..SIDE / 2 {
        let even = mix((level << SHIFT) + (1 << (SHIFT - 1)), 0, EVEN[at]);
        let odd = mix(0, 1, ODD[at]);
        outputs[at] = narrowed(vaddq_s32(even.0, odd.0), vaddq_s32(even.1, odd.1));
        outputs[7 - at] = narrowed(vsubq_s32(even.0, odd.0), vsubq_s32(even.1, odd.1));
    }
    outputs
}

/// Interleaving the two halves rotates the six bits of a value's index by one, so three rounds swap
/// its row and its column.
#[inline]
#[target_feature(enable = "neon")]
fn transposed(mut vectors: Vectors) -> Vectors {
    for _ in 0..3 {
        let before = vectors;
        for at in 0..SIDE / 2 {
            vectors[2 * at] = vzip1q_s16(before[at], before[at + 4]);
            vectors[2 * at + 1] = vzip2q_s16(before[at], before[at + 4]);
        }
    }
    vectors
}
