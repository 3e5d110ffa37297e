//! A source in the middle of a square of one colour.

use std::ops::Range;

use super::{Cost, Reader, Source, Stream};
use crate::orientation::reversed_if;
use crate::{Error, Size};

pub(super) struct Centred<'a> {
    inner: Box<dyn Stream + 'a>,
    side: u32,
    colour: [u8; 3],
    /// The stored columns and rows of the square that the image covers.
    columns: Range<usize>,
    rows: Range<usize>,
}

impl<'a> Centred<'a> {
    pub fn new(source: Source<'a>, colour: [u8; 3]) -> Self {
        let Size { width, height } = source.stream.size();
        let side = width.max(height);
        let covered = |len: u32, reversed| {
            let margin = (side - len) as usize / 2;
            reversed_if(reversed, margin..margin + len as usize, side as usize)
        };
        Self {
            columns: covered(width, source.orientation.mirrored),
            rows: covered(height, source.orientation.upside_down),
            inner: source.stream,
            side,
            colour,
        }
    }
}

impl Stream for Centred<'_> {
    fn size(&self) -> Size {
        Size::square(self.side)
    }

    fn cost(&self) -> Cost {
        self.inner.cost().plus(self.size().area())
    }

    fn must_stop(&self) -> bool {
        self.inner.must_stop()
    }

    fn reader(&self, first_row: usize) -> Result<Box<dyn Reader + '_>, Error> {
        let first_inside = first_row.clamp(self.rows.start, self.rows.end - 1);
        Ok(Box::new(CentredReader {
            square: self,
            inner: self.inner.reader(first_inside - self.rows.start)?,
            next: first_row,
        }))
    }
}

struct CentredReader<'a> {
    square: &'a Centred<'a>,
    inner: Box<dyn Reader + 'a>,
    next: usize,
}

impl Reader for CentredReader<'_> {
    fn read(&mut self, rows: &mut [u8]) -> Result<(), Error> {
        let Centred {
            columns, colour, ..
        } = self.square;
        let pixels = rows.as_chunks_mut().0;
        for row in pixels.chunks_exact_mut(self.square.side as usize) {
            if self.square.rows.contains(&self.next) {
                row[..columns.start].fill(*colour);
                self.inner.read(row[columns.clone()].as_flattened_mut())?;
                row[columns.end..].fill(*colour);
            } else {
                row.fill(*colour);
            }
            self.next += 1;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(), Error> {
        self.inner.finish()
    }
}
