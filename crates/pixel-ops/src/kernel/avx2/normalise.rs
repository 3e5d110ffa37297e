//! Levels by arithmetic, which is several times faster than gathering them from the table.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use crate::buffer::blank::copy;
use crate::element::Values;
use crate::levels::{Factor, Formula};

/// The values written at once, and the fewest that [`run`] takes.
pub(super) const RUN: usize = 8;
/// How many bytes beyond those being written are fetched into the cache.
const AHEAD: usize = 2048;

#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn run(bytes: &[u8], formula: &Formula, out: Values) {
    match out {
        Values::U8(out) => copy(bytes, out),
        Values::F32(out) => each_run(bytes, formula, out, |levels, out| {
            // SAFETY: `out` is eight values of 32 bits.
            unsafe { _mm256_storeu_ps(out.as_mut_ptr().cast(), levels) }
        }),
        Values::F16(out) => each_run(bytes, formula, out, |levels, out| {
            let rounded = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(levels);
            // SAFETY: `out` is eight values of 16 bits, and any bits are a value.
            unsafe { _mm_storeu_si128(out.as_mut_ptr().cast(), rounded) }
        }),
        Values::Bf16(out) => each_run(bytes, formula, out, |levels, out| {
            // SAFETY: `out` is eight values of 16 bits, and any bits are a value.
            unsafe { _mm_storeu_si128(out.as_mut_ptr().cast(), to_bf16(levels)) }
        }),
    }
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn each_run<T>(
    bytes: &[u8],
    formula: &Formula,
    out: &mut [MaybeUninit<T>],
    store: impl Fn(__m256, &mut [MaybeUninit<T>; RUN]),
) {
    let formula = *formula;
    let rescales = formula.scale != Factor::new(1.0);
    let levels = |bytes: &[u8; RUN]| {
        let bytes = _mm_cvtsi64_si128(i64::from_le_bytes(*bytes));
        let bytes = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes));
        let scaled = match rescales {
            true => times(bytes, formula.scale),
            false => bytes,
        };
        let centred = _mm256_sub_ps(scaled, _mm256_set1_ps(formula.mean));
        times(centred, formula.inverse_std)
    };
    let (runs, left_over) = bytes.as_chunks();
    for (bytes, out) in runs.iter().zip(out.as_chunks_mut().0) {
        // A tile is written a row at a time, in turn with others, which the CPU does not foresee.
        _mm_prefetch::<_MM_HINT_T0>(out.as_ptr().cast::<i8>().wrapping_add(AHEAD));
        store(levels(bytes), out);
    }
    // The last run overlaps the one before it instead of being short.
    if let ([_, ..], Some(bytes), Some(out)) = (left_over, bytes.last_chunk(), out.last_chunk_mut())
    {
        store(levels(bytes), out);
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn times(values: __m256, Factor { most, rest }: Factor) -> __m256 {
    let small = _mm256_mul_ps(values, _mm256_set1_ps(rest));
    _mm256_fmadd_ps(values, _mm256_set1_ps(most), small)
}

/// Rounds finite values to nearest, ties to even.
#[inline]
#[target_feature(enable = "avx2")]
fn to_bf16(values: __m256) -> __m128i {
    let bits = _mm256_castps_si256(values);
    let odd = _mm256_and_si256(_mm256_srli_epi32::<16>(bits), _mm256_set1_epi32(1));
    let nudge = _mm256_add_epi32(odd, _mm256_set1_epi32(0x7fff));
    let rounded = _mm256_srli_epi32::<16>(_mm256_add_epi32(bits, nudge));
    _mm_packus_epi32(
        _mm256_castsi256_si128(rounded),
        _mm256_extracti128_si256::<1>(rounded),
    )
}
