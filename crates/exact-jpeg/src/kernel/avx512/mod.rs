//! The kernels for x86-64 CPUs with AVX-512, VBMI and VNNI.
#![allow(unsafe_code)]

mod colour;
mod idct;

use std::arch::x86_64::*;

use super::Chroma;
use super::avx2::Avx2;
use super::simd::Plain;
use crate::block::{BlockRow, Quantisers};

impl Plain for __m512i {}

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

    pub fn avx2(self) -> Avx2 {
        self.0
    }

    /// Returns whether the result is exact.
    pub fn idct(
        self,
        blocks: BlockRow,
        quantisers: &Quantisers,
        out: &mut [u8],
        stride: usize,
    ) -> bool {
        // SAFETY: `self` proves the CPU features.
        unsafe { idct::run(blocks, quantisers, out, stride) }
    }

    pub fn ycc(self, luma: &[u8], chroma: Chroma, out: &mut [u8]) {
        // SAFETY: `self` proves the CPU features.
        unsafe { colour::run(luma, chroma, out) }
    }
}
