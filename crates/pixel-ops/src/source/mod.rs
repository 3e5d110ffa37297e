//! An image as a supply of rows, which need never all exist at once.
//!
//! Rows come in the order and the orientation in which a file stores them. Every step on the way
//! works in that frame, and only the writing of the output turns them upright.

mod centred;
mod watched;

use std::ops::Range;

use self::centred::Centred;
use self::watched::Watched;
use crate::orientation::Orientation;
use crate::{Error, Image, Size};

/// An image whose rows are made when they are wanted, by a decoder or from another source.
///
/// So damage in a file may only show when the source is written or [checked](Self::check).
pub struct Source<'a> {
    pub(crate) stream: Box<dyn Stream + 'a>,
    pub(crate) orientation: Orientation,
}

/// Packed RGB rows, which any number of threads can read, each from a row of its own.
pub(crate) trait Stream: Sync {
    /// The size as stored.
    fn size(&self) -> Size;

    fn cost(&self) -> Cost;

    /// Starts at `first_row`, which is a row of the image.
    fn reader(&self, first_row: usize) -> Result<Box<dyn Reader + '_>, Error>;

    /// All rows, if they are in memory and need no reader.
    fn whole(&self) -> Option<&[u8]> {
        None
    }

    /// It is asked before each strip.
    fn must_stop(&self) -> bool {
        false
    }
}

/// One thread's way down a [`Stream`].
pub(crate) trait Reader {
    /// Says that only these columns will be looked at, so that it may leave anything in the others.
    fn narrow(&mut self, _columns: Range<usize>) {}

    /// Fills `rows` with the next whole rows.
    fn read(&mut self, rows: &mut [u8]) -> Result<(), Error>;

    /// Looks for damage in what has not been read.
    fn finish(self: Box<Self>) -> Result<(), Error>;
}

/// Estimates for all rows of a stream, by which work is divided among threads.
///
/// The unit is the time that resampling takes for a byte of its source.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    /// Of reading them.
    pub read: u64,
    /// Of starting a reader below them.
    pub skip: u64,
}

impl Cost {
    /// With `work` more on the rows that are read.
    pub fn plus(self, work: u64) -> Self {
        let read = self.read.saturating_add(work);
        Self { read, ..self }
    }
}

impl<'a> Source<'a> {
    pub(crate) fn new(stream: impl Stream + 'a, orientation: Orientation) -> Self {
        Self {
            stream: Box::new(stream),
            orientation,
        }
    }

    /// The upright size.
    pub fn size(&self) -> Size {
        self.orientation.turn(self.stream.size())
    }

    /// The image in the middle of a square of `colour`. An odd margin is wider right and below.
    #[must_use]
    pub fn padded_to_square(self, colour: [u8; 3]) -> Self {
        let orientation = self.orientation;
        Self::new(Centred::new(self, colour), orientation)
    }

    /// The same image, whose writing ends with [`Error::Stopped`] at the next strip once
    /// `must_stop` says so.
    #[must_use]
    pub fn watched(self, must_stop: impl Fn() -> bool + Sync + 'a) -> Self {
        let inner = self.stream;
        Self::new(Watched { inner, must_stop }, self.orientation)
    }

    /// Finds any damage that writing would, without keeping a pixel.
    pub fn check(&self) -> Result<(), Error> {
        self.stream.reader(0)?.finish()
    }
}

impl<'a> From<&'a Image<'_>> for Source<'a> {
    fn from(image: &'a Image) -> Self {
        Self::new(image.view(), Orientation::default())
    }
}

impl Stream for Image<'_> {
    fn size(&self) -> Size {
        self.size()
    }

    fn cost(&self) -> Cost {
        Cost::default()
    }

    fn reader(&self, first_row: usize) -> Result<Box<dyn Reader + '_>, Error> {
        let stride = 3 * self.size().width as usize;
        Ok(Box::new(&self.as_bytes()[first_row * stride..]))
    }

    fn whole(&self) -> Option<&[u8]> {
        Some(self.as_bytes())
    }
}

impl Reader for &[u8] {
    fn read(&mut self, rows: &mut [u8]) -> Result<(), Error> {
        let (front, rest) = self.split_at(rows.len());
        rows.copy_from_slice(front);
        *self = rest;
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(), Error> {
        Ok(())
    }
}
