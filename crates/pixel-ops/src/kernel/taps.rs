//! The integer weights of one pass, stored so that every kernel can read them as they are.

use std::ops::Range;

use crate::Error;
use crate::buffer::{filled, with_room};

/// For each output of a pass, a run of source samples and a tap for each of them.
///
/// SIMD multiplies 16-bit numbers, so a tap is kept as `low + (high << 16)`. It also takes them in
/// pairs, so there is a zero on either side of each window for a run to be padded with:
///
/// ```text
/// low: 0 a0 a1 a2 0 b0 b1 b2 b3 0 c0 c1 c2 0
/// ```
pub(crate) struct Taps {
    bits: u32,
    spans: Vec<Span>,
    low: Vec<i16>,
    high: Vec<i16>,
    wide: bool,
}

struct Span {
    sources: Range<usize>,
    /// The index of the zero before the first tap.
    at: usize,
}

/// The taps of one output.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    /// The source sample of the first tap.
    pub start: usize,
    /// The fractional bits of a tap.
    pub bits: u32,
    /// Whether any `high` half in this pass is not zero.
    pub wide: bool,
    /// The low halves, between their two zeros.
    pub low: &'a [i16],
    /// The high halves, between their two zeros.
    pub high: &'a [i16],
}

impl Taps {
    /// Deals `taps` out to `windows`, which are not empty and never move backwards.
    pub fn new(
        bits: u32,
        windows: impl ExactSizeIterator<Item = Range<usize>>,
        mut taps: impl ExactSizeIterator<Item = i32>,
    ) -> Result<Self, Error> {
        let mut spans = with_room(windows.len())?;
        let mut low = filled(0, taps.len() + windows.len() + 1)?;
        let mut high = filled(0, low.len())?;
        let mut at = 0;
        for sources in windows {
            let inside = at + 1..at + 1 + sources.len();
            spans.push(Span { sources, at });
            at = inside.end;
            for (index, tap) in inside.zip(&mut taps) {
                low[index] = tap as i16;
                high[index] = ((tap + 0x8000) >> 16) as i16;
            }
        }
        let wide = high.iter().any(|&half| half != 0);
        Ok(Self {
            bits,
            spans,
            low,
            high,
            wide,
        })
    }

    /// The same pass with its outputs, and its source of `len` samples, counted from the other end.
    pub fn mirrored(mut self, len: usize) -> Self {
        self.low.reverse();
        self.high.reverse();
        self.spans.reverse();
        for Span { sources, at } in &mut self.spans {
            *at = self.low.len() - (*at + sources.len() + 2);
            *sources = len - sources.end..len - sources.start;
        }
        self
    }

    /// The number of outputs.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn window(&self, output: usize) -> Window<'_> {
        let Span { sources, at } = &self.spans[output];
        let padded = *at..at + (sources.end - sources.start) + 2;
        Window {
            start: sources.start,
            bits: self.bits,
            wide: self.wide,
            low: &self.low[padded.clone()],
            high: &self.high[padded],
        }
    }

    /// The source samples that `outputs` read between them.
    #[inline]
    pub fn sources(&self, outputs: Range<usize>) -> Range<usize> {
        self.spans[outputs.start].sources.start..self.spans[outputs.end - 1].sources.end
    }

    /// The most source samples that any `outputs` neighbours read between them.
    pub fn reach(&self, outputs: usize) -> usize {
        let reach = |first| self.sources(first..self.len().min(first + outputs)).len();
        (0..self.len()).map(reach).max().unwrap_or(0)
    }
}

impl Window<'_> {
    /// The source samples that it reads.
    #[inline]
    pub fn sources(self) -> Range<usize> {
        self.start..self.start + self.low.len() - 2
    }

    /// A tap for each of those samples.
    #[inline]
    pub fn taps(self) -> impl Iterator<Item = i32> {
        let halves = self.low[1..self.low.len() - 1].iter().zip(&self.high[1..]);
        halves.map(|(&low, &high)| i32::from(low) + (i32::from(high) << 16))
    }

    /// What a sum starts from, so that the shift rounds it to nearest.
    #[inline]
    pub fn half(self) -> i32 {
        1 << (self.bits - 1)
    }

    /// The sample that a finished sum stands for.
    #[inline]
    pub fn sample(self, sum: i32) -> u8 {
        (sum >> self.bits).clamp(0, 255) as u8
    }
}
