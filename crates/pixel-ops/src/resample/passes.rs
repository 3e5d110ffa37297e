//! Both passes over an image as it is stored, giving one finished row after another.
//!
//! The result is that of resampling the upright image, and only lies differently. A pass treats
//! every line across it alike and sums integers, so a flip merely mirrors its taps. A transposition
//! swaps the two passes, which keep their order.

use std::ops::Range;

use super::axis::Axis;
use super::feed::Demand;
use super::ring::Ring;
use super::shelf::Shelf;
use super::target::Crop;
use crate::buffer::{filled, with_room};
use crate::kernel::{Horizontal, Lines, STRIP, Strip, Taps, planes};
use crate::orientation::reversed_if;
use crate::{Backend, Error, Resampler, Size, Source};

/// How to compute some stored columns and rows of a resized image. Threads share it.
pub(super) struct Passes {
    backend: Backend,
    /// The bytes in a row of the source.
    stride: usize,
    /// As many as are wanted. Without a horizontal pass, they are these of the source.
    columns: Range<usize>,
    horizontal: Option<Taps>,
    vertical: Vertical,
}

enum Vertical {
    /// The height stays, so the rows are those of the source from this one on.
    Skipped { first_row: usize },
    /// Before the horizontal pass.
    Early(Taps),
    /// After it.
    Late(Taps),
}

impl Passes {
    /// Takes `crop` to the size `to`. Both are upright, and the ranges are as stored. Neither range
    /// may be empty.
    pub fn new(
        resampler: &Resampler,
        source: &Source,
        crop: Crop,
        to: Size,
        [columns, rows]: [Range<usize>; 2],
    ) -> Result<Self, Error> {
        let Resampler {
            filter,
            profile,
            backend,
            ..
        } = *resampler;
        let orientation = source.orientation;
        let early = profile.vertical_first(crop.size, to) != orientation.transposed;
        let ([along, down], to) = (crop.stored(source), orientation.turn(to));
        let taps = |from: &Range<usize>, to: u32, outputs: &Range<usize>, reversed| {
            let upright = reversed_if(reversed, outputs.clone(), to as usize);
            let taps = Axis::new(filter, profile, from.len() as u32, to).taps(upright)?;
            Ok::<_, Error>(taps.map(|taps| match reversed {
                true => taps.mirrored(from.len()).shifted(from.start),
                false => taps.shifted(from.start),
            }))
        };
        let horizontal = taps(&along, to.width, &columns, orientation.mirrored)?;
        let vertical = match taps(&down, to.height, &rows, orientation.upside_down)? {
            Some(taps) if early && horizontal.is_some() => Vertical::Early(taps),
            Some(taps) => Vertical::Late(taps),
            None => Vertical::Skipped {
                first_row: down.start + rows.start,
            },
        };
        Ok(Self {
            backend,
            stride: 3 * source.stream.size().width as usize,
            columns: along.start + columns.start..along.start + columns.end,
            horizontal,
            vertical,
        })
    }

    /// Starts on `rows`, counted from the first one given to [`Passes::new`].
    pub fn rows(&self, rows: Range<usize>) -> Result<Rows<'_>, Error> {
        let inputs = self.inputs(rows.clone());
        let (first_row, source_reach, line_reach, blended) = match &self.vertical {
            Vertical::Skipped { .. } => (inputs.start, 1, 1, 0),
            Vertical::Late(taps) => (inputs.start, 1, taps.reach(1), 0),
            Vertical::Early(taps) => {
                let first_row = taps.sources(rows.clone()).start;
                (first_row, taps.reach(1), 1, STRIP.min(rows.end))
            }
        };
        let (horizontal, used) = (self.horizontal.as_ref(), self.used_bytes());
        Ok(Rows {
            passes: self,
            demand: Demand {
                first_row,
                reach: source_reach,
                columns: [used.start / 3, used.end / 3],
            },
            next: rows.start,
            blended: filled(0, self.stride.saturating_mul(blended))?,
            unblended: rows.start,
            horizontal: horizontal
                .map(|taps| Horizontal::new(self.backend, taps))
                .transpose()?,
            lines: Shelf::new(self.columns.len(), line_reach, inputs.clone())?,
            end: inputs.end,
            starts: with_room(source_reach.max(line_reach))?,
        })
    }

    /// The lines out of the horizontal pass that `rows` are made of.
    fn inputs(&self, rows: Range<usize>) -> Range<usize> {
        match &self.vertical {
            Vertical::Skipped { first_row } => first_row + rows.start..first_row + rows.end,
            Vertical::Early(_) => rows,
            Vertical::Late(taps) => taps.sources(rows),
        }
    }

    /// The bytes of a source row that the wanted columns depend on.
    fn used_bytes(&self) -> Range<usize> {
        let columns = match &self.horizontal {
            Some(taps) => taps.sources(0..taps.len()),
            None => self.columns.clone(),
        };
        3 * columns.start..3 * columns.end
    }
}

/// One thread's way through its rows.
///
/// ```text
/// source ─ early vertical? ─▶ blended ─ horizontal, or split ─▶ lines ─ late vertical? ─▶ row
/// ```
pub(super) struct Rows<'a> {
    passes: &'a Passes,
    pub demand: Demand,
    /// The row to give next.
    next: usize,
    /// A strip of packed rows out of the early vertical pass, and the row that it lacks next.
    blended: Vec<u8>,
    unblended: usize,
    horizontal: Option<Horizontal<'a>>,
    /// The latest lines out of the horizontal pass, and the first that will not be wanted.
    lines: Shelf,
    end: usize,
    starts: Vec<usize>,
}

impl Rows<'_> {
    /// Works towards the next row, and tells whether it can be given.
    ///
    /// If not, all that was of use in `source` has been taken, and its next strip is wanted.
    pub fn prepare(&mut self, source: &Ring) -> bool {
        let needed = self.passes.inputs(self.next..self.next + 1);
        while self.lines.end() < needed.end {
            let rows = self.lines.end()..self.end.min(self.lines.end() + STRIP);
            let strip = match &self.passes.vertical {
                Vertical::Early(taps) => self.blend(taps, source, rows.end).then(|| Strip {
                    bytes: &self.blended,
                    stride: self.passes.stride,
                    height: rows.len(),
                }),
                _ => (rows.end <= source.end).then(|| source.strip(rows.clone())),
            };
            let Some(strip) = strip else { return false };
            let out = self.lines.push(rows.len(), needed.start);
            match &mut self.horizontal {
                Some(pass) => pass.run(strip, out),
                None => {
                    let (used, line) = (self.passes.used_bytes(), out.len() / STRIP);
                    for (row, out) in strip.rows().zip(out.chunks_exact_mut(line)) {
                        self.passes.backend.split(&row[used.clone()], planes(out));
                    }
                }
            }
        }
        true
    }

    /// Writes the prepared row to three planes, each exactly as wide as the wanted columns.
    pub fn next_into(&mut self, planes: [&mut [u8]; 3]) {
        let needed = self.passes.inputs(self.next..self.next + 1);
        self.starts.clear();
        self.starts
            .extend(needed.map(|line| self.lines.start(line)));
        for (channel, out) in planes.into_iter().enumerate() {
            let (bytes, starts) = (self.lines.channel(channel), &self.starts);
            match &self.passes.vertical {
                Vertical::Late(taps) => {
                    let (lines, window) = (Lines { bytes, starts }, taps.window(self.next));
                    self.passes.backend.vertical(lines, window, out);
                }
                _ => out.copy_from_slice(&bytes[starts[0]..][..out.len()]),
            }
        }
        self.next += 1;
    }

    /// Runs the early vertical pass as far as `source` allows, and tells whether it got to `end`.
    fn blend(&mut self, taps: &Taps, source: &Ring, end: usize) -> bool {
        let used = self.passes.used_bytes();
        while self.unblended < end {
            let window = taps.window(self.unblended);
            if window.sources().end > source.end {
                return false;
            }
            self.starts.clear();
            self.starts.extend(source.starts(window.sources()));
            let rows = Lines {
                bytes: &source.bytes()[used.start..],
                starts: &self.starts,
            };
            let out = &mut self.blended[self.unblended % STRIP * self.passes.stride..];
            let backend = self.passes.backend;
            backend.vertical(rows, window, &mut out[used.clone()]);
            self.unblended += 1;
        }
        true
    }
}
