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
    /// One for each output, and one more to end the last.
    spans: Vec<Span>,
    low: Vec<i16>,
    /// Empty if all would be zero.
    high: Vec<i16>,
}

#[derive(Clone, Copy)]
struct Span {
    /// The source sample of the first tap.
    start: u32,
    /// The index of the zero before it.
    at: u32,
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
    /// The high halves, between their two zeros. Unless `wide`, only the length is right.
    pub high: &'a [i16],
}

impl Taps {
    /// Deals `taps` out to `windows`, which are not empty and never move backwards.
    pub fn new(
        bits: u32,
        windows: impl ExactSizeIterator<Item = Range<usize>>,
        mut taps: impl ExactSizeIterator<Item = i32> + Clone,
    ) -> Result<Self, Error> {
        let len = taps.len() + windows.len() + 1;
        if u32::try_from(len).is_err() {
            let bytes = 4 * len as u64;
            return Err(Error::OutOfMemory { bytes });
        }
        let wide = taps.clone().any(|tap| i16::try_from(tap).is_err());
        let mut spans = with_room(windows.len() + 1)?;
        let mut low = filled(0, len)?;
        let mut high = filled(0, if wide { len } else { 0 })?;
        let mut at = 0;
        for sources in windows {
            spans.push(Span::new(sources.start, at));
            let inside = at + 1..at + 1 + sources.len();
            at = inside.end;
            for (index, tap) in inside.zip(&mut taps) {
                low[index] = tap as i16;
                if wide {
                    high[index] = ((tap + 0x8000) >> 16) as i16;
                }
            }
        }
        spans.push(Span::new(0, at));
        Ok(Self {
            bits,
            spans,
            low,
            high,
        })
    }

    /// The same pass with its outputs, and its source of `len` samples, counted from the other end.
    pub fn mirrored(mut self, len: usize) -> Self {
        // Each span is to begin the window that it now ends.
        for output in (0..self.len()).rev() {
            self.spans[output + 1].start = (len - self.window(output).sources().end) as u32;
        }
        let last = self.low.len() as u32 - 1;
        for span in &mut self.spans {
            span.at = last - span.at;
        }
        self.spans.reverse();
        self.low.reverse();
        self.high.reverse();
        self
    }

    /// The same pass over a source that has `by` more samples in front.
    pub fn shifted(mut self, by: usize) -> Self {
        let outputs = self.len();
        for span in &mut self.spans[..outputs] {
            span.start += by as u32;
        }
        self
    }

    /// The number of outputs.
    pub fn len(&self) -> usize {
        self.spans.len() - 1
    }

    #[inline]
    pub fn window(&self, output: usize) -> Window<'_> {
        let padded = self.spans[output].at as usize..self.spans[output + 1].at as usize + 1;
        let wide = !self.high.is_empty();
        let high = if wide { &self.high } else { &self.low };
        Window {
            start: self.start(output),
            bits: self.bits,
            wide,
            low: &self.low[padded.clone()],
            high: &high[padded],
        }
    }

    /// The first source sample that `output` reads.
    #[inline]
    pub fn start(&self, output: usize) -> usize {
        self.spans[output].start as usize
    }

    /// The source samples that `outputs` read between them.
    #[inline]
    pub fn sources(&self, outputs: Range<usize>) -> Range<usize> {
        let (last, after) = (self.spans[outputs.end - 1], self.spans[outputs.end]);
        self.start(outputs.start)..(last.start + (after.at - last.at - 1)) as usize
    }

    /// The most source samples that any `outputs` neighbours read between them.
    pub fn reach(&self, outputs: usize) -> usize {
        let reach = |first| self.sources(first..self.len().min(first + outputs)).len();
        (0..self.len()).map(reach).max().unwrap_or(0)
    }
}

impl Span {
    fn new(start: usize, at: usize) -> Self {
        let (start, at) = (start as u32, at as u32);
        Self { start, at }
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
        let unit = i32::from(self.wide) << 16;
        halves.map(move |(&low, &high)| i32::from(low) + i32::from(high) * unit)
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
