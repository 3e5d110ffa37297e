//! The two resampling passes for x86-64 CPUs with AVX-512, VBMI and VNNI.
#![allow(unsafe_code)]

mod horizontal;
mod vertical;

use std::arch::x86_64::*;

pub(super) use self::horizontal::Scratch;
use super::avx2::Avx2;
use super::{Lines, Strip, Taps, Window};

/// The bytes in a vector.
const LANES: usize = 64;

/// Proof that the CPU has AVX-512 F, BW, VBMI and VNNI: only `detect` can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Avx512(Avx2);

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vnni");
        Avx2::detect().filter(|_| found).map(Self)
    }

    /// For the kernels that wait on memory, and gain nothing from longer vectors.
    pub fn avx2(self) -> Avx2 {
        self.0
    }

    pub fn horizontal(
        self,
        source: Strip,
        taps: &Taps,
        scratch: &mut Scratch,
        out: &mut [u8],
        pitch: usize,
    ) {
        // SAFETY: `self` proves the CPU features.
        unsafe {
            match scratch.needs_third_digit {
                true => horizontal::run::<3>(source, taps, scratch, out, pitch),
                false => horizontal::run::<2>(source, taps, scratch, out, pitch),
            }
        }
    }

    pub fn vertical(self, source: Lines, window: Window, out: &mut [u8]) {
        // SAFETY: `self` proves the CPU features.
        unsafe {
            match window.wide {
                _ if out.len() < LANES => self.0.vertical(source, window, out),
                true => vertical::run::<true>(source, window, out),
                false => vertical::run::<false>(source, window, out),
            }
        }
    }
}

/// Clamps four vectors of samples to bytes. Each quarter of the result has that quarter of each.
#[inline]
#[target_feature(enable = "avx512bw")]
fn pack([a, b, c, d]: [__m512i; 4]) -> __m512i {
    _mm512_packus_epi16(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d))
}
