//! Where a resized picture lies on its canvas, and the rows of that canvas.

use std::ops::Range;

use super::passes::{Passes, Rows};
use crate::buffer::filled;
use crate::kernel::planes;
use crate::{Error, Image, Resampler, View};

/// Spare bytes after a strip, so that a short run anywhere in it can be read as one this long.
pub(super) const SLACK: usize = 16;

/// A view of a picture, ready to be computed. Threads share it.
pub(super) struct Canvas<'a> {
    view: &'a View,
    /// The columns and the rows of the canvas that the picture covers.
    columns: Range<usize>,
    rows: Range<usize>,
    /// None if the picture misses the canvas.
    passes: Option<Passes<'a>>,
}

impl<'a> Canvas<'a> {
    pub fn new(resampler: &Resampler, image: &'a Image, view: &'a View) -> Result<Self, Error> {
        let View {
            resized,
            canvas,
            left,
            top,
            ..
        } = *view;
        let columns = overlap(left, resized.width, canvas.width);
        let rows = overlap(top, resized.height, canvas.height);
        let mut passes = None;
        if !columns.is_empty() && !rows.is_empty() {
            let shown_columns = overlap(-left, canvas.width, resized.width);
            let shown_rows = overlap(-top, canvas.height, resized.height);
            passes = Some(Passes::new(
                resampler,
                image,
                resized,
                shown_columns,
                shown_rows,
            )?);
        }
        Ok(Self {
            view,
            columns,
            rows,
            passes,
        })
    }

    /// Starts on `band`, in strips of `height` rows.
    pub fn strips(&self, band: Range<usize>, height: usize) -> Result<Strips<'_>, Error> {
        let covered = band.start.max(self.rows.start)..band.end.min(self.rows.end);
        let picture = match &self.passes {
            Some(passes) if !covered.is_empty() => {
                Some(passes.rows(covered.start - self.rows.start..covered.end - self.rows.start)?)
            }
            _ => None,
        };
        let line = 3 * self.view.canvas.width as usize;
        let mut strip = filled(0, height * line + SLACK)?;
        // The margins left and right are never written again.
        strip
            .chunks_exact_mut(line)
            .take(height)
            .for_each(|line| self.fill(line));
        Ok(Strips {
            canvas: self,
            picture,
            band,
            height,
            strip,
        })
    }

    fn fill(&self, line: &mut [u8]) {
        for (plane, byte) in planes(line).into_iter().zip(self.view.fill) {
            plane.fill(byte);
        }
    }
}

/// The part of `0..within` that `len` samples cover when they start at `offset`.
fn overlap(offset: i64, len: u32, within: u32) -> Range<usize> {
    let clamp = |at: i64| at.clamp(0, within.into()) as usize;
    clamp(offset)..clamp(offset.saturating_add(len.into()))
}

/// One thread's way through a band of a canvas.
pub(super) struct Strips<'a> {
    canvas: &'a Canvas<'a>,
    picture: Option<Rows<'a>>,
    /// The rows that are left.
    band: Range<usize>,
    height: usize,
    strip: Vec<u8>,
}

impl Strips<'_> {
    /// How far down the picture the next strip starts, from 0 to 1, or none if there is no more.
    pub fn depth(&self) -> Option<f64> {
        let View { top, resized, .. } = self.canvas.view;
        let row = self.band.start as f64 - *top as f64;
        (!self.band.is_empty()).then(|| row / f64::from(resized.height))
    }

    /// The next strip: lines of three planes as wide as the canvas, and then [`SLACK`].
    pub fn next(&mut self) -> &[u8] {
        let Canvas {
            view,
            columns,
            rows,
            ..
        } = self.canvas;
        let lines = self.strip.chunks_exact_mut(3 * view.canvas.width as usize);
        for (line, row) in lines.take(self.height).zip(&mut self.band) {
            match &mut self.picture {
                Some(picture) if rows.contains(&row) => {
                    picture.next_into(planes(line).map(|plane| &mut plane[columns.clone()]));
                }
                _ => self.canvas.fill(line),
            }
        }
        &self.strip
    }
}
