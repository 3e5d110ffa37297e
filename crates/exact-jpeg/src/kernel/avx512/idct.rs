//! The IDCT of a block in two vectors. Each pass starts with a permutation, which undoes the zigzag
//! or transposes, and gives each line 64 bits of its even inputs and 64 bits of its odd ones.

use std::arch::x86_64::*;

use crate::block::{Block, BlockRow, Quantisers, ZIGZAG};
use crate::kernel::scalar::{FIRST_SHIFT, SECOND_SHIFT};
use crate::kernel::simd::{EVEN, ODD, TOO_LARGE, cast, for_pairs};

type Halves = [__m512i; 2];

/// Where a pass leaves an output of a line, among 64 values.
const fn place(line: usize, output: usize) -> usize {
    let folded = if output < 4 { output } else { 7 - output };
    output / 4 * 32 + line / 2 * 8 + folded / 2 * 4 + line % 2 * 2 + folded % 2
}

/// Which input of its line belongs at `at`, among 32 even ones and then 32 odd ones.
const fn input(at: usize) -> usize {
    at % 4 * 2 + at / 32
}

const COLUMNS: Halves = cast::<[i16; 64], _>(table!(|at| ZIGZAG[input(at)][at % 32 / 4] as i16));
const ROWS: Halves = cast::<[i16; 64], _>(table!(|at| place(input(at), at % 32 / 4) as i16));

/// From the packed outputs of the second pass to two rows in each 128 bits.
const SAMPLES: __m512i = cast::<[u8; 64], _>(table!(|at| {
    let place = place(at / 8 % 2, at % 8);
    (place / 32 * 8 + place % 32) as u8
}));

/// A line's two 32-bit lanes sum the outputs `first` and `first + 1`. Each takes its own two inputs
/// with the first vector, and the other lane's with the second.
const fn factors(matrix: [[i16; 4]; 4], first: usize) -> Halves {
    cast::<[i16; 64], _>(table!(|at| {
        let (lane, swapped) = (at / 2 % 2, at / 32);
        matrix[first + lane][2 * (lane ^ swapped) + at % 2]
    }))
}

const FACTORS: [[Halves; 2]; 2] = table!(|half| [factors(EVEN, 2 * half), factors(ODD, 2 * half)]);

#[target_feature(enable = "avx512bw,avx512vnni")]
pub(super) fn run(
    blocks: BlockRow,
    quantisers: &Quantisers,
    out: &mut [u8],
    stride: usize,
) -> bool {
    let quantisers: Halves = cast(*quantisers);
    let mut sizes = _mm512_setzero_si512();
    for_pairs(blocks, out, stride, |left, right| {
        let left = transform(left, quantisers, &mut sizes);
        let right = transform(right, quantisers, &mut sizes);
        let even: [[u8; 16]; 4] = cast(_mm512_unpacklo_epi64(left, right));
        let odd: [[u8; 16]; 4] = cast(_mm512_unpackhi_epi64(left, right));
        [
            even[0], odd[0], even[1], odd[1], even[2], odd[2], even[3], odd[3],
        ]
    });
    _mm512_test_epi16_mask(sizes, _mm512_set1_epi16(-TOO_LARGE)) == 0
}

/// A block's samples, row by row. `sizes` gathers the bits of the magnitudes between the passes.
#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn transform(block: &Block, quantisers: Halves, sizes: &mut __m512i) -> __m512i {
    let [low, high]: Halves = cast(*block);
    let dequantised = [
        _mm512_mullo_epi16(low, quantisers[0]),
        _mm512_mullo_epi16(high, quantisers[1]),
    ];
    let [a, b] = pass::<{ FIRST_SHIFT as u32 }>(dequantised, COLUMNS, 0);
    *sizes = _mm512_or_si512(
        *sizes,
        _mm512_or_si512(_mm512_abs_epi16(a), _mm512_abs_epi16(b)),
    );
    let [a, b] = pass::<{ SECOND_SHIFT as u32 }>([a, b], ROWS, 128);
    _mm512_shuffle_epi8(_mm512_packus_epi16(a, b), SAMPLES)
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn pass<const SHIFT: u32>([a, b]: Halves, order: Halves, level: i32) -> Halves {
    let start = _mm512_set1_epi32((level << SHIFT) + (1 << (SHIFT - 1)));
    let (even, odd) = (
        _mm512_permutex2var_epi16(a, order[0], b),
        _mm512_permutex2var_epi16(a, order[1], b),
    );
    let swapped = |inputs| _mm512_shuffle_epi32::<0b10_11_00_01>(inputs);
    let outputs = |[by_even, by_odd]: [Halves; 2]| {
        let evens = _mm512_dpwssd_epi32(start, even, by_even[0]);
        let evens = _mm512_dpwssd_epi32(evens, swapped(even), by_even[1]);
        let odds = _mm512_dpwssd_epi32(_mm512_madd_epi16(odd, by_odd[0]), swapped(odd), by_odd[1]);
        (
            _mm512_srai_epi32::<SHIFT>(_mm512_add_epi32(evens, odds)),
            _mm512_srai_epi32::<SHIFT>(_mm512_sub_epi32(evens, odds)),
        )
    };
    let (outer, inner) = (outputs(FACTORS[0]), outputs(FACTORS[1]));
    [
        _mm512_packs_epi32(outer.0, inner.0),
        _mm512_packs_epi32(outer.1, inner.1),
    ]
}
