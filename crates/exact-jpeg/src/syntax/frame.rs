//! The frame header: the image's size, its coding and its components.

use super::nibbles;
use crate::block::SIDE;
use crate::error::{Error, Result};

/// libjpeg's bound on a width or a height.
const LONGEST_SIDE: usize = 65_500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Process {
    Sequential,
    Progressive,
    SequentialArithmetic,
    ProgressiveArithmetic,
    Lossless,
}

impl Process {
    pub fn is_progressive(self) -> bool {
        matches!(self, Self::Progressive | Self::ProgressiveArithmetic)
    }

    /// The samples along a side of what is coded at once: a block, or one sample.
    pub fn unit(self) -> usize {
        if self == Self::Lossless { 1 } else { SIDE }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub process: Process,
    pub width: usize,
    pub height: usize,
    /// One, three or four.
    pub components: Vec<Component>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Component {
    pub id: u8,
    pub quantisers: usize,
    /// Its sampling factors: its units across and down a minimum coded unit (MCU).
    pub across: usize,
    pub down: usize,
    /// The pixels across and down that one sample covers.
    pub step: (usize, usize),
    /// Its samples across and down the image, without padding.
    pub width: usize,
    pub height: usize,
}

impl Frame {
    pub fn parse(marker: u8, body: &[u8]) -> Result<Self> {
        let process = match marker {
            0xc0 | 0xc1 => Process::Sequential,
            0xc2 => Process::Progressive,
            0xc3 => Process::Lossless,
            0xc9 => Process::SequentialArithmetic,
            0xca => Process::ProgressiveArithmetic,
            0xcb => return Err(Error::Unsupported("lossless arithmetic coding")),
            _ => return Err(Error::Unsupported("hierarchical coding")),
        };
        let wrong_length = Error::Damaged("its frame header has the wrong length");
        let &[bits, h1, h0, w1, w0, count, ref list @ ..] = body else {
            return Err(wrong_length);
        };
        let [width, height] =
            [[w1, w0], [h1, h0]].map(|side| usize::from(u16::from_be_bytes(side)));
        if list.len() != 3 * usize::from(count) {
            return Err(wrong_length);
        } else if width == 0 || height == 0 {
            return Err(Error::Damaged("its width or height is 0"));
        } else if width > LONGEST_SIDE || height > LONGEST_SIDE {
            return Err(Error::Unsupported("a side of over 65,500 pixels"));
        } else if bits != 8 {
            return Err(Error::Unsupported("samples of other than 8 bits"));
        } else if !matches!(count, 1 | 3 | 4) {
            return Err(Error::Unsupported("other than 1, 3 or 4 components"));
        }

        let list = list.as_chunks::<3>().0;
        let factors = list.iter().map(|&[_, factors, _]| nibbles(factors));
        let most = factors.fold((1, 1), |most, each| {
            (each.0.max(most.0), each.1.max(most.1))
        });
        let component = |&[id, factors, quantisers]: &[u8; 3]| {
            let (across, down) = nibbles(factors);
            if !matches!((across, down), (1..=4, 1..=4)) {
                return Err(Error::Damaged("a sampling factor is not from 1 to 4"));
            } else if most.0 % across != 0 || most.1 % down != 0 {
                return Err(Error::Unsupported("subsampling by a fraction"));
            }
            let step = (most.0 / across, most.1 / down);
            // A lone component's factors only show in smoothing and in lossless restarts.
            let (across, down) = match (count, process) {
                (1, Process::Sequential) => (1, 1),
                _ => (across, down),
            };
            Ok(Component {
                id,
                quantisers: quantisers.into(),
                across,
                down,
                step,
                width: width.div_ceil(step.0),
                height: height.div_ceil(step.1),
            })
        };
        Ok(Self {
            process,
            width,
            height,
            components: list.iter().map(component).collect::<Result<_>>()?,
        })
    }

    /// The MCUs across and down a scan of several components.
    pub fn mcus(&self) -> (usize, usize) {
        let (any, unit) = (self.components[0], self.process.unit());
        (
            any.width.div_ceil(unit * any.across),
            any.height.div_ceil(unit * any.down),
        )
    }

    /// Rejects too few bytes of data: Huffman coding takes at least a bit for each unit.
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        let units = |each: &Component| {
            let side = |samples: usize| samples.div_ceil(self.process.unit()) as u64;
            side(each.width) * side(each.height)
        };
        match self.process {
            Process::SequentialArithmetic | Process::ProgressiveArithmetic => Ok(()),
            _ if bytes >= self.components.iter().map(units).sum::<u64>() / 8 => Ok(()),
            _ => Err(Error::Truncated),
        }
    }

    /// The rows of pixels in a band: what is held at a time on the way out, one row of MCUs.
    pub fn band_height(&self) -> usize {
        let any = self.components[0];
        SIDE * any.down * any.step.1
    }
}
