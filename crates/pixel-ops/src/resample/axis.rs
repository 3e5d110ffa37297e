//! From a filter and two lengths to the integer taps of one pass.

use std::ops::Range;

use crate::buffer::with_room;
use crate::kernel::Taps;
use crate::{Error, Filter, Profile};

/// The fractional bits of Pillow's taps, and the most that torchvision uses.
const MOST_BITS: u32 = 22;
/// No weight reaches 2, so an `i16` has room for this many fractional bits at least.
const FEWEST_BITS: u32 = 14;

/// One side of an image on its way from `from` samples to `to`.
pub(super) struct Axis {
    filter: Filter,
    profile: Profile,
    from: usize,
    to: usize,
    /// Source samples for each output.
    scale: f64,
    /// How much the filter is widened.
    stretch: f64,
}

impl Axis {
    pub fn new(filter: Filter, profile: Profile, from: u32, to: u32) -> Self {
        let extent = match profile {
            Profile::Torchvision => f64::from(from),
            // Pillow holds the source box in `f32`, which shows above 2^24 samples.
            Profile::Pillow | Profile::Pillow12 => f64::from(from as f32),
        };
        let scale = extent / f64::from(to);
        Self {
            filter,
            profile,
            from: from as usize,
            to: to as usize,
            scale,
            stretch: scale.max(1.0),
        }
    }

    /// The taps of `outputs`, or none if the length stays and the pass is skipped.
    pub fn taps(&self, outputs: Range<usize>) -> Result<Option<Taps>, Error> {
        if self.from == self.to {
            return Ok(None);
        }
        let count = outputs
            .clone()
            .map(|output| self.sources(output).len())
            .sum();
        let mut weights = with_room(count)?;
        for output in outputs.clone() {
            self.push_weights(output, &mut weights);
        }
        let bits = match self.profile {
            Profile::Torchvision => self.bits_that_fit(&weights, &outputs)?,
            Profile::Pillow | Profile::Pillow12 => MOST_BITS,
        };
        let one = f64::from(1 << bits);
        let taps = weights
            .iter()
            .map(|&weight| (weight * one + 0.5_f64.copysign(weight)) as i32);
        Taps::new(bits, outputs.map(|output| self.sources(output)), taps).map(Some)
    }

    fn centre(&self, output: usize) -> f64 {
        (output as f64 + 0.5) * self.scale
    }

    fn sources(&self, output: usize) -> Range<usize> {
        let (centre, support) = (self.centre(output), self.filter.support() * self.stretch);
        // The casts truncate, and stop at zero.
        let start = (centre - support + 0.5) as u32 as usize;
        let end = (centre + support + 0.5) as u32 as usize;
        start..end.min(self.from)
    }

    /// Appends the weights of one output, which add up to one.
    fn push_weights(&self, output: usize, weights: &mut Vec<f64>) {
        let (centre, shrink) = (self.centre(output), 1.0 / self.stretch);
        let offsets = self
            .sources(output)
            .map(|source| (f64::from(source as u32) - centre + 0.5) * shrink);
        let first = weights.len();
        weights.extend(offsets.map(|offset| self.filter.weight(offset)));
        let sum: f64 = weights[first..].iter().sum();
        weights[first..]
            .iter_mut()
            .for_each(|weight| *weight /= sum);
    }

    /// The most fractional bits with which every tap fits an `i16`. The `known` outputs have these
    /// `weights`, but the outputs that a crop hides have their say too.
    fn bits_that_fit(&self, weights: &[f64], known: &Range<usize>) -> Result<u32, Error> {
        let fitting = |weights: &[f64]| {
            let largest = weights.iter().fold(0.0, |a, &b| if b > a { b } else { a });
            (FEWEST_BITS..MOST_BITS)
                .find(|bits| largest * f64::from(2 << bits) + 0.5 >= 32768.0)
                .unwrap_or(MOST_BITS)
        };
        let mut bits = fitting(weights);
        let mut hidden = Vec::new();
        for output in (0..known.start).chain(known.end..self.to) {
            // An enlargement gets here with its first output, however long it is.
            if bits == FEWEST_BITS {
                break;
            }
            let count = self.sources(output).len();
            if hidden.capacity() < count {
                hidden = with_room(count)?;
            }
            hidden.clear();
            self.push_weights(output, &mut hidden);
            bits = bits.min(fitting(&hidden));
        }
        Ok(bits)
    }
}
