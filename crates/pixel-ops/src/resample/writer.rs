//! From the lines of a canvas to their final place in the output.

use std::ops::Range;

use super::canvas::{Canvas, Lines};
use super::feed::Demand;
use super::region::Region;
use super::ring::Ring;
use super::slab::Slab;
use crate::{Backend, Element, Error, Levels};

/// One thread's way through a band of a view.
pub(super) struct Writer<'a, 'out, T> {
    lines: Lines<'a>,
    slab: Slab<T>,
    /// The lines that are in the slab.
    gathered: usize,
    region: Region<'out, T>,
}

impl<'a, 'out, T: Element> Writer<'a, 'out, T> {
    /// Starts on the lines of `band`, which `region` is for.
    pub fn new(
        canvas: &'a Canvas,
        band: Range<usize>,
        mut slab: Slab<T>,
        mut region: Region<'out, T>,
    ) -> Result<Self, Error> {
        region.settle()?;
        slab.lines_mut().for_each(|line| canvas.fill(line));
        Ok(Self {
            lines: canvas.lines(band)?,
            slab,
            gathered: 0,
            region,
        })
    }

    pub fn demand(&self) -> Option<Demand> {
        self.lines.demand()
    }

    /// Writes all that the rows in `source` allow, and tells whether the band is done.
    pub fn advance(&mut self, source: &Ring, levels: &Levels<T>, backend: Backend) -> bool {
        while let height @ 1.. = self.region.lines_in_course().min(self.slab.height()) {
            while self.gathered < height {
                let line = self.slab.line_mut(self.gathered, height);
                if !self.lines.next_into(source, line) {
                    return false;
                }
                self.gathered += 1;
            }
            self.gathered = 0;
            let write = |runs: &mut _| self.slab.write(height, levels, backend, runs);
            self.region.write(height, write);
        }
        true
    }
}
