//! The description of a generated file.

use crate::{Content, Script};

/// All that decides a file's bytes.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// The samples, which are stored without colour conversion.
    pub content: Content,
    /// What the file says of its components.
    pub space: Space,
    /// The horizontal and the vertical factor of each component. Each must divide the largest.
    pub sampling: [[u8; 2]; 4],
    /// The quantisation tables.
    pub quantisers: Quantisers,
    /// The scans.
    pub script: Script,
    /// The entropy coding.
    pub entropy: Entropy,
    /// MCUs between restart markers, or 0. In a lossless file, a multiple of the width.
    pub restart_interval: u16,
    /// For the random choices of `content`, `quantisers` and `script`.
    pub seed: u64,
}

impl Recipe {
    /// A small baseline 4:2:0 file, whose last MCUs reach past both edges.
    pub const BASELINE: Self = Self {
        width: 37,
        height: 35,
        content: Content::Photo,
        space: Space::YCbCr,
        sampling: [[2, 2], [1, 1], [1, 1], [2, 2]],
        quantisers: Quantisers::Quality(75),
        script: Script::Sequential,
        entropy: Entropy::DefaultHuffman,
        restart_interval: 0,
        seed: 0,
    };
}

/// A stored colour space, numbered as the library's `J_COLOR_SPACE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Space {
    /// One component, with a JFIF segment.
    Grey = 1,
    /// Three components, with Adobe's transform 0.
    Rgb,
    /// Three components, with a JFIF segment.
    YCbCr,
    /// Four components, with Adobe's transform 0.
    Cmyk,
    /// Four components, with Adobe's transform 2.
    Ycck,
}

impl Space {
    /// The number of components.
    pub fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk | Self::Ycck => 4,
        }
    }
}

/// Quantisation tables. One with a value over 255 is stored in 16 bits.
#[derive(Clone, Copy, Debug)]
pub enum Quantisers {
    /// The standard's, scaled for a quality of 1 to 100.
    Quality(u8),
    /// One for each component, of random values up to this. The encoder divides by zero on
    /// multiples of 8192.
    UpTo(u16),
}

/// An entropy coding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entropy {
    /// The standard's tables. Progressive and lossless files get optimised ones all the same.
    DefaultHuffman,
    /// Tables made for each scan.
    OptimisedHuffman,
    /// Not for lossless files.
    Arithmetic,
}
