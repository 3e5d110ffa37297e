//! Upsampling and colour conversion of 32 pixels: the even ones in one vector, the odd in another.

use std::arch::x86_64::*;

use crate::kernel::simd::{
    BLUE_BY_BLUE, GREEN_BY_BLUE, GREEN_BY_RED, RED_BY_RED, bytes_at, cast, dealt, for_pixels,
};
use crate::kernel::{Chroma, Halved};

/// For even and for odd pixels, the nearest sample and the next one.
const NEIGHBOURS: [__m256i; 2] = cast::<[u8; 64], _>(table!(|at| {
    let (sample, odd) = (at % 16 / 2, at / 32);
    (if at.is_multiple_of(2) {
        sample + 1
    } else {
        sample + 2 * odd
    }) as u8
}));

/// For each third of the RGB of 16 pixels, the shuffle that takes its share from each channel.
const SHARES: [[__m256i; 3]; 3] = cast::<[u8; 288], _>(table!(|at| {
    let (byte, channel) = (at / 96 * 16 + at % 16, at / 32 % 3);
    if byte % 3 == channel {
        dealt(byte) as u8
    } else {
        0x80
    }
}));

#[target_feature(enable = "avx2")]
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
#[target_feature(enable = "avx2")]
fn widened(line: &[u8], x: usize, centre: i16) -> [__m256i; 2] {
    let (bytes, centre) = (cast(bytes_at::<32>(line, x)), _mm256_set1_epi16(centre));
    [
        _mm256_sub_epi16(_mm256_and_si256(bytes, _mm256_set1_epi16(0xff)), centre),
        _mm256_sub_epi16(_mm256_srli_epi16::<8>(bytes), centre),
    ]
}

#[inline]
#[target_feature(enable = "avx2")]
fn upsampled(Halved { near, far, biases }: Halved, x: usize) -> [__m256i; 2] {
    // The upper half of the pixels starts eight samples on.
    let load = |line| _mm256_permute4x64_epi64::<0b10_01_01_00>(cast(bytes_at::<32>(line, x / 2)));
    let (near, far) = (load(near), load(far));
    let pixels = |odd: usize| {
        let weighed = |line, weights| {
            let pairs = _mm256_shuffle_epi8(line, NEIGHBOURS[odd]);
            _mm256_maddubs_epi16(pairs, _mm256_set1_epi16(i16::from_le_bytes(weights)))
        };
        let sum = _mm256_add_epi16(weighed(near, [9, 3]), weighed(far, [3, 1]));
        let bias = _mm256_set1_epi16(i16::from(biases[odd]) - 16 * 128);
        _mm256_srai_epi16::<4>(_mm256_add_epi16(sum, bias))
    };
    [pixels(0), pixels(1)]
}

#[inline]
#[target_feature(enable = "avx2")]
fn convert(luma: [__m256i; 2], blue: [__m256i; 2], red: [__m256i; 2]) -> [u8; 96] {
    let (even, odd) = (rgb(luma[0], blue[0], red[0]), rgb(luma[1], blue[1], red[1]));
    let third = |shares: [__m256i; 3]| {
        let share =
            |at: usize| _mm256_shuffle_epi8(_mm256_packus_epi16(even[at], odd[at]), shares[at]);
        _mm256_or_si256(_mm256_or_si256(share(0), share(1)), share(2))
    };
    let (a, b, c) = (third(SHARES[0]), third(SHARES[1]), third(SHARES[2]));
    cast([
        _mm256_permute2x128_si256::<0x20>(a, b),
        _mm256_blend_epi32::<0xf0>(c, a),
        _mm256_permute2x128_si256::<0x31>(b, c),
    ])
}

#[inline]
#[target_feature(enable = "avx2")]
fn rgb(luma: __m256i, blue: __m256i, red: __m256i) -> [__m256i; 3] {
    let scaled =
        |chroma, by| _mm256_add_epi16(chroma, _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16(by)));
    let green = |pairs| {
        let sums = _mm256_madd_epi16(pairs, cast([[GREEN_BY_BLUE, GREEN_BY_RED]; 8]));
        _mm256_srai_epi32::<15>(_mm256_add_epi32(sums, _mm256_set1_epi32(1 << 14)))
    };
    let green = _mm256_packs_epi32(
        green(_mm256_unpacklo_epi16(blue, red)),
        green(_mm256_unpackhi_epi16(blue, red)),
    );
    [
        _mm256_add_epi16(luma, scaled(red, RED_BY_RED)),
        _mm256_add_epi16(luma, green),
        _mm256_add_epi16(luma, scaled(blue, BLUE_BY_BLUE)),
    ]
}
