//! The two resampling passes for 64-bit Arm CPUs.
//!
//! The other kernels stay plain. Compilers already split and join rows with NEON's interleaving
//! loads and stores, and levels by arithmetic need a vector division, which is slow on many Arm
//! cores.
#![allow(unsafe_code)]

mod horizontal;
mod transpose;
mod vertical;

use std::arch::{aarch64::*, is_aarch64_feature_detected};
use std::array;

pub(super) use self::horizontal::{Column, ring};
use super::{Lines, Strip, Taps, Window};

/// The bytes in a vector.
const LANES: usize = 16;

/// Proof that the CPU has NEON: only `detect` can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    pub fn horizontal(
        self,
        source: Strip,
        taps: &Taps,
        ring: &mut [Column],
        out: &mut [u8],
        pitch: usize,
    ) {
        // SAFETY: `self` proves the CPU feature.
        unsafe {
            match taps.window(0).wide {
                true => horizontal::run::<true>(source, taps, ring, out, pitch),
                false => horizontal::run::<false>(source, taps, ring, out, pitch),
            }
        }
    }

    pub fn transpose(self, from: &[u8], stride: usize, out: &mut [u8], pitch: usize) {
        // SAFETY: `self` proves the CPU feature.
        unsafe { transpose::run(from, stride, out, pitch) }
    }

    pub fn vertical(self, source: Lines, window: Window, out: &mut [u8]) {
        // SAFETY: `self` proves the CPU feature.
        unsafe {
            match window.wide {
                true => vertical::run::<true>(source, window, out),
                false => vertical::run::<false>(source, window, out),
            }
        }
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn load(bytes: &[u8; LANES]) -> uint8x16_t {
    // SAFETY: `bytes` is as long as a vector.
    unsafe { vld1q_u8(bytes.as_ptr()) }
}

/// Writes `bytes` to the start of `out`.
#[inline]
#[target_feature(enable = "neon")]
fn store(bytes: uint8x16_t, out: &mut [u8]) {
    // SAFETY: the slicing checks that there is room for a vector.
    unsafe { vst1q_u8(out[..LANES].as_mut_ptr(), bytes) }
}

/// A vector of bytes as 16-bit numbers, which is how they are multiplied.
type Samples = [int16x8_t; 2];

#[inline]
#[target_feature(enable = "neon")]
fn widen(bytes: uint8x16_t) -> Samples {
    [
        vreinterpretq_s16_u16(vmovl_u8(vget_low_u8(bytes))),
        vreinterpretq_s16_u16(vmovl_high_u8(bytes)),
    ]
}

/// Weighs `N` vectors of samples for each tap of `window`. The high halves only count if `WIDE`.
#[inline]
#[target_feature(enable = "neon")]
fn weigh<const N: usize, const WIDE: bool>(
    window: Window,
    runs: impl Iterator<Item = [Samples; N]>,
) -> [uint8x16_t; N] {
    let mut sums = [[Sums::new(window); 2]; N];
    for ((run, &low), &high) in runs.zip(&window.low[1..]).zip(&window.high[1..]) {
        for (sums, &samples) in sums.as_flattened_mut().iter_mut().zip(run.as_flattened()) {
            sums.add::<WIDE>(samples, low, high);
        }
    }
    array::from_fn(|i| vcombine_u8(sums[i][0].bytes(window), sums[i][1].bytes(window)))
}

/// Eight running sums.
#[derive(Clone, Copy)]
struct Sums {
    left: int32x4_t,
    right: int32x4_t,
    /// The high halves count 2^16 each, so only 16 bits of their sum matter.
    carries: int16x8_t,
}

impl Sums {
    #[inline]
    #[target_feature(enable = "neon")]
    fn new(window: Window) -> Self {
        let half = vdupq_n_s32(window.half());
        Self {
            left: half,
            right: half,
            carries: vdupq_n_s16(0),
        }
    }

    #[inline]
    #[target_feature(enable = "neon")]
    fn add<const WIDE: bool>(&mut self, samples: int16x8_t, low: i16, high: i16) {
        self.left = vmlal_n_s16(self.left, vget_low_s16(samples), low);
        self.right = vmlal_high_n_s16(self.right, samples, low);
        if WIDE {
            self.carries = vmlaq_n_s16(self.carries, samples, high);
        }
    }

    /// The samples that the finished sums stand for.
    #[inline]
    #[target_feature(enable = "neon")]
    fn bytes(self, window: Window) -> uint8x8_t {
        // NEON shifts right by a variable amount as a negative shift left.
        let shift = vdupq_n_s32(-(window.bits as i32));
        let finish = |sums, carries| {
            let sums = vaddq_s32(sums, vshll_n_s16::<16>(carries));
            vqmovun_s32(vshlq_s32(sums, shift))
        };
        vqmovn_u16(vcombine_u16(
            finish(self.left, vget_low_s16(self.carries)),
            finish(self.right, vget_high_s16(self.carries)),
        ))
    }
}
