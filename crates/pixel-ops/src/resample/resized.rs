//! A source stretched to another size, which is a source again.

use super::feed::Feed;
use super::passes::{Passes, Rows};
use super::resampling_cost;
use crate::buffer::filled;
use crate::kernel::planes;
use crate::source::{Cost, Reader, Stream};
use crate::{Backend, Crop, Error, Resampler, Size, Source};

pub(super) struct Resized<'a> {
    inner: Box<dyn Stream + 'a>,
    /// As stored.
    size: Size,
    passes: Passes,
    backend: Backend,
}

impl<'a> Resized<'a> {
    pub fn new(resampler: &Resampler, source: Source<'a>, to: Size) -> Result<Self, Error> {
        let size = source.orientation.turn(to.not_empty()?);
        let all = [0..size.width as usize, 0..size.height as usize];
        Ok(Self {
            passes: Passes::new(resampler, &source, Crop::whole(source.size()), to, all)?,
            inner: source.stream,
            size,
            backend: resampler.backend,
        })
    }
}

impl Stream for Resized<'_> {
    fn size(&self) -> Size {
        self.size
    }

    fn cost(&self) -> Cost {
        let work = resampling_cost(self.inner.size(), self.size);
        self.inner.cost().plus(work)
    }

    fn reader(&self, first_row: usize) -> Result<Box<dyn Reader + '_>, Error> {
        let rows = self.passes.rows(first_row..self.size.height as usize)?;
        Ok(Box::new(ResizedReader {
            feed: Feed::new(&*self.inner, rows.demand)?,
            rows,
            line: filled(0, 3 * self.size.width as usize)?,
            backend: self.backend,
        }))
    }
}

struct ResizedReader<'a> {
    feed: Feed<'a>,
    rows: Rows<'a>,
    line: Vec<u8>,
    backend: Backend,
}

impl Reader for ResizedReader<'_> {
    fn read(&mut self, rows: &mut [u8]) -> Result<(), Error> {
        for row in rows.chunks_exact_mut(self.line.len()) {
            while !self.rows.prepare(self.feed.rows()) {
                self.feed.advance()?;
            }
            self.rows.next_into(planes(&mut self.line));
            let planes = planes(&mut self.line).map(|plane| &*plane);
            self.backend.join(planes, row);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(), Error> {
        self.feed.finish()
    }
}
