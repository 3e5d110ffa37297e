//! Where a resized image lies on its canvas, and the lines of that canvas.
//!
//! A *line* is what a stored row becomes: a row of the canvas, or a column if the image is
//! transposed. Lines are numbered in the order in which they come, and each is the right way round.

use std::ops::Range;

use super::feed::Demand;
use super::passes::{Passes, Rows};
use super::ring::Ring;
use crate::kernel::planes;
use crate::orientation::reversed_if;
use crate::{Backend, Crop, Error, Resampler, Source, View};

/// A view of an image, ready to be computed. Threads share it.
pub(super) struct Canvas {
    backend: Backend,
    fill: [u8; 3],
    mirrored: bool,
    /// The part of a line that the image covers.
    covered: Range<usize>,
    /// The placement from line to line.
    down: Placement,
    /// How far down the source the image starts, and how much of it the image takes, from 0 to 1.
    top: f64,
    depth: f64,
    /// None if the image misses the canvas.
    passes: Option<Passes>,
}

/// How the resized image and the canvas overlap on one axis.
#[derive(Clone)]
struct Placement {
    resized: usize,
    canvas: usize,
    /// The overlap as a part of the image, and as a part of the canvas.
    shown: Range<usize>,
    covered: Range<usize>,
}

impl Placement {
    fn new(resized: u32, canvas: u32, offset: i64) -> Self {
        let overlap = |offset: i64, len: u32, within: u32| {
            let clamp = |at: i64| at.clamp(0, within.into()) as usize;
            clamp(offset)..clamp(offset.saturating_add(len.into()))
        };
        Self {
            resized: resized as usize,
            canvas: canvas as usize,
            shown: overlap(offset.saturating_neg(), canvas, resized),
            covered: overlap(offset, resized, canvas),
        }
    }

    fn reversed_if(self, reversed: bool) -> Self {
        Self {
            shown: reversed_if(reversed, self.shown, self.resized),
            covered: reversed_if(reversed, self.covered, self.canvas),
            ..self
        }
    }
}

impl Canvas {
    pub fn new(
        resampler: &Resampler,
        source: &Source,
        crop: Crop,
        view: &View,
    ) -> Result<Self, Error> {
        let (resized, canvas, orientation) = (view.resized, view.canvas, source.orientation);
        let [along, down] = orientation.axes([
            Placement::new(resized.width, canvas.width, view.left),
            Placement::new(resized.height, canvas.height, view.top),
        ]);
        let covered = along.covered.clone();
        let along = along.reversed_if(orientation.mirrored);
        let down = down.reversed_if(orientation.upside_down);
        let shown = [along.shown, down.shown.clone()];
        let visible = shown.iter().all(|range| !range.is_empty());
        let passes = visible.then(|| Passes::new(resampler, source, crop, resized, shown));
        let ([_, rows], height) = (crop.stored(source), f64::from(source.stream.size().height));
        Ok(Self {
            backend: resampler.backend,
            fill: view.fill,
            mirrored: orientation.mirrored,
            covered,
            down,
            top: rows.start as f64 / height,
            depth: rows.len() as f64 / height,
            passes: passes.transpose()?,
        })
    }

    /// How far down the source the canvas starts and ends, from 0 to 1.
    pub fn depths(&self) -> [f64; 2] {
        let Placement { resized, shown, .. } = &self.down;
        [shown.start, shown.end].map(|row| self.top + self.depth * row as f64 / *resized as f64)
    }

    /// The line that shows what is `depth` down the source, or the nearest that shows anything.
    pub fn line_at(&self, depth: f64) -> usize {
        let Placement { shown, covered, .. } = &self.down;
        let row = ((depth - self.top) / self.depth * self.down.resized as f64) as usize;
        covered.start + row.clamp(shown.start, shown.end) - shown.start
    }

    /// Starts on the lines of `band`.
    pub fn lines(&self, band: Range<usize>) -> Result<Lines<'_>, Error> {
        let Range { start, end } = self.down.covered;
        let rows = band.start.clamp(start, end) - start..band.end.clamp(start, end) - start;
        let passes = self.passes.as_ref().filter(|_| !rows.is_empty());
        Ok(Lines {
            canvas: self,
            image: passes.map(|passes| passes.rows(rows)).transpose()?,
            next: band.start,
        })
    }

    /// Makes all of `line` the fill colour.
    pub fn fill(&self, line: &mut [u8]) {
        for (plane, byte) in planes(line).into_iter().zip(self.fill) {
            plane.fill(byte);
        }
    }
}

/// One thread's way through a band of a canvas.
pub(super) struct Lines<'a> {
    canvas: &'a Canvas,
    /// None if the image misses the band.
    image: Option<Rows<'a>>,
    next: usize,
}

impl Lines<'_> {
    pub fn demand(&self) -> Option<Demand> {
        self.image.as_ref().map(|rows| rows.demand)
    }

    /// Writes the next line, or tells that it takes more of `source`. The margins beside the image
    /// must be [filled](Canvas::fill) already.
    pub fn next_into(&mut self, source: &Ring, line: &mut [u8]) -> bool {
        let canvas = self.canvas;
        match &mut self.image {
            Some(image) if canvas.down.covered.contains(&self.next) => {
                if !image.prepare(source) {
                    return false;
                }
                image.next_into(planes(line).map(|plane| &mut plane[canvas.covered.clone()]));
                if canvas.mirrored {
                    for plane in planes(line) {
                        canvas.backend.reverse(&mut plane[canvas.covered.clone()]);
                    }
                }
            }
            _ => canvas.fill(line),
        }
        self.next += 1;
        true
    }
}
