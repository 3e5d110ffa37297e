//! The kernels for x86-64 CPUs with AVX2, FMA and F16C.
#![allow(unsafe_code)]

mod blocks;
mod bypass;
mod horizontal;
mod normalise;
mod quads;
mod vertical;

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

pub(super) use self::horizontal::ColumnPair;
pub(super) use self::quads::{QUAD, Quads, Rows};
use super::{BLOCK, Lines, Strip, Taps, Window, scalar};
use crate::Element;
use crate::levels::Channel;

/// Proof that the CPU has AVX2, FMA and F16C: only `detect` can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        found.then_some(Self(()))
    }

    pub fn horizontal(
        self,
        source: Strip,
        taps: &Taps,
        ring: &mut [ColumnPair],
        out: &mut [u8],
        pitch: usize,
    ) {
        // SAFETY: `self` proves the CPU features.
        unsafe {
            match taps.window(0).wide {
                true => horizontal::run::<true>(source, taps, ring, out, pitch),
                false => horizontal::run::<false>(source, taps, ring, out, pitch),
            }
        }
    }

    pub fn vertical(self, source: Lines, window: Window, out: &mut [u8]) {
        // SAFETY: `self` proves the CPU features.
        unsafe {
            match window.wide {
                true => vertical::run::<true>(source, window, out),
                false => vertical::run::<false>(source, window, out),
            }
        }
    }

    pub fn normalise<T: Element>(
        self,
        bytes: &[u8],
        levels: &Channel<T>,
        out: &mut [MaybeUninit<T>],
    ) {
        match &levels.formula {
            Some(formula) if bytes.len() >= normalise::RUN => {
                // SAFETY: `self` proves the CPU features.
                unsafe { normalise::run(bytes, formula, T::values(out)) }
            }
            _ => scalar::normalise(bytes, levels, out),
        }
    }

    pub fn split(self, row: &[u8], planes: [&mut [u8]; 3]) {
        // SAFETY: `self` proves the CPU features.
        unsafe { vectorised(|| scalar::split(row, planes)) }
    }

    pub fn join(self, planes: [&[u8]; 3], row: &mut [u8]) {
        // SAFETY: `self` proves the CPU features.
        unsafe { vectorised(|| scalar::join(planes, row)) }
    }

    pub fn reverse(self, plane: &mut [u8]) {
        // SAFETY: `self` proves the CPU features.
        unsafe { vectorised(|| plane.reverse()) }
    }

    pub fn transpose(self, from: &[u8], stride: usize, out: &mut [u8], pitch: usize) {
        // SAFETY: `self` proves the CPU features.
        unsafe { blocks::transpose(from, stride, out, pitch) }
    }

    pub fn gather(self, from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
        match side {
            // SAFETY: `self` proves the CPU features.
            ..=BLOCK => unsafe { blocks::gather(from, stride, side, out) },
            _ => scalar::gather(from, stride, side, out),
        }
    }

    /// # Safety
    ///
    /// This thread must run a store fence before anything else touches `out`.
    pub unsafe fn bypass<T: Element>(self, values: &[T], out: &mut [MaybeUninit<T>]) {
        // SAFETY: `self` proves the CPU features, and the caller promises the fence.
        unsafe { bypass::run(values, out) }
    }
}

/// Lets the compiler use AVX2 for a plain loop.
#[target_feature(enable = "avx2")]
fn vectorised(plain: impl FnOnce()) {
    plain();
}

/// Two neighbouring taps in every 32-bit lane, as `_mm256_madd_epi16` takes them.
#[inline]
#[target_feature(enable = "avx2")]
fn broadcast(pair: &[i16; 2]) -> __m256i {
    // SAFETY: the pair is four readable bytes.
    _mm256_set1_epi32(unsafe { pair.as_ptr().cast::<i32>().read_unaligned() })
}

/// `N` vectors of running sums. The high halves of the taps only count if `WIDE`.
struct Sums<const N: usize, const WIDE: bool> {
    low: [__m256i; N],
    high: [__m256i; N],
}

impl<const N: usize, const WIDE: bool> Sums<N, WIDE> {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new(window: Window) -> Self {
        Self {
            low: [_mm256_set1_epi32(window.half()); N],
            high: [_mm256_setzero_si256(); N],
        }
    }

    /// Adds two taps times the two 16-bit samples in each 32-bit lane of `pairs`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn add(&mut self, pairs: &[__m256i; N], low: &[i16; 2], high: &[i16; 2]) {
        let (low, high) = (broadcast(low), broadcast(high));
        for (i, &pair) in pairs.iter().enumerate() {
            self.low[i] = _mm256_add_epi32(self.low[i], _mm256_madd_epi16(pair, low));
            if WIDE {
                self.high[i] = _mm256_add_epi32(self.high[i], _mm256_madd_epi16(pair, high));
            }
        }
    }

    /// The finished sums `first` and `first + 1` as 16-bit samples, not yet clamped to a byte.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn samples(&self, first: usize, window: Window) -> __m256i {
        let bits = _mm_cvtsi32_si128(window.bits as i32);
        let finish = |i: usize| {
            let sum = _mm256_add_epi32(self.low[i], _mm256_slli_epi32::<16>(self.high[i]));
            _mm256_sra_epi32(sum, bits)
        };
        _mm256_packs_epi32(finish(first), finish(first + 1))
    }
}
