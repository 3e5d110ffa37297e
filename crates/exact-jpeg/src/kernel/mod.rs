//! The IDCT and the colour conversion, and the choice among their implementations.

/// A constant array whose element `$index` is `$value`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! table {
    (|$index:ident| $value:expr) => {{
        let mut table = [{
            let $index = 0_usize;
            $value
        }; _];
        let mut $index = 0;
        while $index < table.len() {
            table[$index] = $value;
            $index += 1;
        }
        table
    }};
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod simd;
#[cfg(test)]
mod tests;

use std::fmt;

pub(crate) use self::scalar::rgb;
use crate::block::{BlockRow, Quantisers};

/// The bytes after a line's samples, which a kernel may read, and the IDCT may overwrite.
pub(crate) const SLACK: usize = 64;

/// The blue and the red chroma of a row.
#[derive(Clone, Copy)]
pub(crate) enum Chroma<'a> {
    /// A sample for each pixel.
    Full([&'a [u8]; 2]),
    Halved([Halved<'a>; 2]),
}

/// Two lines with a sample for every two pixels. Each starts one sample before the image.
#[derive(Clone, Copy)]
pub(crate) struct Halved<'a> {
    pub near: &'a [u8],
    /// The same line again if the height is not halved.
    pub far: &'a [u8],
    /// What is added to round even and odd pixels, in sixteenths.
    pub biases: [u8; 2],
}

/// An implementation of the inner loops that this CPU can run. All give the same bytes.
///
/// It is displayed as `scalar`, `avx2`, `avx512` or `neon`. The default is the last of
/// [`Backend::available`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

impl Backend {
    /// The plain definition, which the others are tested against.
    pub const SCALAR: Self = Self(Kind::Scalar);

    /// Every backend that this CPU can run, from the plainest to the most specialised.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            Some(Kind::Scalar),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Kind::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Kind::Avx512),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Kind::Neon),
        ];
        kinds.into_iter().flatten().map(Self)
    }

    /// Dequantises and transforms `blocks` to `out`: eight lines, `stride` apart, with their slack.
    pub(crate) fn idct(
        self,
        blocks: BlockRow,
        quantisers: &Quantisers,
        out: &mut [u8],
        stride: usize,
    ) {
        let is_exact = match self.0 {
            Kind::Scalar => false,
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.idct(blocks.clone(), quantisers, out, stride),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.idct(blocks.clone(), quantisers, out, stride),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(cpu) => cpu.idct(blocks.clone(), quantisers, out, stride),
        };
        if !is_exact {
            scalar::idct(blocks, quantisers, out, stride);
        }
    }

    /// Converts a row to packed RGB.
    pub(crate) fn ycc(self, luma: &[u8], chroma: Chroma, out: &mut [u8]) {
        match self.0 {
            Kind::Scalar => scalar::ycc(luma, chroma, out),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.ycc(luma, chroma, out),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.ycc(luma, chroma, out),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(cpu) => cpu.ycc(luma, chroma, out),
        }
    }

    /// Runs safe code, which must be inlined, with the bit instructions of this backend's CPUs.
    #[inline(always)]
    pub(crate) fn compiled_for<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = match self.0 {
            Kind::Scalar => None,
            Kind::Avx2(cpu) => Some(cpu),
            Kind::Avx512(cpu) => Some(cpu.avx2()),
        } {
            return cpu.run(work);
        }
        work()
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::available().last().unwrap_or(Self::SCALAR)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Kind::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(_) => "neon",
        })
    }
}
