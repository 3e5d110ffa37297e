//! The kernels for x86-64 CPUs with AVX2.
#![allow(unsafe_code)]

mod colour;
mod idct;

use std::arch::x86_64::*;

use super::Chroma;
use super::simd::Plain;
use crate::block::{BlockRow, Quantisers};

impl Plain for __m128i {}
impl Plain for __m256i {}

/// Proof that the CPU has AVX2, BMI1 and BMI2: only `detect` can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2");
        found.then_some(Self(()))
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

    /// Runs `work` as a function of its own, which leaves a tight loop all the registers.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        #[inline(never)]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves the CPU features.
        unsafe { run(work) }
    }
}
