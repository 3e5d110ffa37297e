//! The kernels for aarch64.
#![allow(unsafe_code)]

mod colour;
mod idct;

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;

use super::Chroma;
use super::simd::Plain;
use crate::block::{BlockRow, Quantisers};

impl Plain for uint8x8_t {}
impl Plain for uint8x16_t {}
impl Plain for uint8x16x4_t {}
impl Plain for int16x8_t {}

/// Proof that the CPU has NEON, and is little-endian: only `detect` can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        (cfg!(target_endian = "little") && is_aarch64_feature_detected!("neon")).then_some(Self(()))
    }

    /// Returns whether the result is exact.
    pub fn idct(
        self,
        blocks: BlockRow,
        quantisers: &Quantisers,
        out: &mut [u8],
        stride: usize,
    ) -> bool {
        // SAFETY: `self` proves the CPU feature.
        unsafe { idct::run(blocks, quantisers, out, stride) }
    }

    pub fn ycc(self, luma: &[u8], chroma: Chroma, out: &mut [u8]) {
        // SAFETY: `self` proves the CPU feature.
        unsafe { colour::run(luma, chroma, out) }
    }
}
