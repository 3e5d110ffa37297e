//! The IDCT of two blocks at once, one in each 128 bits.
//!
//! A pass takes four lines at a time, each in a 32-bit lane, as four vectors of two inputs.

use std::arch::x86_64::*;

use crate::block::{Block, BlockRow, Quantisers, SIDE, ZIGZAG};
use crate::kernel::scalar::{FIRST_SHIFT, SECOND_SHIFT};
use crate::kernel::simd::{EVEN, Lines, ODD, TOO_LARGE, cast, for_pairs};

/// The inputs of a line in the order in which a pass takes them. The first pass has its columns in
/// this order too, so that its outputs are already in pairs for the second.
const ORDER: [usize; SIDE] = [0, 4, 2, 6, 1, 3, 5, 7];

/// For each input vector of the first pass, the shuffle that takes its share from each eight
/// coefficients. About half of them take nothing, and are compiled away.
const SHARES: [[__m256i; SIDE]; SIDE] = cast::<[u8; 2048], _>(table!(|at| {
    let (vector, source, value) = (at / 256, at / 32 % 8, at % 16 / 2);
    let (row, column) = (vector % 4 * 2 + value % 2, vector / 4 * 4 + value / 2);
    match ZIGZAG[ORDER[row]][ORDER[column]] {
        index if index / 8 == source => (index % 8 * 2 + at % 2) as u8,
        _ => 0x80,
    }
}));

/// Transposes 4x4 bytes.
const TRANSPOSE: __m256i = cast::<[u8; 32], _>(table!(|at| (at % 4 * 4 + at % 16 / 4) as u8));

#[target_feature(enable = "avx2")]
pub(super) fn run(
    blocks: BlockRow,
    quantisers: &Quantisers,
    out: &mut [u8],
    stride: usize,
) -> bool {
    let quantisers = side_by_side(cast(*quantisers), cast(*quantisers));
    let mut sizes = _mm256_setzero_si256();
    for_pairs(blocks, out, stride, |left, right| {
        transform(left, right, &quantisers, &mut sizes)
    });
    _mm256_testz_si256(sizes, _mm256_set1_epi16(-TOO_LARGE)) == 1
}

#[inline]
#[target_feature(enable = "avx2")]
fn side_by_side(left: [__m128i; SIDE], right: [__m128i; SIDE]) -> [__m256i; SIDE] {
    let mut both = [_mm256_setzero_si256(); SIDE];
    for at in 0..SIDE {
        both[at] = _mm256_setr_m128i(left[at], right[at]);
    }
    both
}

/// `sizes` gathers the bits of the magnitudes between the passes.
#[inline]
#[target_feature(enable = "avx2")]
fn transform(
    left: &Block,
    right: &Block,
    quantisers: &[__m256i; SIDE],
    sizes: &mut __m256i,
) -> Lines {
    let mut sources = side_by_side(cast(*left), cast(*right));
    for (source, quantisers) in sources.iter_mut().zip(quantisers) {
        *source = _mm256_mullo_epi16(*source, *quantisers);
    }
    macro_rules! inputs {
        ($($vector:literal)*) => { [$(gathered::<$vector>(&sources)),*] };
    }
    let evens = pass::<FIRST_SHIFT>(inputs!(0 1 2 3), 0);
    let odds = pass::<FIRST_SHIFT>(inputs!(4 5 6 7), 0);
    let mut rows = evens;
    for (row, odds) in rows.iter_mut().zip(odds) {
        *row = _mm256_packs_epi32(*row, odds);
        *sizes = _mm256_or_si256(*sizes, _mm256_abs_epi16(*row));
    }
    let mut lines = [[[0_u8; 16]; 4]; 2];
    for (lines, rows) in lines.iter_mut().zip(rows.as_chunks().0) {
        *lines = four_rows(*rows);
    }
    cast(lines)
}

#[inline]
#[target_feature(enable = "avx2")]
fn gathered<const VECTOR: usize>(sources: &[__m256i; SIDE]) -> __m256i {
    let mut inputs = _mm256_setzero_si256();
    for (source, share) in sources.iter().zip(const { SHARES[VECTOR] }) {
        inputs = _mm256_or_si256(inputs, _mm256_shuffle_epi8(*source, share));
    }
    inputs
}

/// The second pass.
#[inline]
#[target_feature(enable = "avx2")]
fn four_rows([a, b, c, d]: [__m256i; 4]) -> [[u8; 16]; 4] {
    let low = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
    let high = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
    let inputs = [
        _mm256_unpacklo_epi64(low.0, low.1),
        _mm256_unpackhi_epi64(low.0, low.1),
        _mm256_unpacklo_epi64(high.0, high.1),
        _mm256_unpackhi_epi64(high.0, high.1),
    ];
    let columns = pass::<SECOND_SHIFT>(inputs, 128);
    let four_columns = |first: usize| {
        let two = |first: usize| _mm256_packs_epi32(columns[first], columns[first + 1]);
        _mm256_shuffle_epi8(_mm256_packus_epi16(two(first), two(first + 2)), TRANSPOSE)
    };
    let (left, right) = (four_columns(0), four_columns(4));
    let joined = |rows| _mm256_permute4x64_epi64::<0b11_01_10_00>(rows);
    cast([
        joined(_mm256_unpacklo_epi32(left, right)),
        joined(_mm256_unpackhi_epi32(left, right)),
    ])
}

/// The eight outputs of four lines.
#[inline]
#[target_feature(enable = "avx2")]
fn pass<const SHIFT: i32>(inputs: [__m256i; 4], level: i32) -> [__m256i; SIDE] {
    let start = _mm256_set1_epi32((level << SHIFT) + (1 << (SHIFT - 1)));
    let mix = |pair: usize, factors: [i16; 2]| _mm256_madd_epi16(inputs[pair], cast([factors; 8]));
    let mut outputs = [start; SIDE];
    for (at, [by0, by2, by4, by6]) in EVEN[..2].iter().copied().enumerate() {
        // The other two rows of the even matrix only differ from these in their signs.
        let (level, tilt) = (
            _mm256_add_epi32(start, mix(0, [by0, by4])),
            mix(1, [by2, by6]),
        );
        for (at, even) in [
            (at, _mm256_add_epi32(level, tilt)),
            (3 - at, _mm256_sub_epi32(level, tilt)),
        ] {
            let [by1, by3, by5, by7] = ODD[at];
            let odd = _mm256_add_epi32(mix(2, [by1, by3]), mix(3, [by5, by7]));
            outputs[at] = _mm256_srai_epi32::<SHIFT>(_mm256_add_epi32(even, odd));
            outputs[7 - at] = _mm256_srai_epi32::<SHIFT>(_mm256_sub_epi32(even, odd));
        }
    }
    outputs
}
