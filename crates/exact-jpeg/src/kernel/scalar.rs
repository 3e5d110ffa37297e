//! The definitions.
//!
//! The IDCT is libjpeg's `islow`. No encoder's blocks overflow it, but those of a damaged file can,
//! and there libjpeg-turbo's C and SIMD code disagree. This is its AVX2 code's arithmetic, which
//! Pillow runs on x86-64: some sums wrap at 16 bits, and the results of a pass saturate.

use std::array;

use super::{Chroma, Halved};
use crate::block::{Block, BlockRow, Quantisers, SIDE, ZIGZAG};

/// The fractional bits that the pass down the columns drops, and the pass along the rows.
pub(super) const FIRST_SHIFT: i32 = 11;
pub(super) const SECOND_SHIFT: i32 = 18;

pub(super) fn idct(blocks: BlockRow, quantisers: &Quantisers, out: &mut [u8], stride: usize) {
    for (index, block) in blocks.enumerate() {
        let columns = columns(block, quantisers);
        for row in 0..SIDE {
            let samples = pass(columns.map(|column| column[row]), SECOND_SHIFT);
            let samples = samples.map(|sample| (sample.clamp(-128, 127) + 128) as u8);
            out[row * stride + SIDE * index..][..SIDE].copy_from_slice(&samples);
        }
    }
}

fn columns(block: &Block, quantisers: &Quantisers) -> [[i16; SIDE]; SIDE] {
    let dequantised = |at: usize| block[at].wrapping_mul(quantisers[at] as i16);
    let is_flat = ZIGZAG[1..].as_flattened().iter().all(|&at| block[at] == 0);
    array::from_fn(|column| match is_flat {
        // The same as the pass, but that it wraps.
        true => [dequantised(ZIGZAG[0][column]) << 2; SIDE],
        false => pass(ZIGZAG.map(|row| dequantised(row[column])), FIRST_SHIFT),
    })
}

/// The transform of one line, with factors of 13 fractional bits.
#[inline(always)]
fn pass(x: [i16; SIDE], shift: i32) -> [i16; SIDE] {
    let mix = |a: i16, by_a: i32, b: i16, by_b: i32| i32::from(a) * by_a + i32::from(b) * by_b;
    let [sum, difference] = [x[0].wrapping_add(x[4]), x[0].wrapping_sub(x[4])]
        .map(|value| (i32::from(value) << 13) + (1 << (shift - 1)));
    let (outer, inner) = (mix(x[2], 10703, x[6], 4433), mix(x[2], 4433, x[6], -10704));
    let even = [
        sum + outer,
        difference + inner,
        difference - inner,
        sum - outer,
    ];

    let (late, early) = (x[3].wrapping_add(x[7]), x[1].wrapping_add(x[5]));
    let shared = [mix(late, 9633, early, 6437), mix(late, -6436, early, 9633)];
    let odd = [
        shared[0] + mix(x[1], 4926, x[7], -7373),
        shared[1] + mix(x[3], 4177, x[5], -20995),
        shared[0] + mix(x[3], -20995, x[5], -4176),
        shared[1] + mix(x[1], -7373, x[7], -4927),
    ];
    array::from_fn(|at| {
        let value = match at {
            0..4 => even[at].wrapping_add(odd[at]),
            _ => even[7 - at].wrapping_sub(odd[7 - at]),
        };
        (value >> shift).clamp(i16::MIN.into(), i16::MAX.into()) as i16
    })
}

impl Halved<'_> {
    /// The value at pixel `x`: on each axis, three parts of the nearest sample and one of the next.
    #[inline]
    pub fn at(&self, x: usize) -> u8 {
        let column = |at: usize| 3 * u16::from(self.near[at]) + u16::from(self.far[at]);
        let (nearest, next) = (x / 2 + 1, x / 2 + 2 * (x % 2));
        ((3 * column(nearest) + column(next) + u16::from(self.biases[x % 2])) / 16) as u8
    }
}

pub(super) fn ycc(luma: &[u8], chroma: Chroma, out: &mut [u8]) {
    for (x, pixel) in out.as_chunks_mut().0.iter_mut().enumerate() {
        *pixel = match chroma {
            Chroma::Full([blue, red]) => rgb(luma[x], blue[x], red[x]),
            Chroma::Halved([blue, red]) => rgb(luma[x], blue.at(x), red.at(x)),
        };
    }
}

/// The JFIF conversion, with factors of 16 fractional bits.
#[inline]
pub(crate) fn rgb(luma: u8, blue: u8, red: u8) -> [u8; 3] {
    let (blue, red) = (i32::from(blue) - 128, i32::from(red) - 128);
    [91_881 * red, -22_554 * blue - 46_802 * red, 116_130 * blue]
        .map(|shift| (i32::from(luma) + ((shift + 0x8000) >> 16)).clamp(0, 255) as u8)
}
