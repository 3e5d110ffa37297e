use std::fmt;

use crate::Error;

/// A width and a height in pixels, displayed as `640x480`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

impl Size {
    /// A size of `width` by `height`.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    /// A size of `side` by `side`.
    pub const fn square(side: u32) -> Self {
        Self::new(side, side)
    }

    /// The number of pixels.
    pub const fn area(self) -> u64 {
        self.width as u64 * self.height as u64
    }

    /// Refuses a size without a pixel.
    pub(crate) fn not_empty(self) -> Result<Self, Error> {
        match self.area() {
            0 => Err(Error::EmptySize { size: self }),
            _ => Ok(self),
        }
    }

    /// The length of a buffer that holds `per_pixel` values for each of at least one pixel.
    pub(crate) fn values(self, per_pixel: u64) -> Result<usize, Error> {
        let values = self.not_empty()?.area().checked_mul(per_pixel);
        values
            .and_then(|values| usize::try_from(values).ok())
            .ok_or(Error::TooLarge { size: self })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}
