//! Upsampling and colour conversion of 16 pixels, in two vectors of eight.

use std::arch::aarch64::*;

use crate::kernel::simd::{
    BLUE_BY_BLUE, GREEN_BY_BLUE, GREEN_BY_RED, RED_BY_RED, bytes_at, cast, for_pixels,
};
use crate::kernel::{Chroma, Halved};

#[target_feature(enable = "neon")]
pub(super) fn run(luma: &[u8], chroma: Chroma, out: &mut [u8]) {
    match chroma {
        Chroma::Full([blue, red]) => for_pixels(out, |x| {
            convert(
                widened(luma, x, 0),
                widened(blue, x, 128),
                widened(red, x, 128),
            )
        }),
        Chroma::Halved([blue, red]) => for_pixels(out, |x| {
            convert(widened(luma, x, 0), upsampled(blue, x), upsampled(red, x))
        }),
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn widened(line: &[u8], x: usize, centre: u8) -> [int16x8_t; 2] {
    let [low, high]: [uint8x8_t; 2] = cast(bytes_at::<16>(line, x));
    let centred = |bytes| vreinterpretq_s16_u16(vsubl_u8(bytes, vdup_n_u8(centre)));
    [centred(low), centred(high)]
}

#[inline]
#[target_feature(enable = "neon")]
fn upsampled(Halved { near, far, biases }: Halved, x: usize) -> [int16x8_t; 2] {
    let columns = |offset: usize| {
        let load = |line| cast(bytes_at::<8>(line, x / 2 + offset));
        vreinterpretq_s16_u16(vmlal_u8(vmovl_u8(load(far)), load(near), vdup_n_u8(3)))
    };
    let pixels = |odd: usize| {
        let bias = vdupq_n_s16(i16::from(biases[odd]) - 16 * 128);
        vshrq_n_s16::<4>(vaddq_s16(
            vmlaq_n_s16(bias, columns(1), 3),
            columns(2 * odd),
        ))
    };
    let (even, odd) = (pixels(0), pixels(1));
    [vzip1q_s16(even, odd), vzip2q_s16(even, odd)]
}

#[inline]
#[target_feature(enable = "neon")]
fn convert(luma: [int16x8_t; 2], blue: [int16x8_t; 2], red: [int16x8_t; 2]) -> [u8; 48] {
    let (low, high) = (rgb(luma[0], blue[0], red[0]), rgb(luma[1], blue[1], red[1]));
    let channel = |index: usize| vqmovun_high_s16(vqmovun_s16(low[index]), high[index]);
    let mut pixels = [0; 48];
    // SAFETY: the store writes three vectors of 16 bytes, which `pixels` has room for.
    unsafe {
        vst3q_u8(
            pixels.as_mut_ptr(),
            uint8x16x3_t(channel(0), channel(1), channel(2)),
        )
    };
    pixels
}

#[inline]
#[target_feature(enable = "neon")]
fn rgb(luma: int16x8_t, blue: int16x8_t, red: int16x8_t) -> [int16x8_t; 3] {
    let scaled = |chroma, by| vaddq_s16(chroma, vqrdmulhq_n_s16(chroma, by));
    let low = vmlal_n_s16(
        vmull_n_s16(vget_low_s16(blue), GREEN_BY_BLUE),
        vget_low_s16(red),
        GREEN_BY_RED,
    );
    let high = vmlal_high_n_s16(vmull_high_n_s16(blue, GREEN_BY_BLUE), red, GREEN_BY_RED);
    let green = vrshrn_high_n_s32::<15>(vrshrn_n_s32::<15>(low), high);
    [
        vaddq_s16(luma, scaled(red, RED_BY_RED)),
        vaddq_s16(luma, green),
        vaddq_s16(luma, scaled(blue, BLUE_BY_BLUE)),
    ]
}
