//! A band of one component's samples, and their upsampling to a row of pixels.

use std::ops::Range;

use crate::Backend;
use crate::block::{BlockRow, Quantisers, SIDE};
use crate::error::Result;
use crate::kernel::{Halved, SLACK};
use crate::memory::filled;
use crate::syntax::{Component, Frame, Process};

/// The bytes before a line's samples. The last repeats the first sample.
const MARGIN: usize = 16;

/// The lines of a band, after the last line of the band before, which upsampling still needs.
pub(crate) struct Plane {
    component: Component,
    /// Whether the component is interpolated across and down. Else its samples are repeated.
    interpolated: (bool, bool),
    bytes: Vec<u8>,
    stride: usize,
    /// The component's line that starts the band.
    top: usize,
    /// Room for a row of pixels.
    upsampled: Vec<u8>,
}

impl Plane {
    pub fn new(frame: &Frame, component: Component) -> Result<Self> {
        // libjpeg's triangle filter is for halved axes alone, and needs three samples across.
        let interpolated = match component.step {
            _ if frame.process == Process::Lossless => (false, false),
            (2, down @ (1 | 2)) if component.width > 2 => (true, down == 2),
            step => (false, step == (1, 2)),
        };
        let padded = component.width.next_multiple_of(SIDE * component.across);
        // An odd number of cache lines keeps a block's lines from evicting each other.
        let stride = (MARGIN + padded + SLACK).next_multiple_of(64) | 64;
        Ok(Self {
            component,
            interpolated,
            bytes: filled(0, stride * (1 + SIDE * component.down))?,
            stride,
            top: 0,
            upsampled: filled(0, frame.width + SLACK)?,
        })
    }

    /// Makes room for `band`, keeping the last line of the present one.
    pub fn begin(&mut self, band: usize) {
        let last = self.bytes.len() - self.stride;
        self.bytes.copy_within(last.., 0);
        self.top = band * SIDE * self.component.down;
    }

    /// The blocks of a line that these columns of pixels are made from, with their neighbours.
    pub fn blocks_for(&self, columns: &Range<usize>) -> Range<usize> {
        let Component { step, width, .. } = self.component;
        let first = (columns.start / step.0).saturating_sub(1);
        first / SIDE..(columns.end.div_ceil(step.0) + 1).min(width).div_ceil(SIDE)
    }

    /// Transforms blocks into the band, the first to `column` and `row`, counted in blocks.
    pub fn put_blocks(
        &mut self,
        backend: Backend,
        blocks: BlockRow,
        quantisers: &Quantisers,
        (column, row): (usize, usize),
    ) {
        let start = (1 + SIDE * row) * self.stride + MARGIN + SIDE * column;
        let out = &mut self.bytes[start..(1 + SIDE * (row + 1)) * self.stride];
        backend.idct(blocks, quantisers, out, self.stride);
    }

    /// Copies the band from all the component's `samples`.
    pub fn put_samples(&mut self, samples: &[u8]) {
        let lines = samples.chunks(self.component.width).skip(self.top);
        for (out, line) in self.bytes.chunks_mut(self.stride).skip(1).zip(lines) {
            out[MARGIN..][..line.len()].copy_from_slice(line);
        }
    }

    /// Ends the band by repeating the outermost samples, for interpolation to read.
    pub fn end(&mut self) {
        let end = MARGIN + self.component.width;
        for line in self.bytes.chunks_exact_mut(self.stride) {
            (line[MARGIN - 1], line[end]) = (line[MARGIN], line[end - 1]);
        }
    }

    /// What row `y` is interpolated from, if the component has half the width. `x` is even.
    pub fn halved(&self, y: usize, x: usize) -> Option<Halved<'_>> {
        let (across, down) = self.interpolated;
        across.then(|| halved(&self.bytes[x / 2..], self.starts(y), down))
    }

    /// A sample for each pixel of row `y`, and then at least [`SLACK`] bytes.
    pub fn row(&mut self, y: usize) -> &[u8] {
        let (starts, width) = (self.starts(y), self.upsampled.len() - SLACK);
        let [near, far] = starts.map(|start| &self.bytes[start..]);
        let out = &mut self.upsampled[..width];
        match (self.interpolated, self.component.step.0) {
            ((false, false), 1) => return near,
            ((false, false), step) => {
                for (out, &sample) in out.chunks_mut(step).zip(near) {
                    out.fill(sample);
                }
            }
            ((false, true), _) => {
                let bias = 1 + y as u16 % 2;
                for (out, (&near, &far)) in out.iter_mut().zip(near.iter().zip(far)) {
                    *out = ((3 * u16::from(near) + u16::from(far) + bias) / 4) as u8;
                }
            }
            ((true, down), _) => {
                let halved = halved(&self.bytes, starts, down);
                for (x, out) in out.iter_mut().enumerate() {
                    *out = halved.at(x);
                }
            }
        }
        &self.upsampled
    }

    /// Where the line nearest to row `y` starts, and the next nearest if that one counts.
    fn starts(&self, y: usize) -> [usize; 2] {
        let near = y / self.component.step.1;
        let far = match (self.interpolated.1, y % 2) {
            (false, _) => near,
            (true, 0) => near.saturating_sub(1),
            (true, _) => (near + 1).min(self.component.height - 1),
        };
        [near, far].map(|line| (line + 1 - self.top) * self.stride + MARGIN)
    }
}

/// The lines of `bytes` at `starts`, to be interpolated across, and perhaps `down`.
fn halved(bytes: &[u8], starts: [usize; 2], down: bool) -> Halved<'_> {
    let [near, far] = starts.map(|start| &bytes[start - 1..]);
    let biases = if down { [8, 7] } else { [4, 8] };
    Halved { near, far, biases }
}
