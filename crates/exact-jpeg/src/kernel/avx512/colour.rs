//! Upsampling and colour conversion of 64 pixels: the even ones in one vector, the odd in another.

use std::arch::x86_64::*;

use crate::kernel::simd::{
    BLUE_BY_BLUE, GREEN_BY_BLUE, GREEN_BY_RED, RED_BY_RED, bytes_at, cast, dealt, for_pixels,
};
use crate::kernel::{Chroma, Halved};

/// For each sample: the one before it, itself and the one after it, each from both lines.
const COLUMNS: [__m512i; 3] =
    cast::<[u8; 192], _>(table!(|at| (at % 64 / 2 + at / 64 + at % 2 * 64) as u8));

/// The upper halves of the 32-bit lanes of two vectors, in the order before they were unpacked.
const UPPER_HALVES: __m512i = cast::<[i16; 32], _>(table!(|at| (at / 8 * 8
    + at % 4 * 2
    + 1
    + at / 4 % 2 * 32) as i16));

/// For each byte of RGB, its place in its channel. Green follows red.
const PLACES: [__m512i; 3] = cast::<[u8; 192], _>(table!(|at| (dealt(at) + at % 3 % 2 * 64) as u8));
/// A bit for every third byte.
const THIRDS: u64 = 0x9249_2492_4924_9249;

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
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
#[target_feature(enable = "avx512bw")]
fn widened(line: &[u8], x: usize, centre: i16) -> [__m512i; 2] {
    let (bytes, centre) = (cast(bytes_at::<64>(line, x)), _mm512_set1_epi16(centre));
    [
        _mm512_sub_epi16(_mm512_and_si512(bytes, _mm512_set1_epi16(0xff)), centre),
        _mm512_sub_epi16(_mm512_srli_epi16::<8>(bytes), centre),
    ]
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn upsampled(Halved { near, far, biases }: Halved, x: usize) -> [__m512i; 2] {
    let (near, far) = (
        cast(bytes_at::<64>(near, x / 2)),
        cast(bytes_at::<64>(far, x / 2)),
    );
    let column = |offset: usize, weights| {
        let pairs = _mm512_permutex2var_epi8(near, COLUMNS[offset], far);
        _mm512_maddubs_epi16(pairs, _mm512_set1_epi16(i16::from_le_bytes(weights)))
    };
    let pixels = |odd: usize| {
        let sum = _mm512_add_epi16(column(1, [9, 3]), column(2 * odd, [3, 1]));
        let bias = _mm512_set1_epi16(i16::from(biases[odd]) - 16 * 128);
        _mm512_srai_epi16::<4>(_mm512_add_epi16(sum, bias))
    };
    [pixels(0), pixels(1)]
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
fn convert(luma: [__m512i; 2], blue: [__m512i; 2], red: [__m512i; 2]) -> [u8; 192] {
    let (even, odd) = (rgb(luma[0], blue[0], red[0]), rgb(luma[1], blue[1], red[1]));
    let channel = |index: usize| _mm512_packus_epi16(even[index], odd[index]);
    let (red, green, blue) = (channel(0), channel(1), channel(2));
    let third = |index: usize| {
        let two = _mm512_permutex2var_epi8(red, PLACES[index], green);
        _mm512_mask_permutexvar_epi8(two, THIRDS << (2 - index), PLACES[index], blue)
    };
    cast([third(0), third(1), third(2)])
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn rgb(luma: __m512i, blue: __m512i, red: __m512i) -> [__m512i; 3] {
    let scaled =
        |chroma, by| _mm512_add_epi16(chroma, _mm512_mulhrs_epi16(chroma, _mm512_set1_epi16(by)));
    // With 16 fractional bits a sum needs no shift. Red's factor then only fits with 1 added.
    let green = |pairs| {
        let factors = cast([[2 * GREEN_BY_BLUE, GREEN_BY_RED.wrapping_mul(2)]; 16]);
        _mm512_dpwssd_epi32(_mm512_set1_epi32(1 << 15), pairs, factors)
    };
    let (low, high) = (
        _mm512_unpacklo_epi16(blue, red),
        _mm512_unpackhi_epi16(blue, red),
    );
    let green = _mm512_permutex2var_epi16(green(low), UPPER_HALVES, green(high));
    let green = _mm512_sub_epi16(green, red);
    [
        _mm512_add_epi16(luma, scaled(red, RED_BY_RED)),
        _mm512_add_epi16(luma, green),
        _mm512_add_epi16(luma, scaled(blue, BLUE_BY_BLUE)),
    ]
}
