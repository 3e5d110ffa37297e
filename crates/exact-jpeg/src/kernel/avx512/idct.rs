//! The IDCT of a block in two vectors. Each pass starts with a permutation, which undoes the zigzag
//! or transposes, and gives each line 64 bits of its even inputs and 64 bits of its odd ones.

use std::arch::x86_64::*;

use crate::block::{Block, BlockRow, Quantisers, ZIGZAG};
use crate::kernel::scalar::{FIRST_SHIFT, SECOND_SHIFT};
use crate::kernel::simd::{EVEN, ODD, TOO_LARGE, cast, for_pairs};

type Halves = [__m512i; 2];

/// Which input of its line belongs at `at`, among 32 even ones and then 32 odd ones.
const fn input(at: usize) -> usize {
    at % 4 * 2 + at / 32
}

/// Where a pass leaves an output: in which of [`pass`]'s pairs, which vector of it, and which of
/// the line's two lanes.
const fn output(index: usize) -> (usize, usize, usize) {
    let folded = if index < 4 { index } else { 7 - index };
    (index / 4, folded / 2, folded % 2)
}

const COLUMNS: Halves = cast::<[i16; 64], _>(table!(|at| ZIGZAG[input(at)][at % 32 / 4] as i16));

/// From the first pass's outputs, each pair packed into one vector.
const ROWS: Halves = cast::<[i16; 64], _>(table!(|at| {
    let (column, (pair, vector, lane)) = (input(at), output(at % 32 / 4));
    (pair * 32 + column / 2 * 8 + vector * 4 + column % 2 * 2 + lane) as i16
}));

/// From a pair of the second pass's outputs, the upper 16 bits of four columns of each row.
const SAMPLES: Halves = cast::<[i16; 64], _>(table!(|at| {
    let (row, (_, vector, lane)) = (at % 32 / 4, output(at / 32 * 4 + at % 4));
    (vector * 32 + row * 4 + lane * 2 + 1) as i16
}));

/// From two blocks' bytes to lines of both, four samples at a time.
const LINES: Halves = cast::<[i32; 32], _>(table!(|at| {
    let (row, block, half) = (at / 4, at / 2 % 2, at % 2);
    (block * 16 + row / 2 * 4 + half * 2 + row % 2) as i32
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
        // Both blocks go through each stage together, since one alone would leave the CPU waiting.
        let (left, right) = (columns(left, quantisers), columns(right, quantisers));
        for half in [left, right].as_flattened() {
            sizes = _mm512_or_si512(sizes, _mm512_abs_epi16(*half));
        }
        let (left, right) = (rows(left), rows(right));
        let (left, right) = (
            _mm512_packus_epi16(left[0], left[1]),
            _mm512_packus_epi16(right[0], right[1]),
        );
        let four_rows = |order| _mm512_permutex2var_epi32(left, order, right);
        cast([four_rows(LINES[0]), four_rows(LINES[1])])
    });
    _mm512_test_epi16_mask(sizes, _mm512_set1_epi16(-TOO_LARGE)) == 0
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn columns(block: &Block, quantisers: Halves) -> Halves {
    let [low, high]: Halves = cast(*block);
    let dequantised = [
        _mm512_mullo_epi16(low, quantisers[0]),
        _mm512_mullo_epi16(high, quantisers[1]),
    ];
    let [top, bottom] = pass(dequantised, COLUMNS, 1 << (FIRST_SHIFT - 1));
    let shifted = |sums| _mm512_srai_epi32::<{ FIRST_SHIFT as u32 }>(sums);
    let packed = |[a, b]: Halves| _mm512_packs_epi32(shifted(a), shifted(b));
    [packed(top), packed(bottom)]
}

/// The left and the right four samples of each row, not yet clamped.
#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn rows(columns: Halves) -> Halves {
    let sums = pass(
        columns,
        ROWS,
        (128 << SECOND_SHIFT) + (1 << (SECOND_SHIFT - 1)),
    );
    let half = |at: usize| {
        let upper = _mm512_permutex2var_epi16(sums[at][0], SAMPLES[at], sums[at][1]);
        _mm512_srai_epi16::<{ SECOND_SHIFT as u32 - 16 }>(upper)
    };
    [half(0), half(1)]
}

/// The sums, from `start`, for the outputs 0 to 3 of each line, and for 7 to 4.
#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn pass([a, b]: Halves, order: Halves, start: i32) -> [Halves; 2] {
    let (even, odd) = (
        _mm512_permutex2var_epi16(a, order[0], b),
        _mm512_permutex2var_epi16(a, order[1], b),
    );
    let swapped = |inputs| _mm512_shuffle_epi32::<0b10_11_00_01>(inputs);
    let outputs = |[by_even, by_odd]: [Halves; 2]| {
        let evens = _mm512_dpwssd_epi32(_mm512_set1_epi32(start), even, by_even[0]);
        let evens = _mm512_dpwssd_epi32(evens, swapped(even), by_even[1]);
        let odds = _mm512_dpwssd_epi32(_mm512_madd_epi16(odd, by_odd[0]), swapped(odd), by_odd[1]);
        (_mm512_add_epi32(evens, odds), _mm512_sub_epi32(evens, odds))
    };
    let (outer, inner) = (outputs(FACTORS[0]), outputs(FACTORS[1]));
    [[outer.0, inner.0], [outer.1, inner.1]]
}
