//! One thread's way down a source, a strip at a time, for all the views that it serves.

use super::ring::Ring;
use crate::Error;
use crate::kernel::STRIP;
use crate::source::{Reader, Stream};

pub(super) struct Feed<'a> {
    stream: &'a dyn Stream,
    /// None for an image in memory, which is used in place.
    reader: Option<Box<dyn Reader + 'a>>,
    ring: Ring<'a>,
    height: usize,
}

/// What a pass asks of a feed.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub first_row: usize,
    /// The most rows that it reads at once.
    pub reach: usize,
    /// The first column that it reads, and the one after the last.
    pub columns: [usize; 2],
}

impl Demand {
    /// That of a feed which is only there to be finished.
    pub const NONE: Self = Self {
        first_row: 0,
        reach: 1,
        columns: [0; 2],
    };

    pub fn and(self, other: Self) -> Self {
        Self {
            first_row: self.first_row.min(other.first_row),
            reach: self.reach.max(other.reach),
            columns: [
                self.columns[0].min(other.columns[0]),
                self.columns[1].max(other.columns[1]),
            ],
        }
    }
}

impl<'a> Feed<'a> {
    pub fn new(stream: &'a dyn Stream, demand: Demand) -> Result<Self, Error> {
        let size = stream.size();
        let (stride, height) = (3 * size.width as usize, size.height as usize);
        let (reader, ring) = match stream.whole() {
            Some(bytes) => (None, Ring::over(bytes, stride, demand.first_row)),
            None => {
                let ring = Ring::new(stride, height, demand)?;
                let mut reader = stream.reader(ring.end)?;
                reader.narrow(demand.columns[0]..demand.columns[1]);
                (Some(reader), ring)
            }
        };
        Ok(Self {
            stream,
            reader,
            ring,
            height,
        })
    }

    /// The latest rows.
    pub fn rows(&self) -> &Ring<'a> {
        &self.ring
    }

    /// Brings in the next strip, over the oldest one.
    pub fn advance(&mut self) -> Result<(), Error> {
        if self.stream.must_stop() {
            return Err(Error::Stopped);
        }
        let count = STRIP.min(self.height - self.ring.end);
        assert!(count > 0, "no pass waits for a row below the image");
        if let Some(reader) = &mut self.reader {
            reader.read(self.ring.room(count))?;
        }
        self.ring.end += count;
        Ok(())
    }

    /// Looks for damage in the rows that no view has shown.
    pub fn finish(self) -> Result<(), Error> {
        self.reader.map_or(Ok(()), Reader::finish)
    }
}
